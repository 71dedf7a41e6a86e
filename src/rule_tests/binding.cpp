// Gives the words of a test their meanings under the rules.
#include <fmt/format.h>
#include <simdjson.h>

#include <array>
#include <map>
#include <sstream>

#include "read/error.hpp"
#include "read/fields/cells.hpp"
#include "read/messages/message_decoder.hpp"
#include "read/text.hpp"
#include "rule_tests/entries.hpp"
#include "rule_tests/tree.hpp"

namespace infuse::rule_tests {
namespace {

using tree::Token;

constexpr Time default_start = std::chrono::sys_days{std::chrono::year{2026} / 1 / 1};
constexpr std::size_t max_values = 1'000'000;

std::string too_many_values() { return fmt::format("this would pass the limit of {} values in a test", max_values); }

struct Fault {
  Token where;
  std::string message;
};

std::string name_in(Token token) {
  return std::string{token.starts_with('`') ? token.substr(1, token.size() - 2) : token};
}

std::string text_in(Token token) {
  simdjson::dom::parser json;
  std::string_view text;
  if (json.parse(token.data(), token.size()).get(text) != simdjson::SUCCESS)
    throw Fault{token, "this text has an escape that JSON does not"};
  return std::string{text};
}

/// Throws Fault unless the token is among the names.
std::string one_of(const std::vector<std::string_view>& names, Token token, std::string_view kind) {
  std::string name = name_in(token);
  if (std::ranges::count(names, name) == 0)
    throw Fault{token, fmt::format("the rules have no {} '{}'{}", kind, name, syntax::did_you_mean(name, names))};
  return name;
}

std::vector<std::string_view> names_of(const auto& items, const auto& is_wanted) {
  std::vector<std::string_view> names;
  for (const auto& item : items) {
    if (is_wanted(item)) names.push_back(item.name);
  }
  return names;
}

std::vector<std::string_view> names_of(const auto& items) {
  return names_of(items, [](const auto&) { return true; });
}

class Binder {
 public:
  Binder(const tree::Test& written, const std::string& file, const Rules& rules, syntax::Report& report)
      : written_(written), report_(report), test_{file, line_of(written.title), "", rules, default_start} {}

  Test bind() && {
    noting_faults([this] { test_.title = text_in(written_.title); });

    // These hold for the whole test, wherever they stand.
    for (const tree::Line& line : written_.lines) {
      if (line.word == "set") noting_faults([&] { set_constant(line.fields.front()); });
    }
    for (const tree::Line& line : written_.lines) {
      if (line.word == "replay") noting_faults([&] { replay(line); });
    }
    set_start();
    for (const tree::Line& line : written_.lines) {
      if (line.word == "at" || line.word == "every") noting_faults([&] { add_line(line); });
      if (line.word == "by") noting_faults([&] { add_expectations(line); });
    }
    if (!report_.failed()) noting_faults([this] { put_in_order(); });
    return std::move(test_);
  }

 private:
  [[nodiscard]] std::size_t offset_of(Token token) const {
    return static_cast<std::size_t>(token.data() - report_.text().data());
  }
  [[nodiscard]] std::size_t line_of(Token token) const { return report_.line_of(offset_of(token)); }

  void noting_faults(const std::function<void()>& work) {
    try {
      work();
    } catch (const Fault& fault) {
      report_.error(offset_of(fault.where), fault.message);
    }
  }

  static Duration duration(Token token) {
    const std::optional<Duration> length = token == "0" ? Duration::zero() : syntax::parse_duration(token);
    if (!length) throw Fault{token, fmt::format("expected a duration such as 5min, in {}", syntax::unit_names)};
    return *length;
  }

  /// A duration counts from the test's start.
  [[nodiscard]] Time moment(Token token) const {
    if (!token.starts_with('"')) return test_.start + duration(token);
    try {
      return io::TimeParser{FieldReading{}}.parse(text_in(token));
    } catch (const io::BadRecord&) {
      throw Fault{token, R"(expected a time such as "2026-04-03 12:00")"};
    }
  }

