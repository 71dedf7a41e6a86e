// The C interface, against the C++ one and against a careless caller.
#include <fmt/ranges.h>
#include <infuse/infuse.h>

#include "naive/scenario.hpp"
#include "support/rules.hpp"
#include "support/setting.hpp"

namespace {

using infuse::Value;

std::int64_t in_microseconds(std::optional<infuse::Time> time) {
  return time ? time->time_since_epoch().count() : INFUSE_NO_TIME;
}

// Each result is spelt from its C form and from its C++ form, and the two must agree.

std::string spelt(const infuse_value& value) {
  const std::array<Value, 7> by_type{Value{},
                                     value.real,
                                     std::string_view{value.text, value.size},
                                     value.integer,
                                     value.integer != 0,
                                     at(infuse::Duration{value.integer}),
                                     infuse::Duration{value.integer}};
  if (value.type == INFUSE_TEXT && value.text[value.size] != '\0') return "a text with no end";
  return to_string(by_type.at(value.type));
}

std::string spelt(const infuse_record& record) {
  std::string text = fmt::format("{} {} {}", record.type, record.id, record.tag);
  for (const infuse_field& field : std::span{record.fields, record.field_count})
    text += fmt::format(" {}={}", field.name, spelt(infuse_record_value(&record, field.name)));
  return text;
}

std::string spelt(const infuse::Record& record) {
  std::string text = fmt::format("{} {} {}", record.info().name, record.id(), record.tag());
  for (const auto* fields : {&record.info().fields, &record.info().computed}) {
    for (const infuse::FieldInfo& field : *fields)
      text += fmt::format(" {}={}", field.name, to_string(record[field.name]));
  }
  return text;
}

std::string spelt(const infuse_violation& violation) {
  std::string text = fmt::format("{} {} {}", violation.constraint, violation.message, violation.reason);
  for (const infuse_binding& binding : std::span{violation.bindings, violation.binding_count})
    text += fmt::format(", {} = {}", binding.variable, spelt(binding.record));
  return text;
}

std::string spelt(const infuse::Violation& violation) {
  std::string text = fmt::format("{} {} {}", violation.constraint(), violation.message(), violation.reason());
  for (const infuse::Binding& binding : violation.bindings())
    text += fmt::format(", {} = {}", binding.variable, spelt(binding.record));
  return text;
}

std::string spelt(const infuse_event& event) {
  return fmt::format("event {} {} {}", event.raised, event.time, spelt(event.violation));
}

std::string spelt(const infuse::Event& event) {
  return fmt::format("event {} {} {}", event.raised(), in_microseconds(event.time), spelt(event.violation));
}

std::string spelt(const infuse_alarm& alarm) {
  std::string text = fmt::format("alarm {} {} {} {} {} {} {} {}", alarm.open, alarm.time, alarm.cause, alarm.since,
                                 alarm.name, alarm.severity, alarm.message, spelt(alarm.violation));
  for (const infuse_value& part : std::span{alarm.key, alarm.key_count}) text += ' ' + spelt(part);
  return text;
}

std::string spelt(const infuse::AlarmEvent& event) {
  const infuse::Alarm& alarm = event.alarm;
  std::string text = fmt::format("alarm {} {} {} {} {} {} {} {}", event.opened(), in_microseconds(event.time),
                                 event.cause ? name_of(*event.cause) : "", in_microseconds(alarm.since()),
                                 alarm.info().name, alarm.info().severity, alarm.message(), spelt(alarm.violation()));
  for (const Value part : alarm.key()) text += ' ' + to_string(part);
  return text;
}

std::string spelt(const infuse_verdict& verdict) {
  const std::array fates{"passed", "dropped", "withdrawn", "unchecked"};
  std::string text = fmt::format("verdict {} {} {} {}", fates.at(verdict.fate), verdict.time, spelt(verdict.record),
                                 verdict.cause ? spelt(*verdict.cause) : "");
  for (const infuse_flag& flag : std::span{verdict.flags, verdict.flag_count})
    text += fmt::format(" flag {} {} {}", flag.field, flag.quality,
                        fmt::join(flag.tests, flag.tests + flag.test_count, ","));
  return text;
}

std::string spelt(const infuse::Verdict& verdict) {
  std::string text =
      fmt::format("verdict {} {} {} {}", verdict.passed_unchecked() ? "unchecked" : name_of(verdict.kind),
                  in_microseconds(verdict.time), spelt(verdict.record), verdict.cause ? spelt(*verdict.cause) : "");
  for (const infuse::FieldFlag& flag : verdict.flags())
    text += fmt::format(" flag {} {} {}", flag.field, static_cast<int>(flag.flag), fmt::join(flag.tests, ","));
  return text;
}

std::string spelt(const infuse_refusal& refusal) {
  return fmt::format("refusal {} {} {} {} {}", refusal.reason, refusal.id, refusal.tag, refusal.field, refusal.message);
}

std::string spelt(const infuse::Refusal& refusal) {
  return fmt::format("refusal {} {} {} {} {}", name_of(refusal.reason), refusal.id, refusal.tag, refusal.field,
                     refusal.message);
}

template <typename Struct>
void note_line(void* lines, const Struct* result) {
  static_cast<Lines*>(lines)->push_back(spelt(*result));
}

/// A checker of the C interface, which notes all that it says.
struct Recorder {
  explicit Recorder(const std::string& text, const infuse_options& given = {}) : options(given) {
    options.user = &lines;
    options.on_event = note_line;
    options.on_alarm = note_line;
    options.on_verdict = note_line;
    options.on_refusal = note_line;
    REQUIRE(infuse_rules_parse(text.c_str(), &rules) == INFUSE_OK);
    REQUIRE(infuse_checker_new(rules, &options, &checker) == INFUSE_OK);
  }
  Recorder(const Recorder&) = delete;
  ~Recorder() {
    infuse_checker_free(checker);
    infuse_rules_free(rules);
  }

