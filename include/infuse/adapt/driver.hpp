// Where the two libraries meet, so link both `infuse::infuse` and `infuse::adapt`. It is all in this header, so that
// neither of them needs the other.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <sstream>
#include <utility>

#include <infuse/adapt/runner.hpp>
#include <infuse/job.hpp>

#include <infuse/checker.hpp>

#include <infuse/diagnostic.hpp>

namespace infuse::adapt {

/// Feeds a runner from a checker, in the order of the checker's results.
///
/// A sensor that is named like a record type reports with each such record that passes. Its variables are the fields of
/// their names, and a value that is missing or failed a check leaves its variable as it was. A sensor variable that is
/// named like an alarm is true while that alarm is open for any key.
class Driver {
 public:
  /// Becomes the checker's sink, and passes every result on to `sink`, so that no Outcome has alarms or verdicts.
  /// `on_event` is told all that the machine does, beginning with `runner.start()`. The driver must last for as long as
  /// the checker is called.
  ///
  /// Throws LoadError for each sensor variable that is neither a field of its type nor an alarm, and UsageError if the
  /// checker lacks `Options::all_verdicts`.
  ///
  /// From then on, a reload of the checker throws UsageError if the new rules could not feed the machine.
  Driver(Checker& checker, const Runner& runner, std::function<void(const Runner::Event&)> on_event, Sink sink = {})
      : runner_(runner), on_event_(std::move(on_event)), rules_(checker.rules()) {
    start(checker);
    checker.deliver_to(before(std::move(sink)));
  }

  /// The same for a job, whose results it takes.
  Driver(Job& job, const Runner& runner, std::function<void(const Runner::Event&)> on_event, Sink sink = {})
      : runner_(runner), on_event_(std::move(on_event)), rules_(job.checker().rules()) {
    start(job.checker());
    job.deliver_to(before(std::move(sink)));
  }

  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  /// Call it after each call of the checker, with `checker.clock()`. The alarms of one step are reported together, so
  /// the last of them wait for this, and so does a rule whose safe delay has passed.
  void advance(std::optional<Time> clock) {
    report_alarms();
    if (clock) tell(runner_.advance(*clock - Duration{1}));  // more records of the present instant may come
  }

  /// Goes on with another runner, such as one that was restored into an edited machine. If the rules change too,
  /// `reload_rules` must reload the checker. Both take effect together, or it throws and neither does.
  void replace_runner(const Runner& runner, const std::function<void()>& reload_rules = nullptr) {
    next_runner_.emplace(runner);
    try {
      if (reload_rules) reload_rules();
      if (next_runner_) adopt(rules_);
    } catch (...) {
      next_runner_.reset();
      throw;
    }
  }

  [[nodiscard]] const Runner& runner() const { return runner_; }

 private:
  /// One sensor.
  struct SensorBinding {
    std::string sensor;
    std::vector<std::string> fields{};
    std::vector<std::string> alarms{};
  };

