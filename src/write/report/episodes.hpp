// The episodes of a run's alarms, by key, as the report's page wants them. An episode lasts from an opening to a
// closing.
#pragma once

#include <map>

#include <infuse/alarm.hpp>

#include "write/report/plots.hpp"

namespace infuse::io {

/// Says where a record came from.
using PlaceOf = std::function<std::string(RecordView)>;

/// A string that is cut short after so many characters.
syntax::Json brief(std::string_view text, std::int64_t most = 300);

/// It counts every episode, and keeps the first ones of each key within bounded memory.
class Episodes {
 public:
  Episodes(const Rules& rules, PlaceOf place_of);

  void note(RecordView record) { plots_.note(record); }
  void open(const Alarm& alarm);
  void end(const Alarm& alarm, std::optional<Time> time, bool is_still_open);

  [[nodiscard]] std::size_t keys() const { return keys_.size(); }
  [[nodiscard]] syntax::Json alarms_json() const;

  /// The worst keys. Each gets its first episode before any gets a second, for as long as the page has room.
  [[nodiscard]] syntax::Json keys_json() const;

 private:
  struct Episode {
    syntax::Json json;
    std::shared_ptr<Plot> plot;
  };

  struct Counts {
    std::uint64_t episodes = 0;
    std::uint64_t violations = 0;
    std::uint64_t open = 0;
    Duration duration{0};

    void add_to(syntax::Json& object) const;
  };

  struct Key {
    Counts counts;
    std::vector<Episode> first_episodes;
  };

  /// It has the number of the alarm, the key for people, and the key spelt exactly.
  using KeyName = std::tuple<std::size_t, std::string, std::string>;
  using Keys = std::map<KeyName, Key>;

  Key* key_of(const Alarm& alarm, bool adds);
  [[nodiscard]] syntax::Json opening_json(const Alarm& alarm) const;

  Rules rules_;
  PlaceOf place_of_;
  Plots plots_;
  std::vector<Counts> by_alarm_;
  Keys keys_;
  std::size_t kept_episodes_ = 0;
  std::size_t kept_plots_ = 0;
};

}  // namespace infuse::io
