#pragma once

#include "columns/rows.hpp"
#include "window/fed_contexts.hpp"

namespace infuse::columns {

/// Works out afterwards which rows have left which windows, so that no row pays for that as it leaves.
class Departures {
 public:
  /// `first_lookback` is the place of the first table of `previous` in a `WindowSet`.
  Departures(const plan::Plan& plan, Rows& rows, window::FedContexts& fed, window::ComputedFields& computed,
             std::size_t first_lookback);

  /// Takes each row out of the windows that it has left by this time. If it `notes`, a record that comes late can then
  /// tell what it has missed.
  void apply(std::int64_t clock, bool notes);

 private:
  struct Log {
    window::DepartureLog& log;
    const std::vector<std::uint32_t>& fields;
    const Rows::Key& key;
  };

  /// Windows that a row leaves together.
  struct Group {
    WindowSet windows;
    std::optional<std::int64_t> keep;
    const Rows::Key* key = nullptr;  // Only a `keep last` has one.
    std::size_t most_members = 0;
    bool is_lookback = false;
    std::vector<Log> logs = {};
  };

  struct Departure {
    RowNumber row = 0;
    std::int64_t time = long_ago;
  };

  /// What a scan from the newest row back has seen of one key.
  struct Seen {
    std::size_t members = 0;
    std::int64_t replacing_time = 0;
  };

  void expire(const Group& group, std::int64_t clock, bool notes);
  void keep_newest(const Group& group, std::int64_t clock);
  void keep_newest_and_list_others(const Group& group, std::int64_t clock);
  void note_in(const Log& log);

  Rows& rows_;
  const window::FedContexts& fed_;
  std::vector<Group> groups_;
  std::vector<std::size_t> members_by_key_;
  std::vector<Seen> seen_;
  std::vector<Departure> departures_;
  std::vector<Departure> latest_by_key_;
};

}  // namespace infuse::columns