  void start(const Checker& checker) {
    if (!checker.options().all_verdicts)
      throw UsageError("a Driver needs the records that pass, so set Options::all_verdicts");
    feeds_ = connect(runner_.machine(), rules_);
    tell(runner_.start());
    for (const Alarm& alarm : checker.alarms()) ++open_keys_[alarm.info().name];
    moment_ = Moment{0, checker.clock()};
    report_alarms();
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

  /// Goes on under these rules, and with the next runner if there is one.
  void adopt(const Rules& rules) {
    try {
      feeds_ = connect(next_runner_ ? next_runner_->machine() : runner_.machine(), rules);
    } catch (const LoadError& error) {
      throw UsageError(std::string{"cannot reload, since the machine would not fit the rules:\n"} + error.what());
    }
    rules_ = rules;
    if (!moment_) moment_ = Moment{0, std::nullopt};  // A variable may have become an alarm's.
    if (!next_runner_) return;
    runner_ = *next_runner_;
    next_runner_.reset();
    tell(runner_.start());
  }

  static std::vector<SensorBinding> connect(const Machine& machine, const Rules& rules) {
    std::vector<SensorBinding> feeds;
    std::vector<Diagnostic> faults;
    for (const auto& [initial, sensor, line, column] : machine.variables()) {
      if (sensor.empty()) continue;
      const auto found = std::ranges::find(rules.records(), sensor, &RecordInfo::name);
      const RecordInfo* record = found == rules.records().end() ? nullptr : &*found;
      if (feeds.empty() || feeds.back().sensor != sensor) feeds.push_back({sensor});
      const std::string fault = connect(initial, feeds.back(), record, rules);
      if (!fault.empty()) faults.push_back({machine.file(), line, column, "'" + initial.name + "' " + fault, {}});
    }
    if (!faults.empty()) throw LoadError{std::move(faults)};
    return feeds;
  }

  /// Returns what is wrong with the variable, if anything.
  static std::string connect(const VariableValue& variable, SensorBinding& feed, const RecordInfo* record,
                             const Rules& rules) {
    std::vector<std::string_view> names;
    std::optional<Type> type;
    if (record) {
      for (const auto* fields : {&record->fields, &record->computed}) {
        for (const FieldInfo& field : *fields) {
          if (names.emplace_back(field.name) == variable.name) type = field.type;
        }
      }
    }
    bool is_alarm = false;
    for (const AlarmInfo& alarm : rules.alarms()) is_alarm |= names.emplace_back(alarm.name) == variable.name;

    std::ostringstream fault;
    const auto [wanted, noun] = type_of(variable);
    if (is_alarm && type) {
      fault << "is both an alarm and a field of " << feed.sensor << "; rename one of them";
    } else if (is_alarm) {
      if (wanted != Type::boolean) fault << "is " << noun << " here, but an alarm is true or false";
      feed.alarms.push_back(variable.name);
    } else if (!type) {
      fault << "is neither an alarm nor a field of " << (record ? "" : "a record type named ") << feed.sensor
            << detail::did_you_mean(variable.name, names);
    } else if (!detail::converts(*type, wanted)) {
      fault << "is " << noun << " here, but its field in " << feed.sensor << " has the type " << *type;
    } else if (!record->fed) {
      fault << "can never change, since no context or constraint of the rules takes a " << feed.sensor;
    } else {
      feed.fields.push_back(variable.name);
    }
    return fault.str();
  }

  static std::pair<Type, std::string_view> type_of(const VariableValue& variable) {
    if (std::holds_alternative<bool>(variable.value)) return {Type::boolean, "true or false"};
    if (std::holds_alternative<double>(variable.value)) return {Type::real, "a number"};
    return {Type::text, "a choice"};
  }

  void take(const infuse::Verdict& verdict) {
    report_alarms();
    const auto feed = std::ranges::find(feeds_, verdict.record.info().name, &SensorBinding::sensor);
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
    report(*feed, verdict.time);
  }

  /// If one key closes as another opens, the variable must not flicker.
  void take(const AlarmEvent& event) {
    if (moment_ != Moment{event.step, event.time}) report_alarms();
    moment_ = Moment{event.step, event.time};
    open_keys_[event.alarm.info().name] += event.opened() ? 1 : -1;
  }

  void report_alarms() {
    if (!moment_) return;
    const std::optional<Time> time = std::exchange(moment_, std::nullopt)->second;
    const auto is_news = [this](const std::string& alarm) {
      return std::get<bool>(runner_.value(alarm)) != (open_keys_[alarm] > 0);
    };
    for (const SensorBinding& feed : feeds_) {
      values_.clear();
      if (std::ranges::any_of(feed.alarms, is_news)) report(feed, time);
    }
  }

  void report(const SensorBinding& feed, std::optional<Time> time) {
    for (const std::string& alarm : feed.alarms) values_.emplace_back(alarm, open_keys_[alarm] > 0);
    tell(runner_.report(feed.sensor, values_, time));
  }

  void tell(const std::vector<Runner::Event>& events) const {
    if (on_event_) std::ranges::for_each(events, std::cref(on_event_));
  }

  using Moment = std::pair<std::uint64_t, std::optional<Time>>;  // a step, and an instant

  Runner runner_;
  std::function<void(const Runner::Event&)> on_event_;
  Rules rules_;
  std::optional<Runner> next_runner_;
  std::vector<SensorBinding> feeds_;
  std::map<std::string, std::int64_t> open_keys_;  // by alarm
  std::optional<Moment> moment_;                   // of the alarms that are counted, and not yet reported
  std::vector<VariableValue> values_;              // of the report at hand
};

}  // namespace infuse::adapt
