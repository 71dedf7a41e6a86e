#pragma once

#include <infuse/detail/parts.hpp>

#include "native/arrow_input.hpp"

namespace infuse::python {

/// A table's stray times, by the tags of their rows.
using Strays = std::map<std::uint64_t, detail::StrayFinder::Stray>;

/// What a table holds: records to push, or the elements of a managed context.
struct TableSource {
  std::size_t number = 0;
  const RecordInfo* record = nullptr;
  const ContextInfo* context = nullptr;

  /// These two are known only for a table that was put in order.
  bool was_reordered = false;
  Strays strays = {};
};

/// Looks at the table as it was given. If that is in order, only its first row can be a stray.
Strays find_strays(const TableSource& source, const Rules& rules, ArrowArrayStream& stream, Duration max_jump);

/// The rows of an Arrow stream, for a job.
class TableStream final : public RecordStream {
 public:
  /// It takes the stream over. The source and the names of all the sources outlive it.
  TableStream(const TableSource& source, const std::vector<std::string>& names, ArrowArrayStream& stream);

  Status read(StreamPart& part, Duration patience) override;
  [[nodiscard]] std::string place_of(std::uint64_t tag) const override;

 private:
  void append(std::size_t count, Batch& batch);

  const TableSource& source_;
  const std::vector<std::string>& names_;
  Rows rows_;
  std::vector<Value> values_;
  std::vector<Label> labels_;
};

}  // namespace infuse::python
