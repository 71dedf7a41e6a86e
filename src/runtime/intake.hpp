#pragma once

#include <span>
#include <vector>

#include "api/batch_contents.hpp"
#include "store/pool.hpp"

namespace infuse::detail {

/// Turns the application's inputs into elements for the pool, and refuses those whose data is bad.
class Intake {
 public:
  Intake(const language::Program& program, base::ElementStore& store, store::Pool& pool,
         std::vector<Refusal>& refusals);

  /// Takes the first input, or the whole group that it opens, and returns the rest.
  std::span<const Input> take(std::span<const Input> inputs, std::size_t index);

  [[nodiscard]] std::uint64_t records() const { return pushed_ + added_; }

 private:
  void push(const Input& input, std::size_t index);
  void change(std::span<const Input> group, std::size_t index);

  /// Null if it was refused.
  base::OwnedElement make(const RecordInfo& record, const Input& input, const Label& label, std::size_t index);

  const language::Program& program_;
  base::ElementStore& store_;
  store::Pool& pool_;
  std::vector<Refusal>& refusals_;
  std::vector<std::optional<std::uint32_t>> time_fields_;  // by record type
  std::vector<store::Edit> edits_;
  std::uint64_t pushed_ = 0;
  std::uint64_t added_ = 0;
};

}  // namespace infuse::detail
