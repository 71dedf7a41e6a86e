#pragma once

#include <chrono>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include <infuse/export.hpp>

namespace infuse {

using Duration = std::chrono::microseconds;
using Time = std::chrono::sys_time<Duration>;

/// The types of the rule language. A field is a `duration` only if it is computed.
enum class Type : std::uint8_t { real = 1, text, integer, boolean, time, duration };

/// A programming mistake, such as an unknown name. The call that throws it has changed nothing.
class INFUSE_API UsageError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

class Value;

namespace detail {

struct Access;

template <typename T>
inline constexpr bool is_optional = false;
template <typename T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <typename T>
inline constexpr bool is_time = false;
template <typename Unit>
inline constexpr bool is_time<std::chrono::sys_time<Unit>> = true;

template <typename T>
inline constexpr bool is_duration = false;
template <typename Count, typename Period>
inline constexpr bool is_duration<std::chrono::duration<Count, Period>> = true;

template <typename T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T> || is_time<T> || is_duration<T> ||
                (std::convertible_to<const T&, std::string_view> && !std::is_null_pointer_v<T>);

template <typename T>
concept Storable = Plain<T> || (is_optional<T> && Plain<typename T::value_type>);

/// The rule language's type for a C++ type.
template <Storable T>
constexpr Type type_of() {
  if constexpr (is_optional<T>) {
    return type_of<typename T::value_type>();
  } else if constexpr (std::same_as<T, bool>) {
    return Type::boolean;
  } else if constexpr (std::integral<T> || std::is_enum_v<T>) {
    return Type::integer;
  } else if constexpr (std::floating_point<T>) {
    return Type::real;
  } else {
    return is_time<T> ? Type::time : is_duration<T> ? Type::duration : Type::text;
  }
}

constexpr bool converts(Type from, Type to) { return from == to || (from == Type::integer && to == Type::real); }

[[noreturn]] INFUSE_API void cannot_read(const Value& value, Type wanted);

}  // namespace detail

/// One value of a field, or a missing one. Like `std::string_view`, it does not own its text.
class Value {
 public:
  constexpr Value() = default;
  constexpr Value(std::nullopt_t) {}

  /// From `bool`, an integer or enumeration, a floating-point number, any kind of string, a `system_clock` time or a
  /// duration (rounded down to microseconds), or a `std::optional` of one of those.
  template <detail::Storable T>
  Value(const T& value) : kind_(static_cast<std::uint8_t>(detail::type_of<T>())) {
    if constexpr (detail::is_optional<T>) {
      *this = value ? Value{*value} : Value{};
    } else if constexpr (std::is_enum_v<T>) {
      *this = Value{static_cast<std::underlying_type_t<T>>(value) + 0};
    } else if constexpr (std::floating_point<T>) {
      real_ = static_cast<double>(value);
    } else if constexpr (std::integral<T>) {
      whole_ = static_cast<std::int64_t>(value);
      if (std::is_unsigned_v<T> && whole_ < 0) *this = Value{static_cast<double>(value)};
    } else if constexpr (detail::is_time<T>) {
      whole_ = microseconds(value.time_since_epoch());
    } else if constexpr (detail::is_duration<T>) {
      whole_ = microseconds(value);
    } else if constexpr (std::is_pointer_v<T>) {
      *this = value ? Value{std::string_view{value}} : Value{};
    } else if constexpr (std::is_array_v<T>) {
      const std::string_view whole_array{value, std::extent_v<T>};  // a full one has no terminator
      *this = Value{whole_array.substr(0, whole_array.find('\0'))};
    } else {
      const std::string_view text{value};
      text_ = text.data();
      kind_ |= std::uint64_t{text.size()} << size_shift;
    }
  }

  [[nodiscard]] bool missing() const { return kind_ == 0; }

  /// Nothing for a missing value.
  [[nodiscard]] std::optional<Type> type() const { return missing() ? std::nullopt : std::optional{kind()}; }

