#include <protozero/pbf_writer.hpp>

#include "snapshot/frame.hpp"
#include "snapshot/schema.hpp"
#include "snapshot/snapshot.hpp"

namespace infuse::snapshot {
namespace {

using base::Element;

/// It writes one message. Every field that is neither optional nor repeated is written, so no message is empty.
class Writer {
 public:
  Writer(std::string& body, const RecordInfo* records) : out_(body), records_(records) {}
  Writer(Writer& parent, Number number) : out_(parent.out_, number), records_(parent.records_) {}

  void operator()(const auto&... all) { (add(++number_, all), ...); }

 private:
  template <typename T>
  void add(Number number, const T& field) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      out_.add_uint64(number, static_cast<std::uint64_t>(field));
    } else {
      Writer message{*this, number};
      fields(message, field);
    }
  }

  template <typename T>
  void add(Number number, const std::optional<T>& field) {
    if (field) add(number, *field);
  }

  template <typename T>
  void add(Number number, const std::vector<T>& field) {
    for (const T& item : field) add(number, item);
  }

  template <typename T>
  void add(Number number, const std::map<std::string, T>& field) {
    for (const auto& entry : field) add(number, entry);
  }

  void add(Number number, const std::string& text) { out_.add_string(number, text); }
  void add(Number number, Duration duration) { out_.add_sint64(number, duration.count()); }
  void add(Number number, Time time) { add(number, time.time_since_epoch()); }
  void add(Number number, const base::OwnedValue& value) { Writer{*this, number}.add(value.get()); }
  void add(Number number, const NamedValue& named) {
    Writer{*this, number}(named.name(), base::OwnedValue{named.value()});
  }

  void add(Number number, Element* element) {
    if (!element) return;
    Writer record{*this, number};
    record.add(RecordField::type, element->record - records_);
    record.add(RecordField::arrival, element->arrival);
    if (element->tag != 0) record.add(RecordField::tag, element->tag);
    if (!element->record->time_field()) record.add(RecordField::time, element->time);
    if (element->managed) record.add(RecordField::managed, true);
    if (element->fate != Element::Fate::undecided) record.add(RecordField::fate, element->fate);
    if (element->is_unscreened()) record.add(RecordField::unscreened, true);
    record.add(element->id);
    for (const Value value : std::span{element->values(), language::field_count(*element->record)}) record.add(value);
  }

  void add(Value value) {
    if (value.missing()) return out_.add_sint64(ValueField::missing, 0);
    if (base::is_text(value))
      return out_.add_string(ValueField::text, base::text(value).data(), base::text(value).size());
    if (base::is_real(value)) return out_.add_double(ValueField::real, base::number(value));
    const auto* const field =
        std::ranges::find(value_fields, detail::Access::kind(value), &std::pair<Type, ValueField>::first);
    out_.add_sint64(field->second, base::whole(value));
  }

  protozero::pbf_writer out_;
  const RecordInfo* records_;
  Number number_ = 0;
};

}  // namespace

void save(const runtime::Pipeline& pipeline, std::string_view bookmark, std::ostream& out) {
  const Heading heading{detail::Access::plans(pipeline.rules()).origin, pipeline.options(), std::string{bookmark}};
  const state::State state = pipeline.state();
  std::string body;
  Writer writer{body, pipeline.rules().records().data()};
  writer(heading, state.contents.live, state.contents.gone);
  const std::size_t before_state = body.size();
  writer(state);
  if (std::max(bookmark.size() * 2, body.size() - before_state) > UINT32_MAX)
    throw SnapshotError("a snapshot holds at most 2 GiB of bookmark, and 4 GiB of alarms and waiting records");
  write_frame(body, out);
}

}  // namespace infuse::snapshot
