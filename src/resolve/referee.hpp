// Checks the resolved constraints after each step, while the timeline is still making the part, and picks the victims.
// Their events and the verdicts wait in a list of pending results until the other operators have checked that part too.
#pragma once

#include <set>

#include "ops/operator.hpp"
#include "resolve/custody.hpp"
#include "resolve/disputes.hpp"
#include "resolve/pending_results.hpp"
#include "state/state.hpp"

namespace infuse::resolve {

class Referee final : public Judge {
 public:
  /// The operators are in the order of the log's inboxes for them.
  Referee(const Rules& rules, std::span<const std::unique_ptr<ops::Operator>> operators, window::DeltaWriter& writer,
          bool notes_passes, std::size_t enough_events);

  Victims after_step() override;
  Victims settle_dispute(const base::Element& due) override;
  void note(Verdict::Kind kind, const base::Element& element) override;
  [[nodiscard]] std::size_t verdicts_in_part() const override { return open_.verdicts.size(); }

  /// The part should end.
  [[nodiscard]] bool is_full() const { return open_.events.size() >= enough_events_ || failed_; }

  /// That of the part which has been written. It stays as it is until the next time.
  PendingResults& seal();

  void add_to(state::State& state) const;
  void resume(const state::State& state);

 private:
  /// A standing violation that names a victim.
  struct Charge {
    std::size_t resolution;
    ops::LinkEvent raising;

    bool operator<(const Charge& other) const {
      return resolution != other.resolution ? resolution < other.resolution
                                            : ops::comes_before(raising.link, other.raising.link);
    }
  };

  void check_step();
  void file(std::span<const ops::LinkEvent> events);
  Victims victims_of(const Charge& charge);

  Rules rules_;
  const language::Program& program_;
  std::span<const std::unique_ptr<ops::Operator>> operators_;
  window::DeltaWriter& writer_;
  bool notes_passes_;
  std::size_t enough_events_;
  bool started_ = false;
  bool failed_ = false;
  std::set<Charge> charges_;
  Disputes disputes_;
  std::vector<const ops::LinkEvent*> disputed_;
  std::vector<const base::Element*> victims_;
  std::optional<Violation> cause_;  // of their drop
  PendingResults open_;
  PendingResults sealed_;
};

}  // namespace infuse::resolve
