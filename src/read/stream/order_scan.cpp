#include "read/stream/order_scan.hpp"

#include <algorithm>

namespace infuse::io {

void OrderScan::open() {
  const DataFile& file = inputs_[input_][file_];
  bytes_.emplace(file, true);
  const auto read = [this](std::span<char> buffer) { return bytes_->read(buffer).value(); };
  const Origin origin{
      .name = file.name, .read = read, .notify = [](const std::string&) {}, .reopen = bytes_->second_readers()};
  reader_ = open_reader(origin, context_.rules, file.reading);
}

void OrderScan::end_file() {
  reader_.reset();
  ++file_;
  if (file_ < inputs_[input_].size()) return;
  ++input_;
  file_ = 0;
  last_ = Time::min();
  records_ = 0;
}

Time OrderScan::time_of(const Entry& entry) const {
  if (!context_.clock_field.empty() && !entry.fault && entry.kind == Entry::Kind::push) {
    const auto field = std::ranges::find(entry.record->fields, context_.clock_field, &FieldInfo::name);
    const auto place = static_cast<std::size_t>(field - entry.record->fields.begin());
    if (place < entry.values.size() && entry.values[place].type() == Type::time) return entry.values[place].get<Time>();
  }
  return entry.own_time();
}

/// A first record that is far behind the second may be a stray, which only the sorting looks for.
bool OrderScan::is_in_place(Time time) {
  ++records_;
  if (records_ == 2 && context_.max_jump && time - last_ > *context_.max_jump) return false;
  return std::exchange(last_, time) <= time;
}

OrderScan::Result OrderScan::go_on() {
  constexpr std::size_t reads_at_once = 4096;
  try {
    for (std::size_t reads = 0; reads < reads_at_once; ++reads) {
      if (input_ == inputs_.size()) return Result::in_order;
      if (!reader_) open();
      const std::span<const Time> times =
          context_.clock_field.empty() ? reader_->next_times() : std::span<const Time>{};
      for (const Time time : times) {
        if (!is_in_place(time)) return Result::needs_sorting;
      }
      if (!times.empty()) continue;
      if (!reader_->next(entry_)) {
        end_file();
      } else if (const Time time = time_of(entry_); time != Time::min() && !is_in_place(time)) {
        return Result::needs_sorting;
      }
    }
  } catch (const ReadError&) {
    file_ = inputs_[input_].size();  // The real reading ends here too.
    end_file();
  }
  return Result::unfinished;
}

}  // namespace infuse::io
