#include "serve/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "read/messages/topics.hpp"
#include "read/place.hpp"
#include "serve/digest.hpp"
#include "write/episodes_csv.hpp"
#include "write/json.hpp"

namespace infuse::serve {
namespace {

using syntax::Json;

/// A restored record has another tag, but this part of it stays.
std::uint64_t message_number(std::uint64_t tag) { return io::Place::of(tag).line; }

std::string_view name_of_flag(Flag flag) {
  if (flag == Flag::good) return "good";
  if (flag == Flag::suspect) return "suspect";
  if (flag == Flag::fail) return "fail";
  return flag == Flag::missing ? "missing" : "not_evaluated";
}

/// A type with no `per` goes by the fields of its first topic.
void read_key(RecordView record, std::vector<Value>& key) {
  const RecordInfo& type = record.info();
  key.clear();
  for (const std::string& field : type.per) key.push_back(record[field]);
  if (!key.empty() || type.topics.empty()) return;
  for (const std::string& level : type.topics.front()) {
    if (const std::string_view field = io::field_of_level(level); !field.empty()) key.push_back(record[field]);
  }
}

std::string clean_json(const Verdict& verdict) {
  Json object = Json::object();
  for (const FieldInfo& field : verdict.record.info().fields)
    object.add(field.name, io::json_of(verdict.clean_value(field.name)));
  return std::move(object).text();
}

std::string state_json(const adapt::Runner::Event& event, const adapt::Runner& runner) {
  const adapt::Runner::Event status = runner.status();
  Json settings = Json::object();
  for (const auto& [name, value] : status.settings)
    settings.add(name, std::visit([](const auto& own) { return io::json_of(own); }, value));
  return Json::object(
             {{"state", status.from}, {"key", event.key}, {"time", io::json_of(event.time)}, {"settings", settings}})
      .text();
}

}  // namespace

Results::Results(Outlets outlets, const Saved& saved, const std::vector<std::uint64_t>& delivered)
    : out_(outlets), delivered_(delivered), alerts_(saved.unsent_alerts) {
  for (const Publication& publication : saved.unsent) stage(publication);
  out_.publisher.publish(publications_);

  // Under another prefix, the alarms move.
  for (const SharedAlarm& earlier : saved.alarms) {
    const auto alarm = std::make_shared<OpenAlarm>(*earlier);
    alarm->topic.replace(0, saved.prefix.size(), out_.topics.prefix());
    if (alarm->topic != earlier->topic) stage({earlier->topic, "", true});
    open_[alarm->topic] = alarm;
    out_.board.set(alarm->topic, alarm);
    out_.publisher.keep_retained(alarm->topic, alarm->event);
    count_open(*alarm, 1);
  }
}

void Results::expect(const AlarmInfo& alarm) {
  out_.metrics.open_alarms.Add({{"alarm", alarm.name}, {"severity", alarm.severity}});
  out_.metrics.alarms_opened.Add({{"alarm", alarm.name}});
}

void Results::count_open(const OpenAlarm& alarm, int change) {
  out_.metrics.open_alarms.Add({{"alarm", alarm.name}, {"severity", alarm.severity}}).Increment(change);
}

bool Results::stage(std::string topic, std::string payload, std::uint64_t origin, bool is_retained) {
  const std::uint64_t digest = digest_of(payload, digest_of(topic, origin));
  return stage({std::move(topic), std::move(payload), is_retained, digest});
}

bool Results::stage(Publication publication) {
  if (std::ranges::binary_search(delivered_, publication.digest)) return false;
  publications_.push_back(std::move(publication));
  return true;
}

void Results::note(const AlarmEvent& event) {
  const std::string topic = out_.topics.alarm(event.alarm.info().name, event.alarm.key());
  if (event.opened()) {
    open(event, topic);
  } else {
    close(event, topic);
  }
}

void Results::open(const AlarmEvent& event, const std::string& topic) {
  const Alarm& alarm = event.alarm;
  const auto own = std::make_shared<const OpenAlarm>(
      OpenAlarm{topic, alarm.info().name, alarm.info().severity, io::key_text(alarm.key()), alarm.message(),
                alarm.violation().reason(), alarm.since(), to_json(event, {.details = true}),
                alert_of(alarm, out_.topics.prefix())});
  open_[topic] = own;
  board_changes_.emplace_back(topic, own);
  count_open(*own, 1);
  out_.metrics.alarms_opened.Add({{"alarm", own->name}}).Increment();
  if (!stage(topic, own->event, event.step, true)) out_.publisher.keep_retained(topic, own->event);
  alerts_.push_back(firing(*own));
  lines_.push_back(fmt::format("{} opened ({}): {}", alarm.name_with_key(), own->severity,
                               own->message.empty() ? own->reason : own->message));
}

void Results::close(const AlarmEvent& event, const std::string& topic) {
  const auto own = open_.extract(topic);
  if (!own) return;
  board_changes_.emplace_back(topic, nullptr);
  count_open(*own.mapped(), -1);

  // Those who are listening hear why it closed, and then an empty message ends what the broker retains.
  stage(topic, to_json(event), event.step);
  stage({topic, "", true});
  std::ranges::move(resolved(*own.mapped()), std::back_inserter(alerts_));
  lines_.push_back(fmt::format("{} closed ({})", event.alarm.name_with_key(), name_of(event.cause.value())));
}

void Results::note(const Verdict& verdict) {
  const Record& record = verdict.record;
  const std::string& type = record.info().name;
  if (verdict.kind != Verdict::Kind::withdrawn) {
    for (const FieldFlag& flag : verdict.flags()) {
      out_.metrics.flags
          .Add({{"record", type}, {"field", std::string{flag.field}}, {"flag", std::string{name_of_flag(flag.flag)}}})
          .Increment();
    }
  }
  if (verdict.passed_unchecked()) {
    note(Refusal{Refusal::Reason::too_late, std::nullopt, record.id(), record.tag(), "",
                 fmt::format("this {} came too late to be checked in full, so it is not published as clean", type)});
    return;
  }

  read_key(record, key_);
  if (verdict.passed()) {
    stage(out_.topics.clean(type, key_), clean_json(verdict), message_number(record.tag()));
    return;
  }
  out_.metrics.dropped_records.Add({{"constraint", verdict.cause ? verdict.cause->constraint() : ""}}).Increment();
  stage(out_.topics.dropped(type, key_), to_json(verdict, {.details = true}), message_number(record.tag()));
}

void Results::note(const Refusal& refusal) {
  const std::string reason{name_of(refusal.reason)};
  out_.metrics.refusals.Add({{"reason", reason}}).Increment();
  if (refusal.reason == Refusal::Reason::bad_message) {
    count_unfit(refusal);
  } else {
    const bool is_value = refusal.reason == Refusal::Reason::bad_value;
    out_.log.say_rarely(fmt::format("refused {} {}", reason, refusal.field),
                        fmt::format("{}: refused: {}{}", syntax::slice(refusal.id, 0, 200), refusal.message,
                                    is_value ? "; the rest of the record is checked" : ""));
  }
  const Json object = Json::object({{"event", "refused"},
                                    {"topic", refusal.id},
                                    {"reason", reason},
                                    {"field", refusal.field.empty() ? Json{} : Json{refusal.field}},
                                    {"message", refusal.message}});
  stage(out_.topics.refused(), object.text(), message_number(refusal.tag));
}

/// Anyone may publish on ever new topics, so only the first few get a line and a metric of their own.
void Results::count_unfit(const Refusal& refusal) {
  constexpr std::size_t most_topics = 200;
  std::string topic{syntax::slice(refusal.id, 0, 200)};
  if (unfit_topics_.size() < most_topics && unfit_topics_.insert(topic).second) {
    out_.log.say(fmt::format("refused: {} (more on this topic are only counted)", refusal.message));
  } else if (!unfit_topics_.contains(topic)) {
    out_.log.say_rarely("unfit", "refused: " + refusal.message);
    topic = "#";
  }
  out_.metrics.unfit_messages.Add({{"topic", topic}}).Increment();
}

void Results::note(const adapt::Runner::Event& event, const adapt::Driver& driver) {
  using Kind = adapt::Runner::Event::Kind;
  if (event.is_fault()) {
    out_.metrics.machine_faults.Increment();
    out_.log.say_rarely(fmt::format("machine {}", static_cast<int>(event.kind)),
                        "warning: " + (std::ostringstream{} << event).str());
  }
  if (event.kind != Kind::started && event.kind != Kind::fired) return;

  const adapt::Runner& runner = event.key ? driver.runner(*event.key) : driver.runner();
  key_.clear();
  if (event.key) key_.emplace_back(*event.key);
  Publication state{out_.topics.machine(runner.machine().name(), key_), state_json(event, runner), true};

  // A machine may pass through several states before it settles, and only the last is for acting on.
  if (!publications_.empty() && publications_.back().topic == state.topic) publications_.pop_back();
  stage(std::move(state));
}

void Results::end_machine(const adapt::Machine& machine, const std::string& key) {
  key_ = {key};
  stage({out_.topics.machine(machine.name(), key_), "", true});
}

void Results::note_status(bool is_online) {
  if (std::exchange(is_online_, is_online) == is_online) return;
  std::vector<Publication> status{{out_.topics.status(), is_online ? "online" : "offline", true}};
  out_.publisher.publish(status);
}

void Results::flush() {
  for (const auto& [topic, alarm] : std::exchange(board_changes_, {})) out_.board.set(topic, alarm);
  out_.publisher.publish(publications_);
  if (out_.alertmanager != nullptr) out_.alertmanager->send(alerts_);
  alerts_.clear();
  for (const std::string& line : std::exchange(lines_, {})) out_.log.say(line);
}

void Results::add_to(Saved& saved) const {
  saved.prefix = out_.topics.prefix();
  for (const auto& [topic, alarm] : open_) saved.alarms.push_back(alarm);
  saved.unsent = out_.publisher.unsent();
  saved.unsent.insert(saved.unsent.end(), publications_.begin(), publications_.end());
  if (out_.alertmanager == nullptr) return;
  saved.unsent_alerts = out_.alertmanager->unsent();
  saved.unsent_alerts.insert(saved.unsent_alerts.end(), alerts_.begin(), alerts_.end());
}

}  // namespace infuse::serve
