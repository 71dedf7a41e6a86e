#pragma once

#include <arrow/c/abi.h>

#include <span>
#include <vector>

#include <infuse/value.hpp>

namespace infuse::python {

/// The rows of an Arrow stream that the package has prepared: a column for each field, one for the id, and one for the
/// row's place before it was sorted. A column that is absent has the null type.
class Rows {
 public:
  /// Takes the stream over. A row's tag is `first_tag` plus its position from 1.
  Rows(ArrowArrayStream& stream, std::uint64_t first_tag);
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows();

  /// How many are at hand, after reading on if there were none. 0 is the end.
  std::size_t at_hand();

  /// Takes as many as there are labels, one record after another. Their text lasts until `at_hand` reads on.
  void take(std::span<Value> values, std::span<Label> labels);

 private:
  enum class Format : std::uint8_t {
    absent,
    boolean,
    int64,
    uint64,
    real,
    text,
    large_text,
    seconds,
    millis,
    micros,
    nanos
  };

  static Format format_of(std::string_view name);
  void read(std::size_t column, std::size_t count, Value* out, std::size_t stride) const;
  void check(int status);

  ArrowArrayStream stream_;
  ArrowArray batch_{};
  std::vector<Format> formats_;
  std::uint64_t first_tag_;
  std::size_t taken_ = 0;  // of the batch
  std::int64_t taken_in_all_ = 0;
  bool has_ended_ = false;
  std::vector<Value> marks_;
};

}  // namespace infuse::python