  /// The value as any type that the constructor takes; an int also reads as a real. Throws UsageError if it has another
  /// type or does not fit, or if it is missing and `T` is no `std::optional`.
  template <detail::Storable T>
  [[nodiscard]] T get() const {
    constexpr Type wanted = detail::type_of<T>();
    if constexpr (detail::is_optional<T>) {
      return missing() ? T{} : T{get<typename T::value_type>()};
    } else {
      if (!detail::converts(kind(), wanted)) detail::cannot_read(*this, wanted);
      if constexpr (wanted == Type::text) {
        return T{std::string_view{text_, static_cast<std::size_t>(kind_ >> size_shift)}};
      } else if constexpr (wanted == Type::real) {
        if (kind() != Type::real) return static_cast<T>(whole_);
        if (std::isfinite(real_) && std::abs(real_) > std::numeric_limits<T>::max()) detail::cannot_read(*this, wanted);
        return static_cast<T>(real_);
      } else if constexpr (wanted == Type::time) {
        return T{span_as<typename T::duration>()};
      } else if constexpr (wanted == Type::duration) {
        return span_as<T>();
      } else {
        const auto narrowed = static_cast<T>(whole_);
        const bool fits = static_cast<std::int64_t>(narrowed) == whole_ && (whole_ >= 0 || !std::is_unsigned_v<T>);
        if (!fits) detail::cannot_read(*this, wanted);
        return narrowed;
      }
    }
  }

 private:
  friend detail::Access;
  static constexpr int size_shift = 8;

  /// Saturates, so that `sys_days::max()` stays far in the future.
  template <typename Count, typename Period>
  static std::int64_t microseconds(std::chrono::duration<Count, Period> span) {
    if constexpr (std::same_as<decltype(span), Duration>) return span.count();
    constexpr double limit = 9.2e18;
    const double rough = std::chrono::duration<double, std::micro>{span}.count();
    if (rough > -limit && rough < limit) return std::chrono::floor<Duration>(span).count();
    return rough > 0 ? std::numeric_limits<std::int64_t>::max() : std::numeric_limits<std::int64_t>::min();
  }

  /// It rounds down. It divides before it multiplies, so that only the result can overflow.
  template <typename Span>
  [[nodiscard]] Span span_as() const {
    using Count = typename Span::rep;
    if constexpr (std::floating_point<Count>) {
      return std::chrono::duration_cast<Span>(Duration{whole_});
    } else {
      using Scale = std::ratio_divide<std::micro, typename Span::period>;
      static_assert(Scale::num <= std::numeric_limits<std::int64_t>::max() / Scale::den);
      const bool is_below = whole_ % Scale::den < 0;
      const std::int64_t quotient = whole_ / Scale::den - (is_below ? 1 : 0);
      const std::int64_t remainder = whole_ % Scale::den + (is_below ? Scale::den : 0);
      Count count{};
      if (__builtin_mul_overflow(quotient, Scale::num, &count) ||
          __builtin_add_overflow(count, remainder * Scale::num / Scale::den, &count))
        detail::cannot_read(*this, kind());
      return Span{count};
    }
  }

  [[nodiscard]] Type kind() const { return static_cast<Type>(kind_); }

  union {
    std::int64_t whole_ = 0;
    double real_;
    const char* text_;
  };
  std::uint64_t kind_ = 0;  // a Type in the low byte and a text's size above it, so that a Value fits two registers
};

/// A field's name and value, as in `{"lon", 114.1}`. It owns both.
class NamedValue {
 public:
  NamedValue(std::string name, Value value) : name_(std::move(name)), value_(value) {
    if (value.type() == Type::text) text_ = value.get<std::string_view>();
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Value value() const { return value_.type() == Type::text ? Value{text_} : value_; }

 private:
  std::string name_;
  Value value_;
  std::string text_;
};

/// The caller's marks on a record: an id (text or an integer), and a number of its own, such as a line in a file.
/// It is for passing as an argument, and does not own its text.
struct Label {
  Label() = default;
  template <typename Id>
    requires std::convertible_to<const Id&, Value>
  Label(const Id& own_id, std::uint64_t own_tag = 0) : id(own_id), tag(own_tag) {}

  Value id;
  std::uint64_t tag = 0;
};

/// Prints the type as a rule file spells it.
INFUSE_API std::ostream& operator<<(std::ostream& out, Type type);

/// A number in full, a text in quotes with JSON's escapes, a time in ISO 8601, or `missing`.
INFUSE_API std::string to_string(Value value);
INFUSE_API std::ostream& operator<<(std::ostream& out, const Value& value);

}  // namespace infuse