  /// The value is of whatever type it is written in.
  static NamedValue literal(std::string name, Token token) {
    if (token.starts_with('"')) return {std::move(name), text_in(token)};
    if (token == "missing") return {std::move(name), {}};
    if (token == "true" || token == "false") return {std::move(name), token == "true"};
    if (const std::optional<std::int64_t> whole = io::parse_all<std::int64_t>(token)) return {std::move(name), *whole};
    if (const std::optional<double> real = io::parse_all<double>(token)) return {std::move(name), *real};
    return {std::move(name), duration(token)};
  }

  [[nodiscard]] NamedValue value_for(const FieldInfo& field, Token token) const {
    if (field.type == Type::time && token != "missing") return {field.name, moment(token)};
    NamedValue given = literal(field.name, token);
    const std::optional<Type> type = given.value().type();
    if (!type && !field.optional)
      throw Fault{token, fmt::format("'{}' is not marked '?', so it cannot be missing", field.name)};
    if (type && type != field.type && (type != Type::integer || field.type != Type::real))
      throw Fault{token, fmt::format("'{}' is of the type {}", field.name, (std::ostringstream{} << field.type).str())};
    return given;
  }

  void set_constant(const tree::FieldValues& constant) {
    try {
      test_.rules = test_.rules.with_constants({literal(name_in(constant.name), constant.values.front())});
    } catch (const UsageError& error) {
      throw Fault{constant.name, error.what()};
    }
  }