  Lines lines;
  infuse_options options;
  infuse_rules* rules = nullptr;
  infuse_checker* checker = nullptr;
};

infuse_options options_of(const naive::Scenario& scenario) {
  return {.reorder = scenario.reorder,
          .max_jump = scenario.max_jump.value_or(INFUSE_NO_LIMIT),
          .max_elements = static_cast<std::int64_t>(scenario.max_elements.value_or(0)),
          .threads = 1};
}

/// It makes each call through both interfaces.
class Twins {
 public:
  explicit Twins(const naive::Scenario& scenario)
      : scenario_(scenario),
        c_(rule_text(), options_of(scenario)),
        options_{.threads = 1,
                 .reorder = infuse::Duration{scenario.reorder},
                 .max_jump = std::optional<infuse::Duration>{scenario.max_jump},
                 .max_elements = scenario.max_elements,
                 .all_verdicts = true},
        checker_(infuse::Rules::parse(rule_text()), options_) {
    listen();
  }

  void act(const naive::Action& action) {
    using Kind = naive::Action::Kind;
    const naive::Row& row = action.row;
    for (const naive::Action& change : action.group) act(change);
    if (action.kind == Kind::group) return;
    if (action.kind == Kind::advance) {
      checker_.advance(at(infuse::Duration{row.time()}));
      return compare(infuse_advance(c_.checker, row.time()));
    }

    const std::string& context = scenario_.contexts.at(action.kind == Kind::push ? 0 : action.context).name;
    if (action.kind == Kind::remove) {
      checker_.remove(context, row.id);
      return compare(infuse_remove(c_.checker, context.c_str(), row.id.c_str()));
    }
    const auto [fields, c_fields] = fields_of(row);
    if (action.kind == Kind::add) {
      checker_.add(context, row.id, fields);
      return compare(infuse_add(c_.checker, context.c_str(), row.id.c_str(), c_fields.data(), c_fields.size()));
    }
    checker_.push("R", fields, {Value{}, row.serial});
    compare(infuse_push(c_.checker, "R", c_fields.data(), c_fields.size(), row.serial));
  }

