#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>

#include <infuse/flag.hpp>
#include <infuse/violation.hpp>

namespace infuse {

/// What has become of a record. Each that is pushed and accepted is once `passed` or `dropped`, and one that has passed
/// can later be `withdrawn`. A managed element is only ever `dropped`.
struct Verdict {
  enum class Kind : std::uint8_t { passed, dropped, withdrawn };

  Kind kind;
  std::uint64_t step;        ///< The last before it.
  std::optional<Time> time;  ///< The clock then.
  Record record;             ///< It has the caller's id and tag.

  /// Nothing if it passed, or if the application dropped it.
  std::optional<Violation> cause;

  /// With `Options::group_verdicts`, so many records came right after this one and get no verdict of their own. They
  /// passed with the same flags and no false test. Each one's id and tag are one more than those of the one before it.
  std::uint32_t followers = 0;

  [[nodiscard]] bool passed() const { return kind == Kind::passed; }

  /// Whether the record passed although a resolved constraint could not check it in full, because it came late. Do not
  /// treat such a record as clean.
  [[nodiscard]] INFUSE_API bool passed_unchecked() const;

  /// There is one for each of `record.info().checked`. An element of a managed context has none.
  [[nodiscard]] INFUSE_API std::vector<FieldFlag> flags() const;

  /// A field of the record, which is missing if its value failed a check. Throws UsageError for an unknown one.
  [[nodiscard]] INFUSE_API Value clean_value(std::string_view field) const;
};

/// `passed`, `dropped` or `withdrawn`.
constexpr std::string_view name_of(Verdict::Kind kind) {
  if (kind == Verdict::Kind::passed) return "passed";
  return kind == Verdict::Kind::dropped ? "dropped" : "withdrawn";
}

/// Prints `dropped by smooth: Reading 17 {...}`.
INFUSE_API std::ostream& operator<<(std::ostream& out, const Verdict& verdict);

}  // namespace infuse
