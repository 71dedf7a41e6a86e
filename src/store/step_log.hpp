#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/steps.hpp"

namespace infuse::store {

/// What the clock shows until something sets it. It is earlier than any time, which is how it must compare.
constexpr Time no_time = Time::min();
inline std::optional<Time> unless_unset(Time time) { return time == no_time ? std::nullopt : std::optional{time}; }

/// A run of steps. Each change is filed for the engines that read its context, so that an engine pays for its own
/// changes alone.
struct Part {
  struct Inbox {
    std::vector<base::Change> changes;
    bool concerned = false;
  };

  std::vector<Inbox> inboxes;            ///< By reader.
  std::vector<std::uint32_t> concerned;  ///< The readers that have something to read, in any order.
  std::vector<Time> instants;            ///< By step.
  std::uint64_t earlier_steps = 0;
  std::size_t filed = 0;
};

/// The pool writes one part while the engines read the one before.
class StepLog {
 public:
  explicit StepLog(std::size_t contexts) : readers_of_(contexts) {}

  /// Readers are numbered from 0 in the order added. Each is concerned by the first step, whatever that changes.
  void add_reader(const std::vector<std::uint32_t>& contexts) {
    const auto reader = static_cast<std::uint32_t>(open_.inboxes.size());
    open_.inboxes.push_back({.concerned = true});
    open_.concerned.push_back(reader);
    sealed_.inboxes.emplace_back();
    for (const std::uint32_t context : contexts) {
      std::vector<std::uint32_t>& readers = readers_of_[context];
      if (readers.empty() || readers.back() != reader) readers.push_back(reader);
    }
  }

  void write(const base::Element* element, std::uint32_t context, base::Slot slot, bool enters) {
    const auto step = static_cast<std::uint32_t>(open_.instants.size());
    open_.filed += readers_of_[context].size();
    for (const std::uint32_t reader : readers_of_[context]) {
      Part::Inbox& inbox = open_.inboxes[reader];
      if (!inbox.concerned) [[unlikely]] {
        inbox.concerned = true;
        open_.concerned.push_back(reader);
      }
      base::prefetch_to_write(std::to_address(inbox.changes.end()), base::stream_lookahead / 4);
      inbox.changes.emplace_back() = {element, step, context, slot, enters};  // in place: copying a temporary stalls
    }
  }

  void end_step(Time instant) { open_.instants.push_back(instant); }

  [[nodiscard]] std::size_t open_steps() const { return open_.instants.size(); }
  [[nodiscard]] std::uint64_t all_steps() const { return open_.earlier_steps + open_steps(); }

  /// Gives what has been written, which stays as it is until the next time.
  Part& seal() {
    for (const std::uint32_t reader : sealed_.concerned) {
      sealed_.inboxes[reader].changes.clear();
      sealed_.inboxes[reader].concerned = false;
    }
    sealed_.concerned.clear();
    sealed_.instants.clear();
    sealed_.filed = 0;
    sealed_.earlier_steps = all_steps();
    std::swap(open_, sealed_);
    return sealed_;
  }

 private:
  std::vector<std::vector<std::uint32_t>> readers_of_;  // by context
  Part open_;
  alignas(base::cache_line) Part sealed_;
};

}  // namespace infuse::store