  /// Each goes on from the other's snapshot.
  void swap_snapshots() {
    infuse_bytes snapshot;
    REQUIRE(infuse_save(c_.checker, "from C", &snapshot) == INFUSE_OK);
    std::istringstream from_c{std::string{snapshot.data, snapshot.size}};
    infuse_bytes_free(&snapshot);
    std::ostringstream to_c;
    checker_.save(to_c, "to C");

    infuse::Restored restored = infuse::Checker::restore(from_c, options_);
    checker_ = std::move(restored.checker);
    listen();
    infuse_checker_free(c_.checker);
    infuse_bytes bookmark;
    REQUIRE(infuse_restore(to_c.view().data(), to_c.view().size(), &c_.options, &c_.checker, &bookmark) == INFUSE_OK);
    CHECK(restored.bookmark + ", " + bookmark.data == "from C, to C");
    infuse_bytes_free(&bookmark);
  }

  void reload() {
    checker_.reload(infuse::Rules::parse(rule_text()));
    compare(infuse_reload(c_.checker, c_.rules));
  }

  void retire() {
    checker_.retire("key", 1);
    compare(infuse_retire(c_.checker, "key", infuse_int(1)));
  }

  /// It gives all that was said.
  Lines finish() {
    checker_.settle();
    compare(infuse_settle(c_.checker));
    for (const infuse::Alarm& alarm : checker_.alarms())
      lines_.push_back(spelt(infuse::AlarmEvent{infuse::AlarmEvent::Kind::opened, 0, std::nullopt, alarm}));
    compare(infuse_open_alarms(c_.checker, note_line, &c_.lines));

    infuse_counts counts;
    compare(infuse_count(c_.checker, &counts));
    const infuse::Stats stats = checker_.stats();
    CHECK(std::array{counts.records, counts.refused, counts.too_late, counts.live} ==
          std::array{stats.records, stats.refused, stats.too_late, stats.live_elements});
    return all_lines_;
  }

 private:
  /// The C interface has no extern predicates.
  [[nodiscard]] std::string rule_text() const {
    std::string text = scenario_.rules();
    const std::string declaration = "extern predicate odd(a: R, b: R)";
    if (scenario_.has_extern)
      text.replace(text.find(declaration), declaration.size(), "predicate odd(a: R, b: R) = a.count < b.count");
    return text;
  }

  static std::pair<infuse::Fields, std::vector<infuse_field>> fields_of(const naive::Row& row) {
    infuse::Fields fields;
    std::vector<infuse_field> c_fields;
    for (std::size_t field = 0; field < naive::given_fields; ++field) {
      const naive::Cell& cell = row.cells.at(field);
      std::pair<Value, infuse_value> value{Value{}, infuse_missing()};
      if (const auto* const real = std::get_if<double>(&cell)) value = {*real, infuse_real(*real)};
      if (const auto* const text = std::get_if<std::string>(&cell)) value = {*text, infuse_text(text->c_str())};
      if (const auto* const whole = std::get_if<std::int64_t>(&cell)) {
        value = {*whole, infuse_int(*whole)};
        if (field == naive::at) value = {at(infuse::Duration{*whole}), infuse_time(*whole)};
        if (field == naive::flag) value = {*whole != 0, infuse_bool(*whole != 0)};
      }
      fields.emplace_back(naive::field_names.at(field), value.first);
      c_fields.push_back({naive::field_names.at(field), value.second});
    }
    return {fields, c_fields};
  }

  void listen() {
    const auto note = [this](const auto& result) { lines_.push_back(spelt(result)); };
    checker_.deliver_to({.on_event = note, .on_refusal = note, .on_alarm = note, .on_verdict = note});
  }

  void compare(infuse_status status) {
    const bool has_refusal =
        std::ranges::any_of(lines_, [](const std::string& line) { return line.starts_with("refusal"); });
    REQUIRE(status == (has_refusal ? INFUSE_REFUSED : INFUSE_OK));
    REQUIRE(std::exchange(c_.lines, {}) == lines_);
    std::ranges::move(std::exchange(lines_, {}), std::back_inserter(all_lines_));

    std::int64_t due = 0;
    REQUIRE(infuse_next_due(c_.checker, &due) == INFUSE_OK);
    REQUIRE(due == in_microseconds(checker_.next_due()));
  }

