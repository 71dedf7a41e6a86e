#include "native/arrow_input.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <span>
#include <utility>

namespace infuse::python {
namespace {

bool bit_at(const void* bits, std::size_t place) {
  return (static_cast<const std::uint8_t*>(bits)[place / 8] >> place % 8 & 1) != 0;
}

/// It is null if no cell is null, or if all are because of the column's type.
const void* validity_of(const ArrowArray& array) {
  return array.null_count != 0 && array.n_buffers > 0 ? array.buffers[0] : nullptr;
}

template <typename T>
T cell_at(const ArrowArray& array, std::size_t place) {
  return static_cast<const T*>(array.buffers[1])[place];
}

template <typename Offset>
std::string_view text_at(const ArrowArray& array, std::size_t place) {
  const char* const bytes = static_cast<const char*>(array.buffers[2]);
  return std::string_view{bytes + cell_at<Offset>(array, place), bytes + cell_at<Offset>(array, place + 1)};
}

template <typename Unit>
Value time_at(const ArrowArray& array, std::size_t place) {
  return std::chrono::sys_time<Unit>{Unit{cell_at<std::int64_t>(array, place)}};
}

ArrowFormat format_of(std::string_view name) {
  using enum ArrowFormat;
  const std::map<std::string_view, ArrowFormat> formats{
      {"n", absent},     {"b", boolean},   {"l", int64},    {"L", uint64},   {"g", real},    {"u", text},
      {"U", large_text}, {"tss", seconds}, {"tsm", millis}, {"tsu", micros}, {"tsn", nanos}, {"tDu", duration}};

  // A zone only says how to show an instant.
  return formats.at(name.substr(0, name.find(':')));
}

}  // namespace

ArrowBatch::ArrowBatch(ArrowArray& array, std::vector<ArrowFormat> formats)
    : array_(std::exchange(array, {})), formats_(std::move(formats)) {}

ArrowBatch::ArrowBatch(ArrowBatch&& other) noexcept : ArrowBatch(other.array_, std::move(other.formats_)) {}

ArrowBatch& ArrowBatch::operator=(ArrowBatch&& other) noexcept {
  std::swap(array_, other.array_);
  std::swap(formats_, other.formats_);
  return *this;
}

ArrowBatch::~ArrowBatch() {
  if (array_.release != nullptr) array_.release(&array_);
}

void ArrowBatch::read(std::size_t column, std::size_t first, std::span<Value> out) const {
  using Format = ArrowFormat;
  const ArrowArray& array = *array_.children[column];
  const std::size_t start = static_cast<std::size_t>(array_.offset + array.offset) + first;
  const auto fill = [&](auto value_at) {
    const void* const validity = validity_of(array);
    for (std::size_t row = 0; row < out.size(); ++row)
      out[row] = !validity || bit_at(validity, start + row) ? Value{value_at(start + row)} : Value{};
  };
  switch (formats_[column]) {
    case Format::absent:
      return fill([](std::size_t) { return Value{}; });
    case Format::boolean:
      return fill([&](std::size_t at) { return bit_at(array.buffers[1], at); });
    case Format::int64:
      return fill([&](std::size_t at) { return cell_at<std::int64_t>(array, at); });
    case Format::uint64:
      return fill([&](std::size_t at) { return cell_at<std::uint64_t>(array, at); });
    case Format::real:
      return fill([&](std::size_t at) {
        return std::isnan(cell_at<double>(array, at)) ? Value{} : cell_at<double>(array, at);
      });
    case Format::text:
      return fill([&](std::size_t at) { return text_at<std::int32_t>(array, at); });
    case Format::large_text:
      return fill([&](std::size_t at) { return text_at<std::int64_t>(array, at); });
    case Format::seconds:
      return fill([&](std::size_t at) { return time_at<std::chrono::seconds>(array, at); });
    case Format::millis:
      return fill([&](std::size_t at) { return time_at<std::chrono::milliseconds>(array, at); });
    case Format::micros:
      return fill([&](std::size_t at) { return time_at<Duration>(array, at); });
    case Format::nanos:
      return fill([&](std::size_t at) { return time_at<std::chrono::nanoseconds>(array, at); });
    case Format::duration:
      return fill([&](std::size_t at) { return Duration{cell_at<std::int64_t>(array, at)}; });
  }
}

Column ArrowBatch::view(std::size_t column, std::size_t first, std::size_t count, ColumnRoom& room) const {
  const ArrowArray& array = *array_.children[column];
  const std::size_t start = static_cast<std::size_t>(array_.offset + array.offset) + first;
  room.texts.clear();
  room.missing.assign(count, 0);
  std::uint8_t* __restrict const missing = room.missing.data();
  const void* const validity = validity_of(array);
  for (std::size_t row = 0; validity != nullptr && row < count; ++row)
    missing[row] = bit_at(validity, start + row) ? 0 : 1;

  const auto view_texts = [&]<typename Offset>(Offset /*kind*/) {
    room.texts.resize(count);
    for (std::size_t row = 0; row < count; ++row) {
      if (missing[row] == 0) room.texts[row] = text_at<Offset>(array, start + row);
    }
    return Column{room.texts, room.missing};
  };
  switch (formats_[column]) {
    case ArrowFormat::text:
      return view_texts(std::int32_t{});
    case ArrowFormat::large_text:
      return view_texts(std::int64_t{});
    case ArrowFormat::int64:
      return {std::span{static_cast<const std::int64_t*>(array.buffers[1]) + start, count}, room.missing};
    case ArrowFormat::micros:
      return {std::span{static_cast<const Time*>(array.buffers[1]) + start, count}, room.missing};
    case ArrowFormat::real: {
      const std::span reals{static_cast<const double*>(array.buffers[1]) + start, count};
      for (std::size_t row = 0; row < count; ++row) missing[row] |= std::isnan(reals[row]) ? 1 : 0;
      return {reals, room.missing};
    }
    default:
      room.values.resize(count);
      read(column, first, room.values);
      return room.values;
  }
}

Value ArrowBatch::cell(std::size_t column, std::size_t row) const {
  Value value;
  read(column, row, {&value, 1});
  return value;
}

ArrowBatches::ArrowBatches(ArrowArrayStream& stream) : stream_(std::exchange(stream, {})) {}

ArrowBatches::~ArrowBatches() { stream_.release(&stream_); }

void ArrowBatches::check(int status) {
  if (status == 0) return;
  const char* const cause = stream_.get_last_error(&stream_);
  throw std::runtime_error(std::string{"the data could not be read: "} + (cause ? cause : "no cause was given"));
}

std::optional<ArrowBatch> ArrowBatches::next() {
  if (formats_.empty()) {
    ArrowSchema schema{};
    check(stream_.get_schema(&stream_, &schema));
    const std::unique_ptr<ArrowSchema, void (*)(ArrowSchema*)> owner{&schema, schema.release};
    for (const ArrowSchema* column : std::span{schema.children, static_cast<std::size_t>(schema.n_children)})
      formats_.push_back(format_of(column->format));
  }
  while (!has_ended_) {
    ArrowArray array{};
    check(stream_.get_next(&stream_, &array));
    has_ended_ = array.release == nullptr;
    if (ArrowBatch batch{array, formats_}; !has_ended_ && batch.rows() > 0) return batch;
  }
  return std::nullopt;
}

}  // namespace infuse::python