  [[nodiscard]] std::vector<Time> times_of(const tree::Line& line) const {
    const Time first = line.time.empty() ? test_.start : moment(line.time);
    std::size_t longest_list = 1;
    for (const tree::FieldValues& field : line.fields) {
      longest_list = std::max(longest_list, field.values.size());
      if (line.word == "at" && (field.values.size() > 1 || !field.step.empty()))
        throw Fault{field.name, "only a line that starts with 'every' can have a list or a step"};
    }
    if (line.word == "at") return {first};

    const Duration interval = duration(line.interval);
    if (interval <= Duration::zero()) throw Fault{line.interval, "the interval must be longer than 0s"};
    if (line.last_time.empty() && longest_list == 1)
      throw Fault{line.word, "say where this run ends, with 'to' or with a list of values"};
    const std::int64_t count = line.last_time.empty() ? static_cast<std::int64_t>(longest_list)
                                                      : (moment(line.last_time) - first + interval) / interval;
    if (count < 1) throw Fault{line.last_time, "this run ends before it starts"};
    if (static_cast<std::size_t>(count) > (max_values - std::min(values_, max_values)) / (line.fields.size() + 1))
      throw Fault{line.word, too_many_values()};
    if (count > 1 && interval > std::chrono::years{10'000} / (count - 1))
      throw Fault{line.interval, "this run would last for more than 10,000 years"};

    std::vector<Time> times(static_cast<std::size_t>(count));
    for (std::int64_t number = 0; Time & time : times) time = first + number++ * interval;
    return times;
  }

  /// A list starts again when it runs out.
  [[nodiscard]] NamedValue value_in_run(const FieldInfo& field, const tree::FieldValues& given,
                                        std::size_t number) const {
    NamedValue base = value_for(field, given.values[number % given.values.size()]);
    if (given.step.empty() || base.value().missing()) return base;
    if (field.type != Type::real && field.type != Type::integer)
      throw Fault{given.step, "only a number can have a step"};
    const Value step = value_for(field, given.step).value();
    if (field.type == Type::real)
      return {field.name, base.value().get<double>() + static_cast<double>(number) * step.get<double>()};

    std::int64_t whole = 0;
    if (__builtin_mul_overflow(step.get<std::int64_t>(), number, &whole) ||
        __builtin_add_overflow(whole, base.value().get<std::int64_t>(), &whole))
      throw Fault{given.step, "this leaves the range of an int"};
    return {field.name, whole};
  }

  [[nodiscard]] Fields fields_of(const tree::Line& line, const RecordInfo& record, Time time,
                                 std::size_t number) const {
    Fields fields;
    const auto is_given = [&fields](const std::string& name) {
      return std::ranges::count(fields, name, &NamedValue::name) > 0;
    };
    for (const tree::FieldValues& given : line.fields) {
      const std::string name = one_of(names_of(record.fields), given.name, "field");
      if (is_given(name)) throw Fault{given.name, "this field is given twice"};
      fields.push_back(value_in_run(record.fields[record.places.at(name)], given, number));
    }
    for (std::size_t place = 0; place < record.fields.size(); ++place) {
      const FieldInfo& field = record.fields[place];
      if (is_given(field.name) || field.optional) continue;
      if (place != record.time_field()) throw Fault{line.target, fmt::format("this lacks the field '{}'", field.name)};
      fields.emplace_back(field.name, time);
    }
    return fields;
  }

  void replay(const tree::Line& line) {
    const std::filesystem::path path = std::filesystem::path{test_.file}.parent_path() / text_in(line.target);
    try {
      for (Action& action :
           actions_of_file(path, test_.rules, line_of(line.word), max_values - std::min(values_, max_values))) {
        values_ += action.fields.size() + 1;
        if (action.time >= last_action_.first) last_action_ = {action.time, line.word};
        test_.actions.push_back(std::move(action));
      }
    } catch (const ReadError& error) {
      throw Fault{line.target, error.what()};
    }
  }

  /// Unless the test says otherwise, it starts with the first record that it replays.
  void set_start() {
    Time first = Time::max();
    for (const Action& action : test_.actions) {
      if (action.time != Time::min()) first = std::min(first, action.time);
    }
    if (first != Time::max()) test_.start = first;
    for (const tree::Line& line : written_.lines) {
      if (line.word == "start") noting_faults([&] { test_.start = moment(line.time); });
    }
    for (Action& action : test_.actions) {
      if (action.time == Time::min()) action.time = test_.start;
    }
  }

  void add_line(const tree::Line& line) {
    const std::vector<Time> times = times_of(line);
    if (line.change == "message") {
      add_messages(line, times);
    } else {
      add_actions(line, times);
    }
    if (times.back() >= last_action_.first) last_action_ = {times.back(), line.word};
  }

  void add_messages(const tree::Line& line, std::span<const Time> times) {
    const std::string topic = text_in(line.target);
    const Token written = io::trimmed(line.payload);
    const std::string payload = written.starts_with('"') ? text_in(written) : std::string{written};
    io::MessageDecoder decoder{test_.rules, {}, [](const std::string&) {}};
    for (const Time time : times) {
      const std::span<io::Entry> entries = decoder.decode({topic, time, payload});
      if (entries.empty()) throw Fault{line.target, "the rules have no pattern for this topic"};
      for (const io::Entry& entry : entries) {
        values_ += entry.values.size() + 1;
        add_actions_of(entry, time, line_of(line.word), test_.actions);
      }
      if (values_ > max_values) throw Fault{line.word, too_many_values()};
    }
  }

  void add_actions(const tree::Line& line, std::span<const Time> times) {
    using enum Action::Kind;
    const Rules& rules = test_.rules;
    const Action::Kind kind = line.change.empty() ? push : line.change == "add" ? add : remove;
    const std::string target = kind == push ? one_of(names_of(rules.records(), std::mem_fn(&RecordInfo::fed)),
                                                     line.target, "record type to push called")
                                            : one_of(names_of(rules.contexts(), std::mem_fn(&ContextInfo::managed)),
                                                     line.target, "managed context");
    const RecordInfo& record = kind == push ? rules.record(target) : *rules.context(target).record;

    values_ += times.size() * (line.fields.size() + 1);
    for (std::size_t number = 0; number < times.size(); ++number) {
      test_.actions.push_back({kind, times[number], line_of(line.word), target, line.id.empty() ? "" : text_in(line.id),
                               kind == remove ? Fields{} : fields_of(line, record, times[number], number)});
    }
  }

  [[nodiscard]] std::string subject_of(const tree::Expectation& written, Expectation::Kind kind) const {
    using enum Expectation::Kind;
    const Rules& rules = test_.rules;
    if (written.subject.empty()) {
      if (kind == quiet || kind == dropped) return "";
      throw Fault{written.verb, fmt::format("say which {} this is about", kind == flagged ? "field"
                                                                          : kind == fired ? "constraint"
                                                                                          : "alarm")};
    }
    if (kind == open || kind == closed) return one_of(names_of(rules.alarms()), written.subject, "alarm");
    if (kind == fired) return one_of(names_of(rules.constraints()), written.subject, "constraint");
    if (kind == dropped) return one_of(names_of(rules.records()), written.subject, "record type");

    std::vector<std::string_view> names;
    if (kind == flagged) {
      for (const RecordInfo& record : rules.records())
        names.insert(names.end(), record.checked.begin(), record.checked.end());
      return one_of(names, written.subject, "check of a field");
    }
    names = names_of(rules.alarms());
    std::ranges::copy(names_of(rules.constraints()), std::back_inserter(names));
    return one_of(names, written.subject, "alarm or constraint");
  }

  /// A key of another length is never open, so `closed` would always hold for it.
  void require_whole_key(const tree::Expectation& written, const std::string& alarm) const {
    const std::size_t parts = std::ranges::find(test_.rules.alarms(), alarm, &AlarmInfo::name)->key_fields.size();
    if (written.key.size() != parts)
      throw Fault{written.key.front(), fmt::format("the key of '{}' has {}", alarm, syntax::counted(parts, "value"))};
  }

  void add_expectations(const tree::Line& line) {
    using enum Expectation::Kind;
    const std::map<Token, Expectation::Kind> kinds{{"open", open},   {"closed", closed},   {"quiet", quiet},
                                                   {"fired", fired}, {"flagged", flagged}, {"dropped", dropped}};
    std::vector<Expectation>& expectations = by_time_[line.time.empty() ? Time::max() : moment(line.time)];
    for (const tree::Expectation& written : line.expectations) {
      const Expectation::Kind kind = kinds.at(written.verb);
      const bool is_of_state = kind == open || kind == closed;
      if (!written.key.empty() && !is_of_state) throw Fault{written.key.front(), "only 'open' and 'closed' take a key"};
      if (!written.times.empty() && (is_of_state || kind == quiet))
        throw Fault{written.times.front(), "only 'fired', 'flagged' and 'dropped' take times"};

      Expectation& own = expectations.emplace_back(
          Expectation{kind, line_of(written.verb), line_text(written.verb), subject_of(written, kind)});
      if (!written.key.empty()) require_whole_key(written, own.subject);
      for (const Token part : written.key) own.key.push_back(literal("", part));
      for (const Token time : written.times) own.times.push_back(moment(time));
      std::ranges::sort(own.times);
    }
  }

  [[nodiscard]] std::string line_text(Token token) const {
    const std::string_view text = report_.text();
    const std::size_t start = text.find_last_of("\r\n", offset_of(token)) + 1;
    return std::string{io::trimmed(text.substr(start, text.find_first_of("\r\n", start) - start))};
  }

  void put_in_order() {
    if (by_time_.empty())
      throw Fault{written_.title, "this test expects nothing; add a line such as 'by 10min: quiet'"};
    if (last_action_.first > by_time_.rbegin()->first)
      throw Fault{last_action_.second, "this goes on after the last 'by', so nothing would be expected of it"};
    for (auto& [time, expectations] : by_time_)
      test_.checkpoints.push_back({time == Time::max() ? std::nullopt : std::optional{time}, std::move(expectations)});

    std::ranges::stable_sort(test_.actions, {}, &Action::time);
    std::size_t pushed = 0;
    for (std::size_t place = 0; place < test_.actions.size(); ++place) {
      Action& action = test_.actions[place];
      if (action.kind == Action::Kind::push) action.id = std::to_string(++pushed);
      if (action.id.empty()) action.id = fmt::format("#{}", place + 1);
    }
  }

  const tree::Test& written_;
  syntax::Report& report_;
  Test test_;
  std::map<Time, std::vector<Expectation>> by_time_;
  std::pair<Time, Token> last_action_{Time::min(), {}};
  std::size_t values_ = 0;
};

}  // namespace

std::vector<Test> load_tests(const std::string& path, const Rules& rules) {
  const std::string source = syntax::read_source(path);
  syntax::Report report{path, source};
  std::vector<Test> tests;
  for (const tree::Test& written : tree::parse(report)) tests.push_back(Binder{written, path, rules, report}.bind());
  if (tests.empty()) report.error(0, "it has no test");
  report.throw_if_failed();
  return tests;
}

}  // namespace infuse::rule_tests
