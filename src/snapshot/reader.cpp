// A body with the right checksum may still have been made up, so all that the checker relies on is checked here.
#include <set>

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
struct RecordBuilder {
  std::span<const RecordInfo> records;
  store::Stores* stores = nullptr;
  std::vector<Value> values;
};

/// Of one message, whose fields must come in order.
class Reader {
 public:
  Reader(std::string_view message, RecordBuilder& builder) : in_(message.data(), message.size()), builder_(builder) {}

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

      // A limit that was saved on a larger machine must not become a small one.
      if constexpr (std::is_same_v<T, std::size_t>) field = std::in_range<T>(given) ? field : SIZE_MAX;
    } else {
      Reader message{bytes(number), builder_};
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
    require(time == window::no_time || (time >= Time{-furthest} && time <= Time{furthest}), "a time is out of range");
  }

  void take(Number number, base::OwnedValue& owned) {
    Reader message{bytes(number), builder_};
    owned = message.value();
    message.finish();
  }

  void take(Number number, Element*& element) {
    if (has(number)) element = Reader{bytes(number), builder_}.record();
  }

  Element* record() {
    Element header;
    std::size_t type = 0;
    (*this)(type, header.arrival);
    if (has(RecordField::tag)) take(RecordField::tag, header.tag);
    if (has(RecordField::time)) take(RecordField::time, header.time);
    if (has(RecordField::managed)) take(RecordField::managed, header.managed);
    if (has(RecordField::fate)) take(RecordField::fate, header.fate);
    bool is_unscreened = false;
    if (has(RecordField::unscreened)) take(RecordField::unscreened, is_unscreened);
    if (is_unscreened) header.mark_as_unscreened();
    header.id = value();
    require(base::is_text(header.id) || (header.id.type() == Type::integer && !header.managed),
            "an id is of the wrong type");
    require(type < builder_.records.size(), "a record is of no type");

    const RecordInfo& info = builder_.records[type];
    std::vector<Value>& values = builder_.values;
    values.resize(language::field_count(info));
    for (std::size_t field = 0; field < values.size(); ++field) {
      values[field] = value();
      require(values[field].missing() || base::is_sound(values[field], language::field_at(info, field).type),
              "a value does not fit its field");
    }
    finish();
    if (const auto time = info.time_field(); time && !values[*time].missing()) header.time = values[*time].get<Time>();
    return (*builder_.stores)[type].make_like(header, values.data());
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
    whole(ValueField::missing);
    return Value{};
  }

  protozero::pbf_reader in_;
  RecordBuilder& builder_;
  bool more_ = in_.next();
  Number number_ = 0;
};

void require_whole(const Element& element) {
  for (const Value* value = element.values(); const FieldInfo& field : element.record->fields)
    require(!value++->missing() || field.optional, "a record lacks a value");
}

void check_records(state::Contents& contents) {
  require(contents.arrivals < UINT64_MAX / 2, "it counts too many records");
  for (const std::vector<Element*>* elements : {&contents.live, &contents.gone}) {
    for (std::uint64_t before = 0; Element * element : *elements) {
      require(std::exchange(before, element->arrival) < element->arrival && before <= contents.arrivals,
              "its records are out of order");
      if (elements == &contents.live) {
        require_whole(*element);
      } else {
        element->fate = Element::Fate::passed;
      }
    }
  }
}

