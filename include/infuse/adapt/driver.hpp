// Where the two libraries meet, so link both `infuse::infuse` and `infuse::adapt`. It is all in this header, so that
// neither of them needs the other.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include <infuse/adapt/wiring.hpp>
#include <infuse/checker.hpp>
#include <infuse/job.hpp>

namespace infuse::adapt {

/// One runner, or one for each key.
struct Runners {
  Runners(const Runner& runner, std::string key_field = {}) : common(runner), per(std::move(key_field)) {}

  /// With `per`, it hears only what belongs to no key, and each new key starts as a copy of it.
  Runner common;

  /// If it is not empty, each value of this field has a machine of its own.
  std::string per;

  /// A key is a text, or another value as `to_string` spells it.
  std::map<std::string, Runner> by_key;
};

/// Feeds a runner from a checker, in the order of the checker's results.
///
/// A sensor that is named like a record type reports with each such record that passes. Its variables are the fields of
/// their names, and a value that is missing or failed a check leaves its variable as it was. A sensor variable that is
/// named like an alarm is true while that alarm is open for any key.
///
/// With `Runners::per`, a record goes to the machine of its key, and an alarm to that of the record that opened it. A
/// record type without that field goes to all the machines, and so does an alarm with no key.
class Driver {
 public:
  /// A key past this many gets no machine, and its reports are refused.
  static constexpr std::size_t max_keys = 100'000;

  /// Becomes the checker's sink, and passes every result on to `sink`, so that no Outcome has alarms or verdicts.
  /// `on_event` is told all that the machine does, beginning with `runner.start()`. The driver must last for as long as
  /// the checker is called.
  ///
  /// Throws LoadError for each sensor variable that is neither a field of its type nor an alarm, and UsageError if the
  /// checker lacks `Options::all_verdicts`.
  ///
  /// From then on, a reload of the checker throws UsageError if the new rules could not feed the machine.
  Driver(Checker& checker, const Runners& runners, std::function<void(const Runner::Event&)> on_event, Sink sink = {})
      : per_(runners.per), common_{runners.common}, on_event_(std::move(on_event)), rules_(checker.rules()) {
    start(checker, runners);
    checker.deliver_to(before(std::move(sink)));
  }

  /// The same for a job, whose results it takes.
  Driver(Job& job, const Runners& runners, std::function<void(const Runner::Event&)> on_event, Sink sink = {})
      : per_(runners.per), common_{runners.common}, on_event_(std::move(on_event)), rules_(job.checker().rules()) {
    start(job.checker(), runners);
    job.deliver_to(before(std::move(sink)));
  }

  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  /// Call it after each call of the checker, with `checker.clock()`. The alarms of one step are reported together, so
  /// the last of them wait for this, and so does a rule whose safe delay has passed.
  void advance(std::optional<Time> clock) {
    report_alarms();
    release_before(clock);
    if (clock) tell(common_, common_.runner.advance(*clock - Duration{1}));  // more records of this instant may come
  }

  /// When the first rule that is held back will fire, in any machine.
  [[nodiscard]] std::optional<Time> next_due() const {
    return holding_.empty() ? std::nullopt : std::optional{holding_.begin()->first};
  }

  /// Goes on with other runners, such as those that were restored into an edited machine. If the rules change too,
  /// `reload_rules` must reload the checker. Both take effect together, or it throws and neither does.
  void replace_runner(const Runners& runners, const std::function<void()>& reload_rules = nullptr) {
    if (runners.per != per_) throw UsageError("a Driver keeps to one field for its keys");
    next_runners_.emplace(runners);
    try {
      if (reload_rules) reload_rules();
      if (next_runners_) adopt(rules_);
    } catch (...) {
      next_runners_.reset();
      throw;
    }
  }

  /// Ends the machine of a key that has gone for good, and returns whether there was one. Call it once its alarms have
  /// closed, as after `Checker::retire`.
  bool retire(const std::string& key) {
    report_alarms();
    const auto unit = by_key_.find(key);
    if (unit == by_key_.end()) return false;
    if (unit->second.due) holding_.erase({*unit->second.due, key});
    by_key_.erase(unit);
    return true;
  }

  /// With `Runners::per`, this is the common one.
  [[nodiscard]] const Runner& runner() const { return common_.runner; }

  /// Throws std::out_of_range if the key has no machine.
  [[nodiscard]] const Runner& runner(const std::string& key) const { return by_key_.at(key).runner; }

  /// Those that have a machine, in order.
  [[nodiscard]] std::vector<std::string> keys() const {
    std::vector<std::string> all;
    all.reserve(by_key_.size());
    for (const auto& [key, unit] : by_key_) all.push_back(key);
    return all;
  }

  /// It spells a value as the key of a machine.
  static std::string key_of(Value value) {
    return value.type() == Type::text ? value.get<std::string>() : to_string(value);
  }

