// A body with the right checksum may still have been made up, so all that the checker relies on is checked here.
#include <protozero/pbf_reader.hpp>

#include "snapshot/frame.hpp"
#include "snapshot/schema.hpp"
#include "snapshot/snapshot.hpp"
#include "syntax/units.hpp"

namespace infuse::snapshot {
namespace {

using base::Element;
using Wire = protozero::pbf_wire_type;

void require(bool holds, const char* fault) {
  if (!holds) refuse_as_damaged(fault);
}

/// Where records are made, once the heading has given the rules.
struct Workshop {
  std::span<const RecordInfo> records;
  store::Stores* stores = nullptr;
  std::vector<Value> values;
};

/// Of one message, whose fields must come in order.
class Reader {
 public:
  Reader(std::string_view message, Workshop& workshop) : in_(message.data(), message.size()), workshop_(workshop) {}

  void operator()(auto&... all) { (take(++number_, all), ...); }
  void finish() const { require(!more_, "it has a field that is unknown or out of place"); }

 private:
  [[nodiscard]] bool has(Number number) const { return more_ && in_.tag() == number; }

  template <typename Get>
  auto next(Number number, Wire wire, Get get) {
    require(has(number) && in_.wire_type() == wire, "a field is absent or of the wrong kind");
    const auto value = (in_.*get)();
    more_ = in_.next();
    return value;
  }

  std::int64_t whole(Number number) { return next(number, Wire::varint, &protozero::pbf_reader::get_sint64); }

  std::string_view bytes(Number number) {
    const protozero::data_view view = next(number, Wire::length_delimited, &protozero::pbf_reader::get_view);
    return {view.data(), view.size()};
  }

  template <typename T>
  void take(Number number, T& field) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      const std::uint64_t given = next(number, Wire::varint, &protozero::pbf_reader::get_uint64);
      if constexpr (std::is_enum_v<T>)
        require(given <= static_cast<std::uint64_t>(last_of(field)), "a choice is unknown");
      field = static_cast<T>(given);
    } else {
      Reader message{bytes(number), workshop_};
      fields(message, field);
      message.finish();
    }
  }

  template <typename T>
  void take(Number number, std::optional<T>& field) {
    if (has(number)) take(number, field.emplace(T{}));
  }

  template <typename T>
  void take(Number number, std::vector<T>& field) {
    while (has(number)) take(number, field.emplace_back());
  }

  template <typename T>
  void take(Number number, std::map<std::string, T>& field) {
    while (has(number)) {
      std::pair<std::string, T> entry;
      take(number, entry);
      field.insert(std::move(entry));
    }
  }

  void take(Number number, std::vector<NamedValue>& field) {
    std::vector<std::pair<std::string, base::OwnedValue>> settings;
    take(number, settings);
    for (const auto& [name, value] : settings) field.emplace_back(name, value.get());
  }

  void take(Number number, std::string& text) { text = bytes(number); }

  void take(Number number, Duration& duration) {
    duration = Duration{whole(number)};
    require(duration >= Duration::zero(), "a duration is negative");
  }

  void take(Number number, Time& time) {
    constexpr Duration furthest = 12 * syntax::max_duration;
    time = Time{Duration{whole(number)}};
    require(time == store::no_time || (time >= Time{-furthest} && time <= Time{furthest}), "a time is out of range");
  }

  void take(Number number, base::OwnedValue& owned) {
    Reader message{bytes(number), workshop_};
    owned = message.value();
    message.finish();
  }

  void take(Number number, Element*& element) {
    if (has(number)) element = Reader{bytes(number), workshop_}.record();
  }

  Element* record() {
    Element header;
    std::size_t type = 0;
    (*this)(type, header.arrival);
    if (has(RecordField::tag)) take(RecordField::tag, header.tag);
    if (has(RecordField::time)) take(RecordField::time, header.time);
    if (has(RecordField::managed)) take(RecordField::managed, header.managed);
    if (has(RecordField::fate)) take(RecordField::fate, header.fate);
    header.id = value();
    require(base::is_text(header.id) || (header.id.type() == Type::integer && !header.managed),
            "an id is of the wrong type");
    require(type < workshop_.records.size(), "a record is of no type");

    const RecordInfo& info = workshop_.records[type];
    std::vector<Value>& values = workshop_.values;
    values.resize(language::field_count(info));
    for (std::size_t field = 0; field < values.size(); ++field) {
      values[field] = value();
      require(values[field].missing() || base::is_sound(values[field], language::field_at(info, field).type),
              "a value does not fit its field");
    }
    finish();
    if (const auto time = language::time_field(info); time && !values[*time].missing())
      header.time = values[*time].get<Time>();
    return (*workshop_.stores)[type].make_like(header, values.data());
  }

