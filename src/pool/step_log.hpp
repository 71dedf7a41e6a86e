#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "data/steps.hpp"

namespace infuse::pool {

/// What the clock shows until something sets it. It is earlier than any time, which is how it must compare.
constexpr Time no_time = Time::min();
inline std::optional<Time> unless_unset(Time time) { return time == no_time ? std::nullopt : std::optional{time}; }

/// The steps made since the engines last ran. Each change is filed for the engines that read its context, so that an
/// engine pays for its own changes alone. Nothing is written while they read.
class StepLog {
 public:
  explicit StepLog(std::size_t contexts) : readers_of_(contexts) {}

  /// Readers are numbered from 0 in the order added. Each is concerned by the first step, whatever that changes.
  void add_reader(const std::vector<std::uint32_t>& contexts) {
    const auto reader = static_cast<std::uint32_t>(inboxes_.size());
    inboxes_.push_back({.concerned = true});
    concerned_.push_back(reader);
    for (const std::uint32_t context : contexts) {
      std::vector<std::uint32_t>& readers = readers_of_[context];
      if (readers.empty() || readers.back() != reader) readers.push_back(reader);
    }
  }

  void write(const data::Element* element, std::uint32_t context, data::Slot slot, bool enters) {
    const auto step = static_cast<std::uint32_t>(instants_.size());
    filed_ += readers_of_[context].size();
    for (const std::uint32_t reader : readers_of_[context]) {
      Inbox& inbox = inboxes_[reader];
      if (!inbox.concerned) [[unlikely]] {
        inbox.concerned = true;
        concerned_.push_back(reader);
      }
      inbox.changes.emplace_back() = {element, step, context, slot, enters};  // in place: copying a temporary stalls
    }
  }

  void end_step(Time instant) { instants_.push_back(instant); }

  [[nodiscard]] std::size_t steps() const { return instants_.size(); }
  [[nodiscard]] std::uint64_t earlier_steps() const { return earlier_steps_; }
  [[nodiscard]] std::size_t filed() const { return filed_; }
  [[nodiscard]] std::optional<Time> instant(std::uint32_t step) const { return unless_unset(instants_[step]); }
  [[nodiscard]] std::span<const data::Change> changes_for(std::uint32_t reader) const {
    return inboxes_[reader].changes;
  }

  /// The readers that have something to read. The caller may put them in any order.
  [[nodiscard]] std::span<std::uint32_t> concerned() { return concerned_; }

  void clear() {
    for (const std::uint32_t reader : concerned_) {
      inboxes_[reader].changes.clear();
      inboxes_[reader].concerned = false;
    }
    concerned_.clear();
    earlier_steps_ += instants_.size();
    instants_.clear();
    filed_ = 0;
  }

 private:
  struct Inbox {
    std::vector<data::Change> changes;
    bool concerned = false;
  };

  std::vector<std::vector<std::uint32_t>> readers_of_;  // by context
  std::vector<Inbox> inboxes_;
  std::vector<std::uint32_t> concerned_;
  std::vector<Time> instants_;
  std::uint64_t earlier_steps_ = 0;
  std::size_t filed_ = 0;
};

}  // namespace infuse::pool