  const naive::Scenario& scenario_;
  Recorder c_;
  infuse::Options options_;
  infuse::Checker checker_;
  Lines lines_;
  Lines all_lines_;
};

const std::string freezers = R"(
  const limit = -15
  record Reading per freezer { at: time, freezer: text, celsius: real from "celsius" or "data.t", battery: int? }
  record Freezer { name: text }
  context Freezers of Freezer managed
  check Reading.celsius { frozen: value <= limit }
  context Recent of Reading keep 1h
  constraint alike: forall a in Recent, b in Recent: a.celsius - b.celsius < 50
)";

infuse_status push_reading(infuse_checker* checker, infuse_value celsius) {
  const std::array<infuse_field, 3> fields{
      {{"at", infuse_time(0)}, {"freezer", infuse_text("north")}, {"celsius", celsius}}};
  return infuse_push(checker, "Reading", fields.data(), fields.size(), 7);
}

void check_failure(infuse_status status, infuse_status expected, const std::string& words) {
  CHECK_THAT(infuse_message(), says(words));
  CHECK(status == expected);
}

}  // namespace

TEST_CASE("the C interface gives the results of the C++ one") {
  std::map<std::string, std::size_t> seen;
  const std::uint64_t first = setting("INFUSE_SEED", 1);
  for (std::uint64_t seed = first; seed < first + setting("INFUSE_CASES", 800); ++seed) {
    CAPTURE(seed);
    naive::Scenario scenario = naive::generate(seed, seed % 2 == 0 ? naive::Style::series : naive::Style::aggregated);
    naive::add_alarms(scenario, seed);
    if (seed % 3 == 0) naive::add_resolution(scenario, seed);

    // In C, a limit of zero stands for the default.
    if (scenario.max_jump == 0) scenario.max_jump = 1;
    if (scenario.max_elements == 0U) scenario.max_elements = 1;

    Twins twins{scenario};
    for (std::uint64_t turn = seed; const naive::Action& action : scenario.history) {
      twins.act(action);
      if (++turn % 17 == 0) twins.swap_snapshots();
      if (turn % 23 == 0) twins.reload();
      if (turn % 29 == 0) twins.retire();
    }
    for (const std::string& line : twins.finish()) {
      ++seen[line.substr(0, line.find(' '))];
      if (line.find(" flag x 4") != std::string::npos) ++seen["failed value"];
    }
  }
  for (const char* const kind : {"event", "alarm", "verdict", "refusal", "failed value"}) CHECK(seen[kind] > 0);
}

