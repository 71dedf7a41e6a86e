// The episodes of a run's alarms, by alarm and key. An episode lasts from an opening to a closing.
#pragma once

#include <map>

#include <infuse/alarm.hpp>

#include "write/report/plots.hpp"

namespace infuse::io {

/// Says where a record came from.
using PlaceOf = std::function<std::string(RecordView)>;

struct EpisodeCounts {
  std::uint64_t episodes = 0;
  std::uint64_t violations = 0;
  std::uint64_t open = 0;
  std::uint64_t waiting = 0;  ///< These fail at the end, but have not opened, so they are not among the episodes.
  Duration duration{0};

  void add(const EpisodeCounts& other);
  void add_to(syntax::Json& object) const;
};

/// It counts every episode. Within bounded memory, it keeps the first and the latest ones of the worst keys.
class Episodes {
 public:
  enum class Ending : std::uint8_t { closed, still_open, still_waiting };

  struct Episode {
    syntax::Json json;
    std::vector<Plots::Spot> spots;
    Duration delay;
  };

  struct Key {
    std::size_t alarm = 0;
    std::string text;
    EpisodeCounts counts = {};
    std::vector<Episode> episodes = {};
    bool is_open = false;
  };

  /// The plots must outlive it.
  Episodes(const Rules& rules, Plots& plots, PlaceOf place_of);

  void open(const Alarm& alarm);
  void end(const Alarm& alarm, std::optional<Time> time, Ending ending);

  [[nodiscard]] const std::map<std::string, Key>& keys() const { return keys_; }
  [[nodiscard]] bool has_forgotten_keys() const { return has_forgotten_keys_; }
  [[nodiscard]] syntax::Json alarms_json() const;

  /// A severity is any name, so only the usual ones rank above or below a warning.
  [[nodiscard]] int severity_of(const Key& key) const { return severities_[key.alarm]; }

 private:
  [[nodiscard]] std::size_t number_of(const Alarm& alarm) const;
  [[nodiscard]] std::string_view group_of(const AlarmInfo& alarm) const;
  [[nodiscard]] Duration delay_of(const Alarm& alarm) const;
  [[nodiscard]] syntax::Json opening_json(const Alarm& alarm, Duration delay, std::span<const Plots::Spot> spots) const;
  void make_room();
  void shorten(Key& key);

  Rules rules_;
  Plots& plots_;
  PlaceOf place_of_;
  std::vector<int> severities_;
  std::vector<EpisodeCounts> by_alarm_;
  std::map<std::string, Key> keys_;  // They are by the alarm's name with its key.
  std::size_t kept_episodes_ = 0;
  std::size_t episodes_of_a_key_;
  std::size_t room_;
  bool has_forgotten_keys_ = false;
};

}  // namespace infuse::io
