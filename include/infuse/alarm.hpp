#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include <infuse/violation.hpp>

namespace infuse {

namespace detail {
struct Episode;
}

/// One problem: an alarm of the rules, for one key, from when that began to fail. It stays readable after the checker
/// is gone.
class INFUSE_API Alarm {
 public:
  [[nodiscard]] const AlarmInfo& info() const;

  /// The values of its `per` terms. Their text lasts as long as this alarm.
  [[nodiscard]] std::span<const Value> key() const;

  /// It names the alarm for people, as in `hot ["attic"]`.
  [[nodiscard]] std::string name_with_key() const;

  /// When the key began to fail. Nothing if the clock was not yet set.
  [[nodiscard]] std::optional<Time> since() const;

  /// As it was filled in when the alarm opened, from `violation()`.
  [[nodiscard]] const std::string& message() const;
  [[nodiscard]] const Violation& violation() const;

  /// How many have been raised for the key since it began to fail.
  [[nodiscard]] std::uint64_t violations() const { return violations_; }

 private:
  friend detail::Access;
  Alarm(const std::shared_ptr<const detail::Episode>& episode, std::uint64_t violations)
      : episode_(episode), violations_(violations) {}

  std::shared_ptr<const detail::Episode> episode_;
  std::uint64_t violations_;
};

struct AlarmEvent {
  enum class Kind : std::uint8_t { closed, opened };

  /// Why an alarm closed.
  enum class Cause : std::uint8_t {
    recovered,  ///< The constraint holds again.
    expired,    ///< A record that broke the constraint left its window, so there is no news that all is well.
    reloaded,   ///< The rules changed, or the clock was set back.
    retired,    ///< Its device was retired.
  };

  Kind kind;
  std::uint64_t step;        ///< That which caused it, or the last before its wait ended.
  std::optional<Time> time;  ///< That step's instant, or the one at whose end its wait ended.
  Alarm alarm;
  std::optional<Cause> cause = std::nullopt;  ///< Only a closing has one.

  [[nodiscard]] bool opened() const { return kind == Kind::opened; }
};

/// `recovered`, `expired`, `reloaded` or `retired`.
INFUSE_API std::string_view name_of(AlarmEvent::Cause cause);

/// Prints `hot ["attic"] (warning): attic is at 31.5`, and then its violation's records and reason.
INFUSE_API std::ostream& operator<<(std::ostream& out, const Alarm& alarm);
INFUSE_API std::ostream& operator<<(std::ostream& out, const AlarmEvent& event);

}  // namespace infuse
