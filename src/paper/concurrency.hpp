// Concurrent points: Algorithm 2 of the paper.
//
// The paper forks at the topmost quantifiers that a task affects. So does this, where the work outweighs the fork; and
// since one new element is one branch, however large, a quantifier below forks again when it too has work enough.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>

#include "base/workers.hpp"

namespace infuse::paper {

/// Some branches that cost alike, in tests.
struct Load {
  std::size_t branches = 0;
  double tests_each = 0;

  [[nodiscard]] double tests() const { return static_cast<double>(branches) * tests_each; }
};

class ConcurrentPoints {
 public:
  /// With no workers, nothing forks.
  explicit ConcurrentPoints(base::Workers* workers) : workers_(workers && workers->concurrent() ? workers : nullptr) {}

  [[nodiscard]] bool enabled() const { return workers_ != nullptr; }

  [[nodiscard]] bool worth_forking(Load first, Load second = {}) const {
    return workers_ && first.branches + second.branches > 1 && (first.tests() + second.tests()) * test_ns_ >= fork_ns;
  }

  /// Runs `first_run(begin, end)` and `second_run(begin, end)` over the two loads, in pieces of similar cost.
  void fork(Load first, const auto& first_run, Load second, const auto& second_run) const {
    const double piece_tests = std::max(piece_ns / test_ns_, (first.tests() + second.tests()) / max_pieces);
    const auto pieces = [&](Load load) {
      return std::min(load.branches, static_cast<std::size_t>(load.tests() / piece_tests) + 1);
    };
    const std::size_t first_pieces = pieces(first), second_pieces = pieces(second);
    workers_->for_each(first_pieces + second_pieces, [&](std::size_t i) {
      if (i < first_pieces)
        return first_run(first.branches * i / first_pieces, first.branches * (i + 1) / first_pieces);
      i -= first_pieces;
      return second_run(second.branches * i / second_pieces, second.branches * (i + 1) / second_pieces);
    });
  }

  void fork(Load load, const auto& run) const { fork(load, run, {}, run); }

  /// What an extern predicate costs is only known by timing it. That moves the forks, and never a result.
  void observe(double tests, std::chrono::duration<double, std::nano> elapsed) {
    if (tests >= 1) test_ns_ += (elapsed.count() / tests - test_ns_) / 4;
  }

 private:
  static constexpr double fork_ns = 30'000;
  static constexpr double piece_ns = 4'000;
  static constexpr double max_pieces = 256;

  base::Workers* workers_;
  double test_ns_ = 8;
};

}  // namespace infuse::paper
