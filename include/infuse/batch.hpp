#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <infuse/column.hpp>
#include <infuse/outcome.hpp>
#include <infuse/rules.hpp>

namespace infuse {

namespace store {
class Chunk;
}

/// A record given by name: `{{"taxi", "T17"}, {"lon", 114.1}}`. An optional field may be left out.
using Fields = std::vector<NamedValue>;

/// Many steps for one call of `Checker::apply`. It is a value: it copies what it is given, and can be built on any
/// thread and applied to any checker of the same rules, more than once.
///
/// An unknown record type or context, a push of a type that feeds no context, or a change to a context that is not
/// managed throws UsageError here. Bad data is refused when the batch is applied.
class INFUSE_API Batch {
 public:
  explicit Batch(const Rules& rules);
  Batch(const Batch& other);
  Batch(Batch&& other) noexcept;
  Batch& operator=(Batch other) noexcept;
  ~Batch();

  /// As the `Checker` calls of the same names.
  Batch& push(std::string_view record, const Fields& fields, const Label& label = {});
  Batch& add(std::string_view context, const Label& label, const Fields& fields);
  Batch& remove(std::string_view context, const Label& label);
  Batch& advance(Time time);

  /// These two look up no name, and take one value for each field, in the order declared.
  Batch& push(const RecordInfo& record, std::span<const Value> values, const Label& label = {});
  Batch& add(const ContextInfo& context, const Label& label, std::span<const Value> values);

  /// Pushes many records, from a column for each field in the order declared. `labels` is empty, or has one for each
  /// record. Throws UsageError if there are too few or too many columns, or if they differ in length.
  Batch& push_columns(const RecordInfo& record, const std::vector<Column>& columns, std::span<const Label> labels = {});

  /// Pushes a record for each label. The values are those of one record after another.
  Batch& push_rows(const RecordInfo& record, std::span<const Value> values, std::span<const Label> labels);

  /// Appends another batch's additions and removals as one step, which is taken or refused whole.
  Batch& group(const Batch& changes);

  /// Appends a record that could not be read. It takes its place among the pushed records, and is refused in its turn.
  Batch& refuse(Refusal::Reason reason, const Label& label, std::string message, std::string field = {});

  /// As `refuse`, for an addition, a removal or an advance, which takes no place among the pushed records.
  Batch& refuse_change(const Label& label, std::string message, std::string field = {});

  /// Says that an optional value of the record that was pushed last could not be read, and so was given as missing. The
  /// record is checked, after a refusal for that value. Throws UsageError if the last entry is no pushed record.
  Batch& refuse_value(std::string field, std::string message);

  /// A group counts as one.
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] bool empty() const { return size() == 0; }

  [[nodiscard]] const Rules& rules() const { return rules_; }

  /// Keeps the memory for the next use.
  void clear();

 private:
  friend detail::Access;
  store::Chunk& chunk();

  Rules rules_;
  std::unique_ptr<store::Chunk> chunk_;
};

}  // namespace infuse
