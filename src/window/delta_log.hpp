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
struct LogPart {
  struct Inbox {
    std::size_t reader;
    std::span<const Delta> deltas;
  };

  std::vector<Inbox> inboxes;      ///< Those that are not empty, in any order.
  std::span<const Time> instants;  ///< By step.
  std::uint64_t earlier_steps = 0;
  std::span<const Delta> for_messages;
  std::span<const Delta> traced;
  Time first_clock = no_time;  ///< What the clock was first set to.
  Time clock = no_time;        ///< At its end.
};

/// The timeline writes one part while the operators read the one before.
class DeltaLog {
 public:
  /// A word of an element that has some of a window group's marks.
  struct MarkWord;

  DeltaLog(const plan::Plan& plan, std::size_t shards, std::size_t steps_per_part);

  [[nodiscard]] const MarkWord* mark_words_of(std::uint32_t window_group) const;

  /// Writes an element's leaving of a window group, or only of its views, if it `is_present`, and takes those marks
  /// away.
  void erase_marks(std::uint32_t window_group, base::Element* element, bool only_views, bool is_present);

  /// The deltas since the last time, for one of the resolved constraints' operators. They are in no LogPart.
  std::span<const Delta> take_resolved(std::size_t number) { return inboxes_[first_resolved_ + number].rewind(); }

  /// Writes a delta for each reader of each mark that the element has in a window group.
  void write(const MarkWord* word, const base::Element* element, bool enters);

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
  const LogPart& seal(Time first_clock, Time clock);

 private:
  /// A mark, resolved so that writing takes no branch, whether it has one reader or none, and a key or none.
  struct MarkRoute {
    StepCounts::Recent* steps;
    DoubleBuffer<Delta>* first_inbox;
    std::uint32_t inboxes = 0;  // to choose among by the key; 0 if it is always the first
    std::uint32_t key_offset = 1;
    std::uint32_t source = 0;
    bool is_read = false;
    std::span<const plan::Subscriber> others;
  };

  MarkRoute route_of(const plan::Mark& mark);
  void write_to(std::span<const plan::Subscriber> readers, const base::Element* element, bool enters);

  [[gnu::always_inline]] void file(DoubleBuffer<Delta>& inbox, const Delta& delta, bool wanted = true) {
    inbox.append(delta, wanted, [this, &inbox] { concerned_.push_back(&inbox); });
  }

  std::size_t shards_;
  std::size_t first_resolved_;  // among the inboxes
  std::size_t steps_per_part_;
  std::uint32_t step_ = 0;
  std::size_t deltas_ = 0;
  std::uint64_t earlier_steps_ = 0;
  StepCounts counts_;
  std::vector<DoubleBuffer<Delta>> inboxes_;  // by operator; then the reader for messages' aggregates's, the trace's,
                                              // and one for marks that none reads
  DoubleBuffer<Time> instants_;
  std::vector<DoubleBuffer<Delta>*> concerned_;
  std::vector<std::vector<MarkRoute>> routes_;     // by record type and bit
  std::vector<std::vector<MarkWord>> mark_words_;  // by window group
  LogPart sealed_;
};

struct DeltaLog::MarkWord {
  std::uint32_t offset;
  bool is_last;
  std::uint64_t mask;
  std::uint64_t views;      ///< A part of the mask.
  const MarkRoute* routes;  ///< By bit of that word.
};

[[gnu::always_inline]] inline void DeltaLog::write(const MarkWord* word, const base::Element* element, bool enters) {
  do {
    for (std::uint64_t bits = *element->words(word->offset) & word->mask; bits != 0; bits &= bits - 1) {
      const MarkRoute& route = word->routes[static_cast<unsigned>(std::countr_zero(bits))];
      const std::uint32_t shard = shard_at(*element->words(route.key_offset) >> 32, route.inboxes);
      file(route.first_inbox[shard], {element, step_, route.source, enters}, route.is_read);
      counts_.note(*route.steps);
      ++deltas_;
      if (!route.others.empty()) [[unlikely]]
        write_to(route.others, element, enters);
    }
  } while (!word++->is_last);
}

}  // namespace infuse::window