void check_waiting(const state::Contents& contents, const Rules& rules) {
  for (const std::vector<Element*>* records : {&contents.suspects, &contents.far_behind}) {
    for (const Element* record : *records) {
      require(contents.newest && !record->managed && record->fate == Element::Fate::undecided &&
                  record->record->time_field(),
              "a suspect record is amiss");
      require_whole(*record);
    }
  }
  require(!contents.history || contents.history->gap <= 24 * syntax::max_duration, "a gap is out of range");
  for (const auto& [time, record, group] : contents.waiting) {
    require(time != window::no_time && (!record || (!record->managed && record->fate == Element::Fate::undecided)),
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

void check_series(const state::Contents& contents) {
  for (const series::SavedTable& table : contents.series) {
    for (const series::SavedSeries& one : table.series)
      require(one.newest != window::no_time && one.heard != window::no_time, "a series has no time");
  }

  std::set<std::uint64_t> held;
  for (const state::Contents::Hold& hold : contents.holds) held.insert(hold.arrival);
  std::uint64_t before = 0;
  for (const auto& [arrival, from] : contents.look_aheads) {
    const Element* const record = state::Contents::find(contents.live, arrival);
    const bool awaits_verdict = record != nullptr && !record->managed &&
                                (record->fate == Element::Fate::undecided || record->fate == Element::Fate::dropped);
    require(awaits_verdict && before < arrival && from != window::no_time && !held.contains(arrival),
            "a record that looks ahead is amiss");
    before = arrival;
  }
}

void check_reasons(const state::State& state) {
  for (const state::EarlyDrop& drop : state.early_drops) require(drop.cause.reason.has_value(), "a drop has no reason");
  for (const state::Cause& dispute : state.disputes) require(dispute.reason.has_value(), "a dispute has no reason");
  for (const auto& [name, keys] : state.alarms) {
    for (const state::KeyState& key : keys)
      for (const auto* opening : {&key.opening, &key.last_seen})
        require(!*opening || (*opening)->cause.reason, "an alarm has no reason");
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

/// Version 1 named each violation that waits for its alarm in full.
void migrate_candidates(state::KeyState& key) {
  if (!key.is_failing) key.is_failing = key.opening ? !key.waits_from : !key.candidates.empty();
  if (key.candidates.empty()) return;
  for (const auto& [place, cause] : std::exchange(key.candidates, {})) {
    std::uint64_t link = 0;
    for (const state::Cause::Bound& bound : cause.link) link = state::link_hash(link, bound.variable, bound.arrival);
    key.ranks.push_back({link, place});
    if (cause.reason) key.reasons.push_back({link, *cause.reason});
  }
}

struct Body {
  Heading heading;
  state::State state;
};

/// `make_stores` is given the heading and its rules, and returns where the records are to be made.
Body read_body(std::istream& in, const std::function<store::Stores&(const Heading&, const Rules&)>& make_stores) {
  Body body;
  try {
    const Frame frame = read_frame(in);
    RecordBuilder builder;
    Reader reader{frame.body, builder};
    body.heading.options.max_jump.reset();  // It is absent from a snapshot that has none.
    reader(body.heading);
    if (frame.version == 1) {
      // Version 1 had no `max_jump` by default, and did not know what was in doubt.
      body.heading.options.max_jump = body.heading.options.max_jump.value_or(default_max_jump);
      body.state.blames_doubts = false;
    }
    const Rules rules = rules_of(body.heading.origin);
    builder = {rules.records(), &make_stores(body.heading, rules)};
    reader(body.state.contents.live, body.state.contents.gone, body.state);
    reader.finish();
  } catch (const protozero::exception& error) {
    refuse_as_damaged(error.what());
  }
  for (auto& [name, keys] : body.state.alarms) {
    for (state::KeyState& key : keys) migrate_candidates(key);
  }
  return body;
}

}  // namespace

std::pair<std::unique_ptr<runtime::Pipeline>, std::string> restore(std::istream& in, const Options& options,
                                                                   const base::Tuning& tuning) {
  std::unique_ptr<runtime::Pipeline> pipeline;
  auto [heading, state] = read_body(in, [&](const Heading& saved, const Rules& rules) -> store::Stores& {
    pipeline = std::make_unique<runtime::Pipeline>(rules, combined(options, saved.options), tuning, nullptr, true);
    return pipeline->stores();
  });
  check_records(state.contents);
  check_waiting(state.contents, pipeline->rules());
  check_series(state.contents);
  check_reasons(state);
  require(std::ranges::is_sorted(state.blamed), "its records are out of order");
  pipeline->resume(state, nullptr);
  return {std::move(pipeline), std::move(heading.bookmark)};
}

SavedStatus read_status(std::istream& in) {
  std::optional<Rules> rules;
  std::optional<store::Stores> stores;
  const Body body = read_body(in, [&](const Heading& saved, const Rules& own_rules) -> store::Stores& {
    rules = own_rules;
    const plan::Plan& plan = detail::Access::plans(*rules).get(saved.options.steps, Engine::automatic);
    return stores.emplace(rules->records(), plan.layouts, true);
  });
  SavedStatus status{body.state.contents.clock, body.state.counts.records};
  for (const AlarmInfo& info : rules->alarms()) {
    const auto keys = body.state.alarms.find(info.name);
    if (keys == body.state.alarms.end()) continue;
    for (const state::KeyState& key : keys->second) {
      if (!key.opening && !*key.is_failing) continue;
      SavedAlarm& alarm =
          status.alarms.emplace_back(SavedAlarm{info, {}, key.opening.has_value(), key.since, key.raised});
      for (const base::OwnedValue& value : key.values) alarm.key.emplace_back("", value.get());
      if (key.opening) alarm.message = key.opening->message;
    }
  }
  return status;
}

}  // namespace infuse::snapshot
