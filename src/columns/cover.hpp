#pragma once

#include <queue>

#include "base/ring.hpp"
#include "columns/steps.hpp"
#include "columns/truths.hpp"

namespace infuse::columns {

/// The operator of a `plan::CoverPlan`. For each key it knows until when that is covered, and which owners it has. All
/// the owners of a key that is not covered are violations.
class Cover {
 public:
  /// These say which rows of a batch do what.
  struct Roles {
    const Truths& any;
    const Truths& members;  ///< They enter the owners' context, and so may push an owner out of it.
    const Truths& owners;
    const Truths& witnesses;
  };

  Cover(const plan::CoverPlan& plan, const language::Window& owners_window, Roles roles, Rows& rows, Findings& findings,
        StepNumbering& steps);

  void run();
  void pass_time(std::int64_t clock) {
    if (next_due_ <= clock) pass_due_instants(clock);
  }

  /// The next instant at which a test of `now` changes.
  [[nodiscard]] std::optional<Time> next_change();

  void add_standing(std::vector<Standing>& all) const;

 private:
  struct Owner {
    std::uint64_t arrival;
    std::int64_t end;
  };

  struct KeyState {
    std::int64_t covered_until = long_ago;
    bool is_failing = true;  // A key fails from when its cover has been seen to end.
    base::Ring<Owner> owners;
  };

  struct Due {
    std::int64_t instant;
    KeyId key;

    bool operator>(const Due& other) const { return instant > other.instant; }
  };

  void pass_due_instants(std::int64_t clock);
  void find_next_due();
  void end_cover(Due due);
  void expire_owners(Due due);
  void raise(Moment moment, KeyId key, Owner owner);
  void clear_all(Moment moment, const KeyState& state);

  const plan::CoverPlan& plan_;
  std::optional<Duration> owners_keep_;
  bool has_one_owner_;
  Roles roles_;
  const Rows& rows_;
  const Rows::Key& key_;
  Findings& findings_;
  StepNumbering& steps_;

  std::vector<KeyState> states_;
  base::Ring<Due> ends_of_cover_;  // An entry is stale if a later witness has come.
  std::priority_queue<Due, std::vector<Due>, std::greater<>> ends_of_violations_;
  std::int64_t next_due_ = INT64_MAX;  // Neither of those has an earlier entry.
};

}  // namespace infuse::columns
