#pragma once

#include <array>
#include <mutex>
#include <string>
#include <vector>

#include <infuse/predicates.hpp>

#include "base/element.hpp"
#include "language/expr.hpp"

namespace infuse::plan {

/// The application's predicates, and what they threw for one constraint. Any thread may call them.
class Externs {
 public:
  struct Failure {
    std::uint32_t predicate;
    std::vector<const base::Element*> records;
    std::string message;
  };

  /// The definitions are in the order of Program::predicates, and must outlive this.
  explicit Externs(std::span<const detail::Predicate> definitions) : definitions_(definitions) {}

  /// Nothing if it threw.
  std::optional<bool> call(std::uint32_t predicate, std::span<const detail::Argument> arguments);

  [[nodiscard]] bool failed() const { return !failures_.empty(); }

  /// Each distinct failure since the last time, in an order that does not depend on threads.
  std::vector<Failure> take_failures();

 private:
  std::span<const detail::Predicate> definitions_;
  std::mutex mutex_;
  std::vector<Failure> failures_;
};

/// The paper's variable assignment α, and the rest of what a test needs.
struct Scope {
  Externs* externs = nullptr;
  std::array<const base::Element*, language::max_variables> bound{};
};

}  // namespace infuse::plan
