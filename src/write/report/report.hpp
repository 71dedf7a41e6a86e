#pragma once

#include <map>

#include <infuse/summary.hpp>

#include "write/report/plots.hpp"

namespace infuse::io {

/// What the report says of the run as a whole.
struct RunFacts {
  std::string rules;
  Summary summary;
  Summary::Wording wording;
  bool interrupted = false;
  std::vector<std::string> refusals;  ///< Those that were shown.
};

/// Gathers a run's episodes within bounded memory, and shows them as one page of HTML.
class Report {
 public:
  Report(const Rules& rules, std::vector<std::string> files);

  /// Whether a file that starts like this is a report, of this release or an earlier one.
  static bool is_start_of_page(std::string_view start) {
    return start.starts_with("<!doctype html>") && start.find("<title>infuse report</title>") != std::string_view::npos;
  }

  void note(RecordView record);
  void note(const AlarmEvent& event);
  void note(const Verdict& verdict);
  [[nodiscard]] std::string page(const RunFacts& facts, std::span<const Alarm> open, std::optional<Time> clock);

 private:
  struct Episode {
    std::string opening;  // its JSON, but for what comes when it ends
    std::shared_ptr<Plot> plot;
    std::string ending;
  };

  struct Tally {
    std::uint64_t episodes = 0;
    std::uint64_t violations = 0;
    std::uint64_t open = 0;
    Duration duration{0};

    [[nodiscard]] std::string json() const;
  };

  struct Key {
    Tally tally;
    std::vector<Episode> episodes;  // its first ones
  };

  using KeyName = std::tuple<std::size_t, std::string, std::string>;  // its alarm, for people, and exactly
  using Keys = std::map<KeyName, Key>;

  Key* key_of(const Alarm& alarm, bool adds);
  void open(const Alarm& alarm);
  void end(const Alarm& alarm, std::optional<Time> time, bool still_open);
  [[nodiscard]] std::string opening_json(const Alarm& alarm) const;
  [[nodiscard]] std::string keys_json() const;
  [[nodiscard]] std::string alarms_json() const;

  Rules rules_;
  std::vector<std::string> files_;
  Plots plots_;
  std::vector<Tally> by_alarm_;
  Keys keys_;
  std::size_t kept_episodes_ = 0;
  std::size_t kept_plots_ = 0;
  std::optional<Time> first_time_;
  std::vector<std::string> first_drops_;
};

}  // namespace infuse::io
