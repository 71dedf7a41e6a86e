#include "native/arrow_input.hpp"

#include <map>
#include <memory>
#include <utility>

namespace infuse::python {
namespace {

bool bit_at(const void* bits, std::size_t place) {
  return (static_cast<const std::uint8_t*>(bits)[place / 8] >> place % 8 & 1) != 0;
}

template <typename T>
T cell_at(const ArrowArray& array, std::size_t place) {
  return static_cast<const T*>(array.buffers[1])[place];
}

template <typename Offset>
Value text_at(const ArrowArray& array, std::size_t place) {
  const char* const bytes = static_cast<const char*>(array.buffers[2]);
  return std::string_view{bytes + cell_at<Offset>(array, place), bytes + cell_at<Offset>(array, place + 1)};
}

template <typename Unit>
Value time_at(const ArrowArray& array, std::size_t place) {
  return std::chrono::sys_time<Unit>{Unit{cell_at<std::int64_t>(array, place)}};
}

}  // namespace

Rows::Rows(ArrowArrayStream& stream, std::uint64_t first_tag)
    : stream_(std::exchange(stream, {})), first_tag_(first_tag) {}

Rows::~Rows() {
  if (batch_.release) batch_.release(&batch_);
  stream_.release(&stream_);
}

Rows::Format Rows::format_of(std::string_view name) {
  static const std::map<std::string_view, Format> formats{
      {"n", Format::absent},   {"b", Format::boolean},  {"l", Format::int64},      {"L", Format::uint64},
      {"g", Format::real},     {"u", Format::text},     {"U", Format::large_text}, {"tss", Format::seconds},
      {"tsm", Format::millis}, {"tsu", Format::micros}, {"tsn", Format::nanos}};
  return formats.at(name.substr(0, name.find(':')));  // a zone only says how to show an instant
}

void Rows::check(int status) {
  if (status == 0) return;
  const char* const cause = stream_.get_last_error(&stream_);
  throw std::runtime_error(std::string{"the data could not be read: "} + (cause ? cause : "no cause was given"));
}

std::size_t Rows::at_hand() {
  if (formats_.empty()) {
    ArrowSchema schema{};
    check(stream_.get_schema(&stream_, &schema));
    const std::unique_ptr<ArrowSchema, void (*)(ArrowSchema*)> owner{&schema, schema.release};
    for (const ArrowSchema* column : std::span{schema.children, static_cast<std::size_t>(schema.n_children)})
      formats_.push_back(format_of(column->format));
  }
  while (!has_ended_ && taken_ == static_cast<std::size_t>(batch_.length)) {
    if (batch_.release) batch_.release(&batch_);
    batch_ = {};
    taken_ = 0;
    check(stream_.get_next(&stream_, &batch_));
    has_ended_ = batch_.release == nullptr;
  }
  return has_ended_ ? 0 : static_cast<std::size_t>(batch_.length) - taken_;
}

void Rows::read(std::size_t column, std::size_t count, Value* out, std::size_t stride) const {
  const ArrowArray& array = *batch_.children[column];
  const std::size_t start = static_cast<std::size_t>(batch_.offset + array.offset) + taken_;
  const auto fill = [&](auto value_at) {
    const void* const validity = array.null_count != 0 && array.n_buffers > 0 ? array.buffers[0] : nullptr;
    for (std::size_t row = 0; row < count; ++row)
      out[row * stride] = !validity || bit_at(validity, start + row) ? Value{value_at(start + row)} : Value{};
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
  }
}

void Rows::take(std::span<Value> values, std::span<Label> labels) {
  const std::size_t fields = formats_.size() - 2, count = labels.size();
  for (std::size_t field = 0; field < fields; ++field) read(field, count, &values[field], fields);
  marks_.resize(2 * count);
  for (const std::size_t mark : {0, 1}) read(fields + mark, count, &marks_[mark], 2);
  const bool has_ids = formats_[fields] != Format::absent;
  for (const Value* mark = marks_.data(); Label & label : labels) {
    const std::int64_t position = 1 + (mark[1].missing() ? taken_in_all_ : mark[1].get<std::int64_t>());
    // A checker would number a record that has no id, and that could be another's. It refuses a bool.
    label = {!has_ids            ? Value{position}
             : mark[0].missing() ? Value{false}
                                 : mark[0],
             first_tag_ + static_cast<std::uint64_t>(position)};
    ++taken_in_all_;
    mark += 2;
  }
  taken_ += count;
}

}  // namespace infuse::python