TEST_CASE("a null is an error in every function of the C interface") {
  Recorder own{freezers};
  infuse_checker* const checker = own.checker;
  infuse_rules* rules = own.rules;
  infuse_checker* other = checker;
  infuse_bytes bytes;
  infuse_counts counts;
  std::int64_t time = 0;
  const infuse_field nameless{nullptr, infuse_int(1)};
  const std::vector<std::function<infuse_status()>> calls{
      [&] { return infuse_rules_load(nullptr, &rules); },
      [&] { return infuse_rules_load("x", nullptr); },
      [&] { return infuse_rules_parse(nullptr, &rules); },
      [&] { return infuse_rules_parse("", nullptr); },
      [&] { return infuse_rules_with_constants(nullptr, nullptr, 0, &rules); },
      [&] { return infuse_rules_with_constants(own.rules, nullptr, 1, &rules); },
      [&] { return infuse_rules_with_constants(own.rules, nullptr, 0, nullptr); },
      [&] { return infuse_checker_new(nullptr, nullptr, &other); },
      [&] { return infuse_checker_new(own.rules, nullptr, nullptr); },
      [&] { return infuse_push(nullptr, "Reading", nullptr, 0, 0); },
      [&] { return infuse_push(checker, nullptr, nullptr, 0, 0); },
      [&] { return infuse_push(checker, "Reading", nullptr, 1, 0); },
      [&] { return infuse_push(checker, "Reading", &nameless, 1, 0); },
      [&] { return push_reading(checker, {.type = INFUSE_TEXT, .size = 3}); },
      [&] { return infuse_add(nullptr, "Freezers", "a", nullptr, 0); },
      [&] { return infuse_add(checker, nullptr, "a", nullptr, 0); },
      [&] { return infuse_add(checker, "Freezers", nullptr, nullptr, 0); },
      [&] { return infuse_remove(nullptr, "Freezers", "a"); },
      [&] { return infuse_remove(checker, nullptr, "a"); },
      [&] { return infuse_remove(checker, "Freezers", nullptr); },
      [&] { return infuse_advance(nullptr, 0); },
      [&] { return infuse_next_due(nullptr, &time); },
      [&] { return infuse_next_due(checker, nullptr); },
      [&] { return infuse_settle(nullptr); },
      [&] { return infuse_retire(nullptr, "freezer", infuse_text("a")); },
      [&] { return infuse_retire(checker, nullptr, infuse_text("a")); },
      [&] { return infuse_open_alarms(nullptr, note_line, &own.lines); },
      [&] { return infuse_open_alarms(checker, nullptr, nullptr); },
      [&] { return infuse_count(nullptr, &counts); },
      [&] { return infuse_count(checker, nullptr); },
      [&] { return infuse_save(nullptr, nullptr, &bytes); },
      [&] { return infuse_save(checker, nullptr, nullptr); },
      [&] { return infuse_restore(nullptr, 9, nullptr, &other, nullptr); },
      [&] { return infuse_restore("", 0, nullptr, nullptr, nullptr); },
      [&] { return infuse_reload(nullptr, own.rules); },
      [&] { return infuse_reload(checker, nullptr); }};
  for (const auto& call : calls) {
    CAPTURE(&call - calls.data());
    check_failure(call(), INFUSE_MISUSE, "is null");
  }
  CHECK((rules == nullptr && other == nullptr && bytes.data == nullptr));

  infuse_rules_free(nullptr);
  infuse_bytes_free(nullptr);
  CHECK(infuse_checker_free(nullptr) == INFUSE_OK);
  CHECK(infuse_record_value(nullptr, "x").type == INFUSE_MISSING);
  CHECK(push_reading(checker, infuse_int(-20)) == INFUSE_OK);
}

TEST_CASE("each kind of failure in the C interface has its status and its message") {
  infuse_rules* rules = nullptr;
  infuse_checker* checker = nullptr;
  check_failure(infuse_rules_parse("record R { x: rael }", &rules), INFUSE_BAD_RULES, "<rules>:1:15");
  check_failure(infuse_rules_load("absent.rules", &rules), INFUSE_BAD_RULES, "absent.rules");
  check_failure(infuse_restore("no snapshot at all, this", 24, nullptr, &checker, nullptr), INFUSE_BAD_SNAPSHOT,
                "snapshot");

  Recorder own{freezers, {.max_violations = 1}};
  check_failure(push_reading(own.checker, {.type = 77}), INFUSE_MISUSE, "77");
  check_failure(infuse_push(own.checker, "Readng", nullptr, 0, 0), INFUSE_MISUSE, "did you mean 'Reading'");
  const infuse_options negative{.max_jump = -2};
  check_failure(infuse_checker_new(own.rules, &negative, &checker), INFUSE_MISUSE, "max_jump");

  // A program with no callback for refusals hears of them all the same.
  const infuse_field limit{"limit", infuse_int(0)};
  REQUIRE(infuse_rules_with_constants(own.rules, &limit, 1, &rules) == INFUSE_OK);
  REQUIRE(infuse_checker_new(rules, nullptr, &checker) == INFUSE_OK);
  infuse_rules_free(rules);
  check_failure(push_reading(checker, infuse_text("warm")), INFUSE_REFUSED, "celsius");
  CHECK(push_reading(checker, infuse_real(-1)) == INFUSE_OK);
  CHECK((infuse_open_alarms(checker, note_line, &own.lines) == INFUSE_OK && own.lines.empty()));
  infuse_checker_free(checker);

  CHECK(push_reading(own.checker, infuse_real(-20)) == INFUSE_OK);
  CHECK(push_reading(own.checker, infuse_real(-21)) == INFUSE_OK);
  check_failure(push_reading(own.checker, infuse_real(-99)), INFUSE_FAILED, "alike");
  check_failure(infuse_settle(own.checker), INFUSE_MISUSE, "failed");
}