 private:
  using Key = std::optional<std::string>;                        // Nothing stands for the common machine.
  using Moment = std::pair<std::uint64_t, std::optional<Time>>;  // a step, and an instant

  struct Unit {
    Runner runner;
    Key key = std::nullopt;
    std::optional<Time> due = std::nullopt;  // It is as `holding_` has it.
  };

  void start(const Checker& checker, const Runners& runners) {
    if (!checker.options().all_verdicts)
      throw UsageError("a Driver needs the records that pass, so set Options::all_verdicts");
    feeds_ = connect(runners.common.machine(), rules_);
    start_runners(runners);
    for (const Alarm& alarm : checker.alarms()) count(alarm, true);
    moment_ = Moment{0, checker.clock()};
    report_alarms();
  }

  void start_runners(const Runners& runners) {
    holding_.clear();
    by_key_.clear();
    common_ = {runners.common};
    tell(common_, common_.runner.start());
    for (const auto& [key, runner] : runners.by_key)
      tell(by_key_.emplace(key, Unit{runner, key}).first->second, runner.start());
    alarmed_.insert(std::nullopt);
  }

  [[nodiscard]] std::vector<wiring::SensorBinding> connect(const Machine& machine, const Rules& rules) const {
    if (!per_.empty()) wiring::require_key_field(per_, rules);
    return wiring::connect(machine, rules);
  }

  /// The sink, with this driver in front of it.
  Sink before(Sink sink) {
    sink.on_verdict = [this, next = std::move(sink.on_verdict)](const infuse::Verdict& verdict) {
      if (verdict.passed() && !verdict.passed_unchecked()) take(verdict);
      if (next) next(verdict);
    };
    sink.on_alarm = [this, next = std::move(sink.on_alarm)](const AlarmEvent& event) {
      take(event);
      if (next) next(event);
    };
    sink.before_reload = [this, next = std::move(sink.before_reload)](const Rules& rules) {
      if (next) next(rules);
      adopt(rules);
    };
    return sink;
  }

  /// Goes on under these rules, and with the next runners if there are any.
  void adopt(const Rules& rules) {
    try {
      feeds_ = connect((next_runners_ ? next_runners_->common : common_.runner).machine(), rules);
    } catch (const LoadError& error) {
      throw UsageError(std::string{"cannot reload, since the machine would not fit the rules:\n"} + error.what());
    }
    rules_ = rules;

    // A variable may have become an alarm's.
    if (!moment_) moment_ = Moment{0, std::nullopt};
    alarmed_.insert(std::nullopt);
    if (next_runners_) start_runners(*std::exchange(next_runners_, std::nullopt));
  }

  [[nodiscard]] bool has_key_field(RecordView record) const { return record.info().places.contains(per_); }

  /// If an alarm binds the records of two rooms, it belongs to the room that is in its key.
  [[nodiscard]] Key owner_of(const Alarm& alarm) const {
    const std::vector<std::string>& fields = alarm.info().key_fields;
    if (per_.empty() || fields.empty()) return std::nullopt;
    if (const auto field = std::ranges::find(fields, per_); field != fields.end())
      return key_of(alarm.key()[static_cast<std::size_t>(field - fields.begin())]);
    for (const Binding& binding : alarm.violation().bindings()) {
      if (has_key_field(binding.record)) return key_of(binding.record[per_]);
    }
    return std::nullopt;
  }

  /// It is null if there are too many.
  Unit* unit_of(const std::string& key, std::optional<Time> time) {
    if (const auto known = by_key_.find(key); known != by_key_.end()) return &known->second;
    if (by_key_.size() >= max_keys) {
      const std::string message = "there are already " + std::to_string(max_keys) + " machines";
      if (on_event_) on_event_({Runner::Event::Kind::refused, time, {}, common_.runner.state(), {}, {}, message, key});
      return nullptr;
    }
    Unit& unit = by_key_.emplace(key, Unit{common_.runner, key}).first->second;
    Runner::Event started = unit.runner.status();
    started.time = std::max(started.time, time);
    tell(unit, {started});
    return &unit;
  }

  void for_each_unit(const Key& key, std::optional<Time> time, const std::function<void(Unit&)>& visit) {
    release_before(time);
    if (key) {
      if (Unit* const unit = unit_of(*key, time)) visit(*unit);
      return;
    }
    visit(common_);
    for (auto& [own_key, unit] : by_key_) visit(unit);
  }

  /// The machines take their turns in order of time.
  void release_before(std::optional<Time> time) {
    while (time && !holding_.empty() && holding_.begin()->first < *time) {
      const auto [due, key] = *holding_.begin();
      Unit& unit = key ? by_key_.at(*key) : common_;
      tell(unit, unit.runner.advance(due));
    }
  }

