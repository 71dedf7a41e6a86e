// The log of what enters and leaves the contexts. It sorts the deltas by subscriber, so that each reads only its own.
//
// It is written in parts. The timeline writes one part while the operators read the one before.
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
#include "window/step_instants.hpp"

namespace infuse::window {

/// What the clock shows until something sets it. It is earlier than any time, which is how it must compare.
constexpr Time no_time = Time::min();
inline std::optional<Time> unless_unset(Time time) { return time == no_time ? std::nullopt : std::optional{time}; }

/// The earlier of two times that are due, of which either may be absent.
inline std::optional<Time> earlier(std::optional<Time> a, std::optional<Time> b) {
  return a && b ? std::min(a, b) : a ? a : b;
}

/// The shard for a fraction of 2^32.
inline std::uint32_t shard_at(std::uint64_t fraction, std::size_t shards) {
  return static_cast<std::uint32_t>(fraction * shards >> 32);
}

/// Some consecutive steps of the log.
struct LogPart {
  struct Inbox {
    std::size_t operator_number;  ///< The join's shards come first, and then the runtime trees.
    std::span<const Delta> deltas;
  };

  std::vector<Inbox> inboxes;  ///< Only the operators that have deltas are here, in any order.
  StepInstants instants;
  std::uint64_t earlier_steps = 0;
  std::span<const Delta> for_messages;
  std::span<const Delta> traced;
  Time first_clock = no_time;  ///< This is what the clock was first set to.
  Time clock = no_time;        ///< This is the clock at the end of the part.
};

class DeltaLog {
 public:
  /// One word of an element's marks, with the bits in it that belong to one window group.
  struct MarkWord;

  DeltaLog(const plan::Plan& plan, std::size_t shards, std::size_t steps_per_part);

  /// The first of a window group's words. The last one says that it is the last.
  [[nodiscard]] const MarkWord* mark_words_of(std::uint32_t window_group) const;

  /// Writes a delta for each subscriber of each mark that the element has in a window group.
  void write(const MarkWord* word, const base::Element* element, bool enters);

  /// Takes the element's marks of a window group away, and writes nothing.
  static void clear_marks(const MarkWord* word, base::Element* element);

  /// Takes away the element's marks of a window group, or only those of its views. If the element `is_present` there,
  /// it first writes that it leaves.
  void erase_marks(std::uint32_t window_group, base::Element* element, bool only_views, bool is_present);

  /// Tells the trace that a record was `pushed`, or has `looked_ahead`.
  void trace(const base::Element* element, std::uint32_t news) { append(traced_, {element, step_, news, true}); }

  void end_step(Time instant) {
    instants_.append(instant);
    counts_.end_step();
    ++step_;
  }

  /// The deltas since the last call, for one of the resolver's operators. They are in no LogPart.
  std::span<const Delta> take_resolved(std::size_t number) { return for_resolver_[number].rewind(); }

  /// A delta that every shard gets counts once, so that no part's end depends on the threads.
  [[nodiscard]] bool is_full() const { return std::max<std::size_t>(step_, deltas_ / 4) >= steps_per_part_; }
  [[nodiscard]] std::uint32_t steps_in_part() const { return step_; }
  [[nodiscard]] std::uint64_t all_steps() const { return earlier_steps_ + step_; }
  void count_from(std::uint64_t steps) { earlier_steps_ = steps; }
  [[nodiscard]] const StepCounts& counts() const { return counts_; }

  /// Ends the part and gives it. It stays as it is until the next call.
  const LogPart& seal(Time first_clock, Time clock);

 private:
  using Inbox = DoubleBuffer<Delta>;

  /// Where a mark's deltas go. It is laid out so that `write` takes no branch, whether the mark has one subscriber or
  /// none, and whether a key picks the shard or not.
  struct MarkRoute {
    StepCounts::Recent* steps;
    Inbox* first_inbox;
    std::uint32_t inboxes = 0;  // The key chooses among so many. It is 0 if the first always gets the delta.
    std::uint32_t key_offset = 1;
    std::uint32_t source = 0;
    bool is_read = false;
    std::span<const plan::Subscriber> others;
  };

  MarkRoute route_of(const plan::Mark& mark);
  Inbox& inbox_of(const plan::Subscriber& subscriber);
  void write_to(std::span<const plan::Subscriber> subscribers, const base::Element* element, bool enters);

  [[gnu::always_inline]] void append(Inbox& inbox, const Delta& delta, bool wanted = true) {
    inbox.append(delta, wanted, [this, &inbox] { opened_.push_back(&inbox); });
  }

  std::size_t shards_;
  std::size_t steps_per_part_;
  std::uint32_t step_ = 0;
  std::size_t deltas_ = 0;
  std::uint64_t earlier_steps_ = 0;
  StepCounts counts_;
  DoubleBuffer<Time> instants_;

  std::vector<Inbox> for_operators_;
  std::vector<Inbox> for_resolver_;
  Inbox for_messages_;
  Inbox traced_;
  Inbox unread_;                // A mark with no subscriber writes here, and its delta is not kept.
  std::vector<Inbox*> opened_;  // These have been written to in this part.

  std::vector<std::vector<MarkRoute>> routes_;     // They are indexed by record type and bit.
  std::vector<std::vector<MarkWord>> mark_words_;  // They are indexed by window group.
  LogPart sealed_;
};

struct DeltaLog::MarkWord {
  std::uint32_t offset;
  bool is_last;
  std::uint64_t mask;
  std::uint64_t views;      ///< These bits of the mask are the marks that a drop takes away.
  const MarkRoute* routes;  ///< There is one for each bit of the word.
};

[[gnu::always_inline]] inline void DeltaLog::write(const MarkWord* word, const base::Element* element, bool enters) {
  for (;; ++word) {
    for (std::uint64_t bits = *element->words(word->offset) & word->mask; bits != 0; bits &= bits - 1) {
      const MarkRoute& route = word->routes[static_cast<unsigned>(std::countr_zero(bits))];
      const std::uint32_t shard = shard_at(*element->words(route.key_offset) >> 32, route.inboxes);
      append(route.first_inbox[shard], {element, step_, route.source, enters}, route.is_read);
      counts_.note(*route.steps);
      ++deltas_;
      if (!route.others.empty()) [[unlikely]]
        write_to(route.others, element, enters);
    }
    if (word->is_last) return;
  }
}

inline void DeltaLog::clear_marks(const MarkWord* word, base::Element* element) {
  for (;; ++word) {
    *element->words(word->offset) &= ~word->mask;
    if (word->is_last) return;
  }
}

}  // namespace infuse::window
