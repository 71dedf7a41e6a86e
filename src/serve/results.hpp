// Turns a job's results into publications, alerts and metrics. Nothing leaves before `flush`, so that an alarm is saved
// before anyone hears of it.
#pragma once

#include <infuse/adapt/driver.hpp>

#include "serve/alertmanager.hpp"
#include "serve/publisher.hpp"
#include "serve/saved.hpp"

namespace infuse::serve {

/// Only the job's thread uses it.
class Results {
 public:
  struct Outlets {
    const OutputTopics& topics;
    Publisher& publisher;
    Alertmanager* alertmanager;  ///< It may be null.
    Board& board;
    Metrics& metrics;
    Log& log;
  };

  /// It goes on from what was saved. `delivered` has the sorted digests of what earlier runs have published since.
  Results(Outlets outlets, const Saved& saved, const std::vector<std::uint64_t>& delivered);

  /// Gives each alarm its metrics, so that a query finds 0 and not nothing.
  void expect(const AlarmInfo& alarm);

  void note(const AlarmEvent& event);
  void note(const Verdict& verdict);
  void note(const Refusal& refusal);

  /// It is called once the driver has settled, and publishes the state that the machine has by then.
  void note(const adapt::Runner::Event& event, const adapt::Driver& driver);
  void end_machine(const adapt::Machine& machine, const std::string& key);

  void note_status(bool is_online);

  void flush();

  /// It adds the open alarms, and all that is not yet delivered.
  void add_to(Saved& saved) const;

 private:
  void open(const AlarmEvent& event, const std::string& topic);
  void close(const AlarmEvent& event, const std::string& topic);
  void count_open(const OpenAlarm& alarm, int change);
  void count_unfit(const Refusal& refusal);

  /// Two results with the same topic and payload differ in `origin`. It returns false if this one was delivered before.
  bool stage(std::string topic, std::string payload, std::uint64_t origin, bool is_retained = false);
  bool stage(Publication publication);

  Outlets out_;
  const std::vector<std::uint64_t>& delivered_;
  std::map<std::string, SharedAlarm> open_;  // They are by topic.
  std::set<std::string> unfit_topics_;
  bool is_online_ = false;
  std::vector<Value> key_;

  std::vector<Publication> publications_;
  std::vector<std::string> alerts_;
  std::vector<std::pair<std::string, SharedAlarm>> board_changes_;
  std::vector<std::string> lines_;
};

}  // namespace infuse::serve