  void take(const infuse::Verdict& verdict) {
    report_alarms();
    const auto feed = std::ranges::find(feeds_, verdict.record.info().name, &wiring::SensorBinding::sensor);
    if (feed == feeds_.end()) return;
    values_.clear();
    for (const std::string& field : feed->fields) {
      const Value value = verdict.clean_value(field);
      if (value.missing()) continue;
      if (value.type() == Type::boolean) {
        values_.emplace_back(field, value.get<bool>());
      } else if (value.type() == Type::text) {
        values_.emplace_back(field, value.get<std::string_view>());
      } else {
        values_.emplace_back(field, value.get<double>());
      }
    }
    const Key key = has_key_field(verdict.record) ? Key{key_of(verdict.record[per_])} : std::nullopt;
    for_each_unit(key, verdict.time, [&](Unit& unit) { report(unit, *feed, verdict.time); });
  }

  /// If one key closes as another opens, the variable must not flicker.
  void take(const AlarmEvent& event) {
    if (moment_ != Moment{event.step, event.time}) report_alarms();
    moment_ = Moment{event.step, event.time};
    count(event.alarm, event.opened());
  }

  /// An alarm closes for the machine that it opened for, whatever a reload has done to its records.
  void count(const Alarm& alarm, bool opens) {
    const auto owner = owners_.try_emplace(alarm.name_with_key(), owner_of(alarm)).first;
    const auto open = open_counts_.try_emplace({alarm.info().name, owner->second}, 0).first;
    open->second += opens ? 1 : -1;
    alarmed_.insert(owner->second);
    if (open->second == 0) open_counts_.erase(open);
    if (!opens) owners_.erase(owner);
  }

  [[nodiscard]] bool is_open(const std::string& alarm, const Unit& unit) const {
    return open_counts_.contains({alarm, unit.key}) || open_counts_.contains({alarm, std::nullopt});
  }

  void report_alarms() {
    if (!moment_) return;
    const std::optional<Time> time = std::exchange(moment_, std::nullopt)->second;
    const auto report_news = [&](Unit& unit) {
      const auto is_news = [&](const std::string& alarm) {
        return std::get<bool>(unit.runner.value(alarm)) != is_open(alarm, unit);
      };
      for (const wiring::SensorBinding& feed : feeds_) {
        values_.clear();
        if (std::ranges::any_of(feed.alarms, is_news)) report(unit, feed, time);
      }
    };
    for (const Key& key : std::exchange(alarmed_, {})) {
      if (!key || by_key_.contains(*key) || has_alarm_to_hear(key)) for_each_unit(key, time, report_news);
    }
  }

  /// A key gets no machine from an alarm that the machine does not read.
  [[nodiscard]] bool has_alarm_to_hear(const Key& key) const {
    const auto is_open_for_key = [&](const std::string& alarm) { return open_counts_.contains({alarm, key}); };
    return std::ranges::any_of(
        feeds_, [&](const wiring::SensorBinding& feed) { return std::ranges::any_of(feed.alarms, is_open_for_key); });
  }

  void report(Unit& unit, const wiring::SensorBinding& feed, std::optional<Time> time) {
    for (const std::string& alarm : feed.alarms) values_.emplace_back(alarm, is_open(alarm, unit));
    const std::vector<Runner::Event> events = unit.runner.report(feed.sensor, values_, time);
    values_.erase(values_.end() - std::ssize(feed.alarms), values_.end());
    tell(unit, events);
  }

  /// With `per`, nobody acts on what the common machine does.
  void tell(Unit& unit, const std::vector<Runner::Event>& events) {
    if (unit.due) holding_.erase({*unit.due, unit.key});
    unit.due = unit.runner.next_due();
    if (unit.due) holding_.emplace(*unit.due, unit.key);
    if (!on_event_ || (!per_.empty() && !unit.key)) return;
    for (Runner::Event event : events) {
      event.key = unit.key;
      on_event_(event);
    }
  }

  std::string per_;
  Unit common_;
  std::map<std::string, Unit> by_key_;
  std::set<std::pair<Time, Key>> holding_;  // The machines that hold a rule back, by when that will fire.
  std::function<void(const Runner::Event&)> on_event_;
  Rules rules_;
  std::optional<Runners> next_runners_;
  std::vector<wiring::SensorBinding> feeds_;

  std::map<std::string, Key> owners_;                                // For each open alarm, by its name with its key.
  std::map<std::pair<std::string, Key>, std::int64_t> open_counts_;  // By an alarm's name and a machine.
  std::set<Key> alarmed_;              // The machines whose alarms are counted, and not yet reported.
  std::optional<Moment> moment_;       // of those alarms
  std::vector<VariableValue> values_;  // of the report at hand
};

}  // namespace infuse::adapt