  Value value() {
    if (has(ValueField::text)) return bytes(ValueField::text);
    if (has(ValueField::real)) {
      const double real = next(ValueField::real, Wire::fixed64, &protozero::pbf_reader::get_double);
      require(std::isfinite(real), "a number is not finite");
      return real;
    }
    if (has(ValueField::boolean)) return whole(ValueField::boolean) != 0;
    for (const auto& [type, number] : value_fields) {
      if (has(number)) return detail::Access::from_word(type, static_cast<std::uint64_t>(whole(number)));
    }
    return whole(ValueField::missing), Value{};
  }

  protozero::pbf_reader in_;
  Workshop& workshop_;
  bool more_ = in_.next();
  Number number_ = 0;
};

void require_whole(const Element& element) {
  for (const Value* value = element.values(); const FieldInfo& field : element.record->fields)
    require(!value++->missing() || field.optional, "a record lacks a value");
}

void check_records(store::Contents& contents) {
  require(contents.arrivals < UINT64_MAX / 2, "it counts too many records");
  for (const std::vector<Element*>* elements : {&contents.live, &contents.gone}) {
    for (std::uint64_t before = 0; Element * element : *elements) {
      require(std::exchange(before, element->arrival) < element->arrival && before <= contents.arrivals,
              "its records are out of order");
      elements == &contents.live ? require_whole(*element) : void(element->fate = Element::Fate::passed);
    }
  }
}

void check_waiting(const store::Contents& contents, const Rules& rules) {
  for (const auto& [time, record, group] : contents.waiting) {
    require(time != store::no_time && (!record || (!record->managed && record->fate == Element::Fate::undecided)),
            "a waiting record is amiss");
    if (record) require_whole(*record);
    for (const auto& [name, id, tag, added] : group) {
      const auto context = std::ranges::find(rules.contexts(), name, &ContextInfo::name);
      require(context != rules.contexts().end() && context->managed &&
                  (!added || (added->managed && added->record == context->record && !added->is_dropped())),
              "a waiting change is amiss");
      if (added) require_whole(*added);
    }
  }
}

void check_reasons(const runtime::State& state) {
  for (const runtime::Cause& dispute : state.disputes) require(dispute.reason.has_value(), "a dispute has no reason");
  for (const auto& [name, keys] : state.alarms) {
    for (const runtime::KeyState& key : keys)
      require(!key.opening || key.opening->cause.reason, "an alarm has no reason");
  }
}

Rules rules_of(const plan::Origin& origin) {
  try {
    Rules rules = Rules::parse(origin.text, origin.file_name);
    if (!origin.settings.empty()) rules = rules.with_constants(origin.settings);
    return origin.alarms_by ? rules.with_alarms_by(origin.alarms_by->first, origin.alarms_by->second) : rules;
  } catch (const LoadError& error) {
    throw SnapshotError(std::string{"the snapshot's rules do not load:\n"} + error.what());
  } catch (const UsageError& error) {
    refuse_as_damaged(error.what());
  }
}

Options combined(Options given, const Options& saved) {
  const auto inherit = [&, defaults = Options{}](auto... option) {
    ((given.*option = given.*option == defaults.*option ? saved.*option : given.*option), ...);
  };
  inherit(&Options::steps, &Options::reorder, &Options::max_jump, &Options::max_elements, &Options::application_clock);
  return given;
}

}  // namespace

std::pair<std::unique_ptr<runtime::Pipeline>, std::string> restore(std::istream& in, const Options& options,
                                                                   const base::Tuning& tuning) {
  Heading heading;
  std::unique_ptr<runtime::Pipeline> pipeline;
  runtime::State state;
  try {
    const std::string body = read_frame(in);
    Workshop workshop;
    Reader reader{body, workshop};
    reader(heading);
    pipeline = std::make_unique<runtime::Pipeline>(rules_of(heading.origin), combined(options, heading.options), tuning,
                                                   nullptr, true);
    workshop = {pipeline->rules().records(), &pipeline->stores()};
    reader(state.contents.live, state.contents.gone, state);
    reader.finish();
  } catch (const protozero::exception& error) {
    refuse_as_damaged(error.what());
  }
  check_records(state.contents);
  check_waiting(state.contents, pipeline->rules());
  check_reasons(state);
  require(std::ranges::is_sorted(state.blamed), "its records are out of order");
  pipeline->resume(state, nullptr);
  return {std::move(pipeline), std::move(heading.bookmark)};
}

}  // namespace infuse::snapshot
