#pragma once

#include "read/stream/inputs.hpp"

namespace infuse::io {

/// Looks through regular files for a record that is out of order. It reads little more than their times, so that a file
/// which is in order pays little for the default that others are sorted.
class OrderScan {
 public:
  enum class Result : std::uint8_t { unfinished, in_order, needs_sorting };

  OrderScan(std::vector<Input> inputs, StreamContext context)
      : inputs_(std::move(inputs)), context_(std::move(context)) {}

  /// Scans on for a moment. It reports no fault of a file, since the real reading will.
  Result go_on();

 private:
  void open();
  void end_file();
  [[nodiscard]] Time time_of(const Entry& entry) const;
  [[nodiscard]] bool is_in_place(Time time);

  std::vector<Input> inputs_;
  StreamContext context_;
  std::size_t input_ = 0;
  std::size_t file_ = 0;
  std::optional<InputFile> bytes_;
  std::unique_ptr<Reader> reader_;
  Entry entry_;
  Time last_ = Time::min();
  std::uint64_t records_ = 0;  // It counts those of one input.
};

}  // namespace infuse::io
