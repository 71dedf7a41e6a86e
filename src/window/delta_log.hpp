#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "plan/plan.hpp"
#include "window/delta.hpp"
#include "window/double_buffer.hpp"
#include "window/step_counts.hpp"

namespace infuse::window {

/// What the clock shows until something sets it. It is earlier than any time, which is how it must compare.
constexpr Time no_time = Time::min();
inline std::optional<Time> unless_unset(Time time) { return time == no_time ? std::nullopt : std::optional{time}; }

/// The shard for a fraction of 2^32.
inline std::uint32_t shard_at(std::uint64_t fraction, std::size_t shards) {
  return static_cast<std::uint32_t>(fraction * shards >> 32);
}

/// A run of steps. The operators are the shards and then the runtime trees, and each gets its own deltas alone.
struct Part {
  struct Inbox {
    std::size_t reader;
    std::span<const Delta> deltas;
  };

  std::vector<Inbox> inboxes;      ///< Those that are not empty, in any order.
  std::span<const Time> instants;  ///< By step.
  std::uint64_t earlier_steps = 0;
  std::span<const Delta> narrated;
  std::span<const Delta> traced;
  Time first_clock = no_time;  ///< What the clock was first set to.
  Time clock = no_time;        ///< At its end.
};

/// The timeline writes one part while the operators read the one before.
class Log {
 public:
  /// A word of an element that has some of a cohort's marks.
  struct Gate;

  Log(const plan::Plan& plan, std::size_t shards, std::size_t steps_per_part);

  [[nodiscard]] const Gate* gates_of(std::uint32_t cohort) const;

  /// Writes an element's leaving of a cohort, or only of its views, if it `is_present`, and takes those marks away.
  void strike(std::uint32_t cohort, base::Element* element, bool only_views, bool is_present);

  /// The deltas since the last time, for one of the resolved constraints' operators. They are in no Part.
  std::span<const Delta> take_resolved(std::size_t number) { return inboxes_[first_resolved_ + number].rewind(); }

  /// Writes a delta for each reader of each mark that the element has in a cohort.
  void write(const Gate* gate, const base::Element* element, bool enters);

  void trace(const base::Element* element) { file(inboxes_.end()[-2], {element, step_, pushed, true}); }

  void end_step(Time instant) {
    instants_.append(instant);
    counts_.end_step();
    ++step_;
  }

  /// A delta that every shard gets counts once, so that no part's end depends on the threads.
  [[nodiscard]] bool is_full() const { return std::max<std::size_t>(step_, deltas_ / 4) >= steps_per_part_; }
  [[nodiscard]] std::uint32_t steps_in_part() const { return step_; }
  [[nodiscard]] std::uint64_t all_steps() const { return earlier_steps_ + step_; }
  void count_from(std::uint64_t steps) { earlier_steps_ = steps; }
  [[nodiscard]] const StepCounts& counts() const { return counts_; }

  /// Gives what has been written, which stays as it is until the next time.
  const Part& seal(Time first_clock, Time clock);

 private:
  /// A mark, resolved so that writing takes no branch, whether it has one reader or none, and a key or none.
  struct Outlet {
    StepCounts::Recent* steps;
    Tape<Delta>* first_inbox;
    std::uint32_t inboxes = 0;  // to choose among by the key; 0 if it is always the first
    std::uint32_t key_offset = 1;
    std::uint32_t source = 0;
    bool is_read = false;
    std::span<const plan::Reader> others;
  };

  Outlet outlet_of(const plan::Mark& mark);
  void write_to(std::span<const plan::Reader> readers, const base::Element* element, bool enters);

  [[gnu::always_inline]] void file(Tape<Delta>& inbox, const Delta& delta, bool wanted = true) {
    inbox.append(delta, wanted, [this, &inbox] { concerned_.push_back(&inbox); });
  }

  std::size_t shards_;
  std::size_t first_resolved_;  // among the inboxes
  std::size_t steps_per_part_;
  std::uint32_t step_ = 0;
  std::size_t deltas_ = 0;
  std::uint64_t earlier_steps_ = 0;
  StepCounts counts_;
  std::vector<Tape<Delta>>
      inboxes_;  // by operator; then the narrator's, the trace's, and one for marks that none reads
  Tape<Time> instants_;
  std::vector<Tape<Delta>*> concerned_;
  std::vector<std::vector<Outlet>> outlets_;  // by record type and bit
  std::vector<std::vector<Gate>> gates_;      // by cohort
  Part sealed_;
};

struct Log::Gate {
  std::uint32_t offset;
  bool is_last;
  std::uint64_t mask;
  std::uint64_t views;    ///< A part of the mask.
  const Outlet* outlets;  ///< By bit of that word.
};

[[gnu::always_inline]] inline void Log::write(const Gate* gate, const base::Element* element, bool enters) {
  do {
    for (std::uint64_t bits = *element->words(gate->offset) & gate->mask; bits != 0; bits &= bits - 1) {
      const Outlet& outlet = gate->outlets[static_cast<unsigned>(std::countr_zero(bits))];
      const std::uint32_t shard = shard_at(*element->words(outlet.key_offset) >> 32, outlet.inboxes);
      file(outlet.first_inbox[shard], {element, step_, outlet.source, enters}, outlet.is_read);
      counts_.note(*outlet.steps);
      ++deltas_;
      if (!outlet.others.empty()) [[unlikely]]
        write_to(outlet.others, element, enters);
    }
  } while (!gate++->is_last);
}

}  // namespace infuse::window