TEST_CASE("a restored checker of the C interface can be freed of its saved limit") {
  Recorder own{freezers, {.max_elements = 1}};
  infuse_bytes snapshot;
  REQUIRE(infuse_save(own.checker, nullptr, &snapshot) == INFUSE_OK);
  for (const int limit : {0, INFUSE_NO_LIMIT}) {
    const infuse_options options{.max_elements = limit};
    infuse_checker_free(own.checker);
    REQUIRE(infuse_restore(snapshot.data, snapshot.size, &options, &own.checker, nullptr) == INFUSE_OK);
    CHECK(push_reading(own.checker, infuse_real(-20)) == INFUSE_OK);
    CHECK(push_reading(own.checker, infuse_real(-20)) == (limit == 0 ? INFUSE_REFUSED : INFUSE_OK));
  }
  infuse_bytes_free(&snapshot);
}

TEST_CASE("a long message of the C interface is cut between characters") {
  std::string name;
  for (int count = 0; count < 3000; ++count) name += "ä";
  infuse_rules* rules = nullptr;
  CHECK(infuse_rules_load(name.c_str(), &rules) == INFUSE_BAD_RULES);
  CHECK(infuse_message() == name.substr(0, 4094));
}

TEST_CASE("a callback cannot use or free its checker, and what it throws stays inside") {
  const Recorder source{freezers};
  infuse_checker* checker = nullptr;
  const auto misbehave = [](void* user, const infuse_alarm* alarm) {
    infuse_checker* const own = *static_cast<infuse_checker**>(user);
    if (!alarm->open) throw 1;
    check_failure(infuse_settle(own), INFUSE_MISUSE, "its own checker");
    check_failure(infuse_checker_free(own), INFUSE_MISUSE, "its own checker");
  };
  const infuse_options options{.user = &checker, .on_alarm = misbehave};
  REQUIRE(infuse_checker_new(source.rules, &options, &checker) == INFUSE_OK);
  CHECK(push_reading(checker, infuse_real(0)) == INFUSE_OK);
  check_failure(push_reading(checker, infuse_real(-20)), INFUSE_FAILED, "a callback has thrown");
  CHECK(infuse_checker_free(checker) == INFUSE_OK);
}

#ifdef INFUSE_HAS_READ
TEST_CASE("a JSON object gives the results of its fields") {
  Recorder typed{freezers};
  Recorder own{freezers};
  const auto push = [&own](std::string_view json) {
    return infuse_push_json(own.checker, "Reading", json.data(), json.size(), 7);
  };
  CHECK(push_reading(typed.checker, infuse_real(-3.5)) == INFUSE_OK);
  CHECK(push(R"({"at": "1970-01-01T00:00:00Z", "freezer": "north", "data": {"t": -3.5}})") == INFUSE_OK);
  CHECK(std::exchange(own.lines, {}) == typed.lines);

  REQUIRE(infuse_reload(own.checker, typed.rules) == INFUSE_OK);
  check_failure(push(R"({"at": 1, "freezer": "north", "celsius": -20, "battery": "low"})"), INFUSE_REFUSED, "battery");
  CHECK_THAT(own.lines.back(), says("verdict passed"));
  for (const std::string& json : {std::string{"[1]"}, std::string{}, std::string{"{\"at\": \xff"},
                                  std::string(5000, '['), std::string{R"({"at": 2, "freezer": "north"})"}}) {
    CHECK(push(json) == INFUSE_REFUSED);
    CHECK_THAT(own.lines.back(), says("refusal bad_field"));
  }
  check_failure(infuse_push_json(own.checker, "Readng", "{}", 2, 0), INFUSE_MISUSE, "did you mean");
  check_failure(infuse_push_json(own.checker, "Reading", nullptr, 2, 0), INFUSE_MISUSE, "is null");
  check_failure(infuse_push_json(own.checker, nullptr, "{}", 2, 0), INFUSE_MISUSE, "is null");
  check_failure(infuse_push_json(nullptr, "Reading", "{}", 2, 0), INFUSE_MISUSE, "is null");
}
#endif
