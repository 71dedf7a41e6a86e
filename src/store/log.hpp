#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "plan/layout.hpp"
#include "store/delta.hpp"

namespace infuse::store {

/// What the clock shows until something sets it. It is earlier than any time, which is how it must compare.
constexpr Time no_time = Time::min();
inline std::optional<Time> unless_unset(Time time) { return time == no_time ? std::nullopt : std::optional{time}; }

/// The shard for a fraction of 2^32.
inline std::uint32_t shard_at(std::uint32_t fraction, std::size_t shards) {
  return static_cast<std::uint32_t>(fraction * shards >> 32);
}

/// A run of steps. The operators are the shards and then the runtime trees, and each gets its own deltas alone.
struct Part {
  std::vector<std::vector<Delta>> inboxes;  ///< By operator.
  std::vector<std::uint32_t> concerned;     ///< The operators that have deltas, in any order.
  std::vector<Time> instants;               ///< By step.
  std::uint64_t earlier_steps = 0;
  std::size_t deltas = 0;  ///< One that every shard gets counts once, so that no part's end depends on the threads.
};

/// The timeline writes one part while the operators read the one before.
class Log {
 public:
  Log(std::size_t shards, std::size_t trees) : shards_(shards) {
    open_.inboxes.resize(shards + trees);
    sealed_.inboxes.resize(shards + trees);
  }

  void write(const plan::Reader& reader, const base::Element* element, bool enters) {
    using enum plan::Reader::Kind;
    const Delta delta{element, step_, reader.source, enters};
    ++open_.deltas;
    if (reader.kind <= by_key) [[likely]] {
      const bool keyed = reader.kind == by_key;
      const auto of_key = static_cast<std::uint32_t>(*element->words(keyed ? reader.where : 1) >> 32);
      return file(shard_at(keyed ? of_key : reader.where, shards_), delta);
    }
    if (reader.kind == tree) return file(shards_ + reader.where, delta);
    for (std::size_t shard = 0; shard < shards_; ++shard) file(shard, delta);
  }

  void end_step(Time instant) {
    open_.instants.push_back(instant);
    ++step_;
  }

  [[nodiscard]] std::size_t open_steps() const { return step_; }
  [[nodiscard]] std::size_t open_deltas() const { return open_.deltas; }
  [[nodiscard]] std::uint64_t all_steps() const { return open_.earlier_steps + step_; }

  /// Gives what has been written, which stays as it is until the next time.
  const Part& seal() {
    for (const std::uint32_t reader : sealed_.concerned) sealed_.inboxes[reader].clear();
    sealed_.concerned.clear();
    sealed_.instants.clear();
    sealed_.deltas = 0;
    sealed_.earlier_steps = all_steps();
    std::swap(open_, sealed_);
    step_ = 0;
    return sealed_;
  }

 private:
  void file(std::size_t reader, const Delta& delta) {
    std::vector<Delta>& inbox = open_.inboxes[reader];
    if (inbox.empty()) [[unlikely]]
      open_.concerned.push_back(static_cast<std::uint32_t>(reader));
    inbox.push_back(delta);
  }

  std::size_t shards_;
  std::uint32_t step_ = 0;
  Part open_;
  Part sealed_;
};

}  // namespace infuse::store
