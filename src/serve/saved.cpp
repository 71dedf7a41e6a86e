#include "serve/saved.hpp"

#include <protozero/pbf_builder.hpp>
#include <protozero/pbf_message.hpp>

namespace infuse::serve {
namespace {

enum class InSaved : std::uint32_t {
  checked_through = 1,
  last_payloads,
  filter,
  prefix,
  alarm,
  unsent,
  unsent_alert,
  backlog_time
};
enum class InAlarm : std::uint32_t { topic = 1, name, severity, key, message, reason, since, event, alert };
enum class InPublication : std::uint32_t { topic = 1, payload, is_retained, digest };

void write_alarm(const OpenAlarm& alarm, protozero::pbf_builder<InAlarm>&& out) {
  out.add_string(InAlarm::topic, alarm.topic);
  out.add_string(InAlarm::name, alarm.name);
  out.add_string(InAlarm::severity, alarm.severity);
  out.add_string(InAlarm::key, alarm.key);
  out.add_string(InAlarm::message, alarm.message);
  out.add_string(InAlarm::reason, alarm.reason);
  if (alarm.since) out.add_sint64(InAlarm::since, alarm.since->time_since_epoch().count());
  out.add_string(InAlarm::event, alarm.event);
  out.add_string(InAlarm::alert, alarm.alert);
}

SharedAlarm read_alarm(protozero::pbf_message<InAlarm> in) {
  const auto alarm = std::make_shared<OpenAlarm>();
  while (in.next()) {
    switch (in.tag()) {
      case InAlarm::topic:
        alarm->topic = in.get_string();
        break;
      case InAlarm::name:
        alarm->name = in.get_string();
        break;
      case InAlarm::severity:
        alarm->severity = in.get_string();
        break;
      case InAlarm::key:
        alarm->key = in.get_string();
        break;
      case InAlarm::message:
        alarm->message = in.get_string();
        break;
      case InAlarm::reason:
        alarm->reason = in.get_string();
        break;
      case InAlarm::since:
        alarm->since = Time{Duration{in.get_sint64()}};
        break;
      case InAlarm::event:
        alarm->event = in.get_string();
        break;
      case InAlarm::alert:
        alarm->alert = in.get_string();
        break;
      default:
        in.skip();
    }
  }
  return alarm;
}

void write_publication(const Publication& publication, protozero::pbf_builder<InPublication>&& out) {
  out.add_string(InPublication::topic, publication.topic);
  out.add_string(InPublication::payload, publication.payload);
  out.add_uint32(InPublication::is_retained, publication.is_retained ? 1 : 0);
  out.add_fixed64(InPublication::digest, publication.digest);
}

Publication read_publication(protozero::pbf_message<InPublication> in) {
  Publication publication;
  while (in.next()) {
    switch (in.tag()) {
      case InPublication::topic:
        publication.topic = in.get_string();
        break;
      case InPublication::payload:
        publication.payload = in.get_string();
        break;
      case InPublication::is_retained:
        publication.is_retained = in.get_uint32() != 0;
        break;
      case InPublication::digest:
        publication.digest = in.get_fixed64();
        break;
      default:
        in.skip();
    }
  }
  return publication;
}

/// Each topic takes three numbers.
void read_last_payloads(protozero::pbf_message<InSaved>& in, Saved& saved) {
  const auto packed = in.get_packed_fixed64();
  const std::vector<std::uint64_t> numbers(packed.begin(), packed.end());
  for (std::size_t place = 0; place + 2 < numbers.size(); place += 3)
    saved.last_payloads[numbers[place]] = {numbers[place + 1], numbers[place + 2]};
}

}  // namespace

std::string encode(const Saved& saved) {
  std::string bytes;
  protozero::pbf_builder<InSaved> out{bytes};
  out.add_uint64(InSaved::checked_through, saved.checked_through);
  if (saved.backlog_time) out.add_sint64(InSaved::backlog_time, saved.backlog_time->time_since_epoch().count());
  std::vector<std::uint64_t> numbers;
  for (const auto& [topic, last] : saved.last_payloads) numbers.insert(numbers.end(), {topic, last.any, last.retained});
  out.add_packed_fixed64(InSaved::last_payloads, numbers.begin(), numbers.end());
  for (const std::string& filter : saved.filters) out.add_string(InSaved::filter, filter);
  out.add_string(InSaved::prefix, saved.prefix);
  for (const SharedAlarm& alarm : saved.alarms) write_alarm(*alarm, {out, InSaved::alarm});
  for (const Publication& publication : saved.unsent) write_publication(publication, {out, InSaved::unsent});
  for (const std::string& alert : saved.unsent_alerts) out.add_string(InSaved::unsent_alert, alert);
  return bytes;
}

Saved decode_saved(std::string_view bytes) {
  Saved saved;
  for (protozero::pbf_message<InSaved> in{bytes.data(), bytes.size()}; in.next();) {
    switch (in.tag()) {
      case InSaved::checked_through:
        saved.checked_through = in.get_uint64();
        break;
      case InSaved::backlog_time:
        saved.backlog_time = Time{Duration{in.get_sint64()}};
        break;
      case InSaved::last_payloads:
        read_last_payloads(in, saved);
        break;
      case InSaved::filter:
        saved.filters.insert(in.get_string());
        break;
      case InSaved::prefix:
        saved.prefix = in.get_string();
        break;
      case InSaved::alarm:
        saved.alarms.push_back(read_alarm(in.get_message()));
        break;
      case InSaved::unsent:
        saved.unsent.push_back(read_publication(in.get_message()));
        break;
      case InSaved::unsent_alert:
        saved.unsent_alerts.push_back(in.get_string());
        break;
      default:
        in.skip();
    }
  }
  return saved;
}

}  // namespace infuse::serve
