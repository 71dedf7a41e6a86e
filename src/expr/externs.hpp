#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include <infuse/predicates.hpp>

#include "base/element.hpp"
#include "language/expr.hpp"

namespace infuse::expr {

/// The application's predicates, and what they threw. Any thread may call them.
class Externs {
 public:
  /// So many are kept for each constraint, in one call of the checker. Those of the earliest records are kept,
  /// whichever threw first.
  static constexpr std::size_t max_failures = 100;

  struct Failure {
    std::vector<std::uint64_t> arrivals;
    std::uint32_t predicate;
    std::string message;
    std::vector<base::SharedElement> records;

    bool operator<(const Failure& other) const {
      return std::tie(arrivals, predicate, message) < std::tie(other.arrivals, other.predicate, other.message);
    }
  };

  /// The key is the constraint's number, from 1. 0 has those of every `where`.
  using Failures = std::map<std::size_t, std::set<Failure>>;

  /// It stands for a constraint that repeats another's calls, whose failures are therefore not noted again.
  static constexpr std::size_t repeating_constraint = UINT32_MAX;

  /// The definitions are in the order of Program::predicates.
  Externs(std::vector<detail::Predicate> definitions, const std::function<void()>& interrupt)
      : definitions_(std::move(definitions)), interrupt_(interrupt) {}

  /// Nothing if it threw.
  std::optional<bool> call(const language::Expr& call, std::span<const Predicates::Argument> arguments);

  [[nodiscard]] bool failed() const { return !failures_.empty(); }
  Failures take_failures() { return std::exchange(failures_, {}); }
  [[nodiscard]] std::uint64_t throws() const { return throws_; }

 private:
  void note(const language::Expr& call, std::span<const Predicates::Argument> arguments, std::string message);

  std::vector<detail::Predicate> definitions_;
  const std::function<void()>& interrupt_;
  std::atomic<bool> cancelled_ = false;
  std::mutex mutex_;
  Failures failures_;
  std::uint64_t throws_ = 0;
};

/// The formula with each call of an extern predicate knowing its constraint, so that none is shared with another.
language::Expr with_calls_of(std::size_t constraint, language::Expr formula);

}  // namespace infuse::expr
