// What `/metrics` shows. Any thread may change these.
#pragma once

#include <prometheus/counter.h>
#include <prometheus/family.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>

#include <string>

namespace infuse::serve {

class Metrics {
 public:
  using Counter = prometheus::Counter;
  using Gauge = prometheus::Gauge;
  using Counters = prometheus::Family<Counter>;
  using Gauges = prometheus::Family<Gauge>;

  /// This is Prometheus's text format.
  [[nodiscard]] std::string text() const;

 private:
  Counters& counters(const std::string& name, const std::string& help);
  Gauges& gauges(const std::string& name, const std::string& help);

  prometheus::Registry registry_;

 public:
  // What came in.
  Counter& messages = counters("messages_total", "Messages that were read.").Add({});
  Counter& redeliveries = counters("redeliveries_total", "Messages that the broker sent twice.").Add({});
  Counter& dropped_by_broker =
      counters("dropped_by_broker_total", "Messages that the broker seems to have dropped.").Add({});
  Counter& lost_sessions =
      counters("lost_sessions_total", "Connections for which the broker had kept nothing.").Add({});
  Counters& records = counters("records_total", "Records that messages gave, by type.");

  // What could not be checked.
  Counters& refusals = counters("refusals_total", "Messages, records and values that were refused, by reason.");
  Counters& unfit_messages =
      counters("unfit_messages_total", "Messages that were unreadable or fitted no type, by topic.");
  Counters& unchecked = counters("unchecked_total", "Records that came too late, and tests that lacked a value.");

  // What was found.
  Gauges& open_alarms = gauges("open_alarms", "Keys for which an alarm is open.");
  Counters& alarms_opened = counters("alarms_opened_total", "Openings of an alarm.");
  Counters& flags = counters("flags_total", "Checked values, by their flags.");
  Counters& dropped_records = counters("dropped_records_total", "Records that a constraint dropped or withdrew.");
  Counter& machine_faults = counters("machine_faults_total", "Faults of the running machines.").Add({});

  // How the server itself is doing.
  Gauge& lag = gauges("lag_seconds", "How long the message being checked had waited since it arrived.").Add({});
  Gauges& queues = gauges("queue_length", "What waits to be checked, published or sent to Alertmanager.");
  Counters& given_up = counters("given_up_total", "Results that could not be delivered, by their queue.");
  Gauges& connected = gauges("connected", "Whether a connection works.");
  Gauge& receiving = connected.Add({{"connection", "input"}});
  Gauge& publishing = connected.Add({{"connection", "output"}});
  Gauge& journal_writable = gauges("journal_writable", "Whether messages can be stored.").Add({});
  Gauge& last_turn = gauges("last_check_timestamp_seconds", "When the checker last looked for work.").Add({});
  Gauge& last_save = gauges("last_save_timestamp_seconds", "When the state was last saved.").Add({});
  Gauge& last_save_worked = gauges("last_save_successful", "Whether the last try to save worked.").Add({});
  Gauge& last_reload = gauges("last_reload_timestamp_seconds", "When the rules were last read with success.").Add({});
  Gauge& last_reload_worked = gauges("last_reload_successful", "Whether the last try to reload worked.").Add({});
};

}  // namespace infuse::serve
