#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "plan/layout.hpp"
#include "store/delta.hpp"
#include "store/tape.hpp"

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
  struct Inbox {
    std::size_t reader;
    std::span<const Delta> deltas;
  };

  std::vector<Inbox> inboxes;      ///< Those that are not empty, in any order.
  std::span<const Time> instants;  ///< By step.
  std::uint64_t earlier_steps = 0;
};

/// The timeline writes one part while the operators read the one before.
class Log {
 public:
  Log(std::size_t shards, std::size_t trees) : shards_(shards), inboxes_(shards + trees) {}

  [[gnu::always_inline]] void write(const plan::Reader& reader, const base::Element* element, bool enters) {
    using enum plan::Reader::Kind;
    ++deltas_;
    if (reader.kind > by_key) [[unlikely]]
      return write_otherwise(reader, element, enters);
    std::size_t shard = 0;
    if (shards_ > 1) {
      const bool keyed = reader.kind == by_key;
      const auto of_key = static_cast<std::uint32_t>(*element->words(keyed ? reader.where : 1) >> 32);
      shard = shard_at(keyed ? of_key : reader.where, shards_);
    }
    file(shard, {element, step_, reader.source, enters});
  }

  void end_step(Time instant) {
    instants_.append(instant);
    ++step_;
  }

  [[nodiscard]] std::size_t open_steps() const { return step_; }

  /// One that every shard gets counts once, so that no part's end depends on the threads.
  [[nodiscard]] std::size_t open_deltas() const { return deltas_; }

  [[nodiscard]] std::uint64_t all_steps() const { return earlier_steps_ + step_; }

  /// Gives what has been written, which stays as it is until the next time.
  const Part& seal() {
    sealed_.inboxes.clear();
    for (const std::size_t reader : concerned_) sealed_.inboxes.push_back({reader, inboxes_[reader].seal()});
    concerned_.clear();
    sealed_.instants = instants_.seal();
    sealed_.earlier_steps = std::exchange(earlier_steps_, all_steps());
    deltas_ = step_ = 0;
    return sealed_;
  }

 private:
  [[gnu::always_inline]] void file(std::size_t reader, const Delta& delta) {
    inboxes_[reader].append(delta, true, [this, reader] { concerned_.push_back(reader); });
  }

  [[gnu::noinline]] void write_otherwise(const plan::Reader& reader, const base::Element* element, bool enters) {
    const Delta delta{element, step_, reader.source, enters};
    if (reader.kind == plan::Reader::Kind::tree) return file(shards_ + reader.where, delta);
    for (std::size_t shard = 0; shard < shards_; ++shard) file(shard, delta);
  }

  std::size_t shards_;
  std::uint32_t step_ = 0;
  std::size_t deltas_ = 0;
  std::uint64_t earlier_steps_ = 0;
  std::vector<Tape<Delta>> inboxes_;
  Tape<Time> instants_;
  std::vector<std::size_t> concerned_;
  Part sealed_;
};

}  // namespace infuse::store
