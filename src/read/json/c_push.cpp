// The one function of the C interface that needs a reader.
#include "c/calls.hpp"
#include "read/fields/record_parsers.hpp"
#include "read/json/json_values.hpp"
#include "read/reader.hpp"

namespace infuse::io {
namespace {

/// Reads single objects. They may come from many devices, so none of them settles the decimal mark for the others.
class ObjectReader final : public c::JsonReading {
 public:
  explicit ObjectReader(const Rules& rules) : batch_(rules) {}

  /// The batch has the record, or its refusal, and lasts until the next call.
  const Batch& read(const RecordInfo& type, std::string_view json, std::uint64_t tag) {
    entry_.start(Entry::Kind::push, 0, 1);
    entry_.record = &type;
    values_.forget();
    try {
      read_values(type, parse_json(json, parser_));
    } catch (const BadRecord& fault) {
      entry_.fault = fault;
    }
    batch_.clear();
    entry_.append_to(batch_, batch_.rules(), {Value{}, tag});
    return batch_;
  }

 private:
  void read_values(const RecordInfo& type, element object) {
    members_.assign(object, "a record");
    const ColumnLayout& layout = keys_.find(type, object, members_, true);
    if (!layout.fault.empty()) throw BadRecord(layout.fault);
    const std::span<CellParser* const> parsers = parsers_.of(type);
    entry_.read_values(type, [&](std::size_t field) {
      if (layout.columns[field] == ColumnLayout::absent) return Value{};
      return values_.read(layout, field, members_, *parsers[field]);
    });
  }

  Batch batch_;
  ReadOptions options_{.decimal_mark = '.'};
  KeyFinder keys_{options_, nullptr};
  RecordParsers parsers_{options_};
  simdjson::dom::parser parser_;
  Members members_;
  JsonValues values_;
  Entry entry_;
};

}  // namespace
}  // namespace infuse::io

infuse_status infuse_push_json(infuse_checker* checker, const char* type, const char* json, size_t size, uint64_t tag) {
  using namespace infuse;
  return c::run_on(checker, [&] {
    const Rules rules = checker->checker.rules();
    const RecordInfo& record = rules.record(c::required(type, "type"));
    const std::string_view text{c::required(json, "json"), size};

    // A reader that an exception has left halfway is not used again.
    std::unique_ptr<c::JsonReading> reader = std::move(checker->json);
    if (!reader) reader = std::make_unique<io::ObjectReader>(rules);
    checker->checker.apply(static_cast<io::ObjectReader&>(*reader).read(record, text, tag));
    checker->json = std::move(reader);
  });
}
