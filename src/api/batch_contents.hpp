#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <infuse/batch.hpp>

namespace infuse::detail {

struct BadField {
  std::string field;
  std::string message;
};

/// One thing that the application asks of a checker. It owns nothing.
struct Input {
  enum class Kind : std::uint8_t { push, add, remove, advance, group };

  Kind kind;
  std::uint32_t target = 0;  ///< A record type or a context; for a group, how many inputs after this one are in it.
  Label label;               ///< For `advance`, the id is the time.
  std::span<const Value> values;
  const BadField* fault = nullptr;  ///< Why its values could not even be gathered.
};

/// Inputs, and the memory that they point into.
class BatchContents {
 public:
  /// Copies all that it points to.
  void append(const Input& input);
  void append(Input input, const RecordInfo& record, const Fields& fields);

  [[nodiscard]] std::span<const Input> inputs() const { return inputs_; }
  [[nodiscard]] std::size_t size() const { return inputs_.size() - grouped_; }
  void clear();

 private:
  void* allocate(std::size_t bytes);

  std::vector<Input> inputs_;
  std::size_t grouped_ = 0;
  std::vector<std::unique_ptr<BadField>> faults_;
  std::vector<std::vector<std::byte>> blocks_;  // which never move, and are used again after `clear`
  std::size_t blocks_used_ = 0;
  std::span<std::byte> free_;
};

}  // namespace infuse::detail
