#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace infuse::window {

/// How many steps have changed each of some sets of contexts. A change only sets a bit, and bits are counted in bulk,
/// so that a constraint which shares all its work with others costs nothing here either.
class StepCounts {
  static constexpr std::size_t words = 31;

 public:
  /// The steps that have changed one context since the last count.
  struct Recent {
    std::array<std::uint64_t, words> steps{};
    bool any = false;
  };

  StepCounts(std::size_t contexts, std::span<const std::vector<std::uint32_t>> sets)
      : sets_(sets), recent_(contexts), earlier_(sets.size()) {}

  [[nodiscard]] Recent& recent(std::uint32_t context) { return recent_[context]; }

  void note(Recent& recent) const {
    recent.steps[word_] |= bit_;
    recent.any = true;
  }

  void end_step() {
    bit_ = std::rotl(bit_, 1);
    if (bit_ == 1 && ++word_ == words) [[unlikely]]
      settle();
  }

  [[nodiscard]] std::uint64_t of(std::size_t set) const {
    Recent all;
    for (const std::uint32_t context : sets_[set]) {
      if (!recent_[context].any) continue;
      all.any = true;
      for (std::size_t word = 0; word < words; ++word) all.steps[word] |= recent_[context].steps[word];
    }
    std::uint64_t count = earlier_[set];
    for (std::size_t word = 0; all.any && word < words; ++word)
      count += static_cast<std::uint64_t>(std::popcount(all.steps[word]));
    return count;
  }

 private:
  [[gnu::noinline]] void settle() {
    for (std::size_t set = 0; set < sets_.size(); ++set) earlier_[set] = of(set);
    for (Recent& recent : recent_) {
      if (recent.any) recent = {};
    }
    word_ = 0;
  }

  std::span<const std::vector<std::uint32_t>> sets_;
  std::vector<Recent> recent_;  // It is indexed by context.
  std::vector<std::uint64_t> earlier_;
  std::uint32_t word_ = 0;  // This is the word of the present step.
  std::uint64_t bit_ = 1;
};

}  // namespace infuse::window
