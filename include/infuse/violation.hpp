#pragma once

#include <cstddef>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <infuse/record.hpp>

namespace infuse {

/// A variable of a constraint, and the record it stands for. The names last as long as the record.
struct Binding {
  std::string_view variable;
  std::string_view context;
  Record record;
};

/// The records that together break a constraint. It stays readable after they expire and after the checker is gone.
class INFUSE_API Violation {
 public:
  [[nodiscard]] const std::string& constraint() const { return info_->name; }
  [[nodiscard]] const std::string& message() const { return info_->message; }

  /// They are in the order of their quantifiers. There are none for a constraint that is false with no one to blame.
  [[nodiscard]] const std::vector<Binding>& bindings() const { return bindings_; }

  /// Nothing if this violation does not bind the variable.
  [[nodiscard]] std::optional<Record> find(std::string_view variable) const;

  /// Throws UsageError if this violation does not bind the variable.
  [[nodiscard]] const Record& operator[](std::string_view variable) const;

  /// For people: which tests failed, with their values, as in `abs(a.speed - b.speed) is 61, above 50`. An aggregate's
  /// value is that at the raising, and a clearing has none. It is empty for a constraint such as `forall v in C:
  /// false`.
  [[nodiscard]] std::string reason() const;

  /// A clearing equals its raising. Two records with one id are still two records.
  [[nodiscard]] bool operator==(const Violation& other) const;

 private:
  friend detail::Access;
  friend struct std::hash<Violation>;
  Violation(const Rules& rules, const ConstraintInfo& info, std::vector<Binding> bindings,
            std::shared_ptr<const void> readings)
      : rules_(rules), info_(&info), bindings_(std::move(bindings)), readings_(std::move(readings)) {}
  [[nodiscard]] std::size_t hash() const noexcept;

  Rules rules_;
  const ConstraintInfo* info_;
  std::vector<Binding> bindings_;
  std::shared_ptr<const void> readings_;
};

/// Prints `a = Fix 17 {...}`.
INFUSE_API std::ostream& operator<<(std::ostream& out, const Binding& binding);

/// Prints the constraint and its message, then each binding and the reason on a line of its own.
INFUSE_API std::ostream& operator<<(std::ostream& out, const Violation& violation);

}  // namespace infuse

template <>
struct std::hash<infuse::Violation> {
  std::size_t operator()(const infuse::Violation& violation) const noexcept { return violation.hash(); }
};
