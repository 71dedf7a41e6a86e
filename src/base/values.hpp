// How values compare and hash. Tests and indexes both come here, which is why they agree.
#pragma once

#include <bit>
#include <cmath>
#include <compare>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "base/access.hpp"

namespace infuse::base {

inline bool is_real(Value value) { return detail::Access::kind(value) == Type::real; }
inline bool is_text(Value value) { return detail::Access::kind(value) == Type::text; }

constexpr bool is_number(Type type) { return type == Type::integer || type == Type::real; }

/// Whether the time is in the years 0 to 9999.
constexpr bool is_in_calendar(Time time) {
  using namespace std::chrono;
  constexpr Time first = sys_days{year{0} / 1 / 1}, end = sys_days{year{10'000} / 1 / 1};
  return time >= first && time < end;
}

/// Ints, bools, times and durations are all 64-bit integers once the rules have been type-checked.
inline bool is_whole(Value value) { return detail::Access::kind(value) >= Type::integer; }

inline std::int64_t whole(Value value) { return detail::Access::whole(value); }
inline std::string_view text(Value value) { return detail::Access::text(value); }
inline double number(Value value) {
  return is_real(value) ? detail::Access::real(value) : static_cast<double>(whole(value));
}

/// A field of that type can hold it as it is.
inline bool is_sound(Value value, Type type) {
  if (detail::Access::kind(value) != type) return false;
  if (type == Type::real) return std::isfinite(detail::Access::real(value));
  return type != Type::time || is_in_calendar(Time{Duration{whole(value)}});
}

inline Value finite(double real) { return std::isfinite(real) ? Value{real} : Value{}; }

/// The integer that equals `real`, if there is one.
inline std::optional<std::int64_t> exactly_whole(double real) {
  if (!(real >= -0x1p63 && real < 0x1p63)) return std::nullopt;
  const auto truncated = static_cast<std::int64_t>(real);
  return static_cast<double>(truncated) == real ? std::optional{truncated} : std::nullopt;
}

/// Arithmetic forgets that a number is a time or a duration, and leaves an int where a real is declared. This gives a
/// value its type again, or is missing if it does not fit.
inline Value as_type(Value value, Type type) {
  if (detail::Access::kind(value) == type || value.missing()) return value;
  if (type == Type::real) return number(value);
  if (type == Type::integer) return value;
  const std::optional<std::int64_t> micros = is_real(value) ? exactly_whole(std::round(number(value))) : whole(value);
  return micros ? detail::Access::from_word(type, static_cast<std::uint64_t>(*micros)) : Value{};
}

/// Exact, also above 2^53.
inline std::partial_ordering compare_mixed(std::int64_t whole, double real) {
  if (const auto rounded = static_cast<double>(whole); rounded != real) return rounded <=> real;
  return real >= 0x1p63 ? std::partial_ordering::less : whole <=> static_cast<std::int64_t>(real);
}

/// Unordered if either is missing, or if just one is text.
inline std::partial_ordering compare(Value a, Value b) {
  if (is_whole(a) && is_whole(b)) return whole(a) <=> whole(b);
  if (is_real(a) && is_real(b)) return number(a) <=> number(b);
  if (is_text(a) && is_text(b)) return text(a) <=> text(b);
  if (is_whole(a) && is_real(b)) return compare_mixed(whole(a), number(b));
  if (is_real(a) && is_whole(b)) return 0 <=> compare_mixed(whole(b), number(a));
  return std::partial_ordering::unordered;
}

/// Up to eight bytes as one word, with no loop and no call. Texts of one size differ exactly when their words do.
[[gnu::always_inline]] inline std::uint64_t packed(const char* bytes, std::size_t size) {
  const auto load = [bytes]<typename Word>(Word word, std::size_t at) {
    std::memcpy(&word, bytes + at, sizeof word);
    return std::uint64_t{word};
  };
  if (size >= 4) return load(std::uint32_t{}, 0) << 32 | load(std::uint32_t{}, size - 4);
  if (size == 0) return 0;
  return load(std::uint8_t{}, 0) << 16 | load(std::uint8_t{}, size / 2) << 8 | load(std::uint8_t{}, size - 1);
}

/// With no call for the short texts that keys mostly are.
inline void copy_text(std::string_view text, char* to) {
  const std::size_t size = text.size();
  const auto copy_both_ends = [&](std::size_t half) {
    std::memcpy(to, text.data(), half);
    std::memcpy(to + size - half, text.data() + size - half, half);
  };
  if (size >= 4 && size < 8) {
    copy_both_ends(4);
  } else if (size >= 8 && size <= 16) {
    copy_both_ends(8);
  } else if (size > 0) {
    std::memcpy(to, text.data(), size);
  }
}

/// False if either is missing.
inline bool equal(Value a, Value b) {
  if (is_whole(a) && is_whole(b)) return whole(a) == whole(b);
  if (!is_text(a) || !is_text(b)) return compare(a, b) == 0;
  const std::string_view x = text(a), y = text(b);
  if (x.size() != y.size()) return false;
  return x.size() <= sizeof(std::uint64_t) ? packed(x.data(), x.size()) == packed(y.data(), y.size()) : x == y;
}

/// Missing is a key like any other.
inline bool is_same_key(Value a, Value b) { return a.missing() ? b.missing() : equal(a, b); }

inline std::uint64_t mix(std::uint64_t seed, std::uint64_t word) {
  std::uint64_t mixed = (seed ^ word) * 0x9E3779B97F4A7C15;
  mixed = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93;
  return mixed ^ mixed >> 32;
}

/// No two addresses have the same.
inline std::uint64_t hash_of_address(const void* address) { return mix(0, reinterpret_cast<std::uintptr_t>(address)); }

/// It hashes a long text or a real.
std::uint64_t hash_at_length(std::uint64_t seed, Value value);

/// Equal values hash alike: 3 and 3.0, 0.0 and -0.0.
inline std::uint64_t hash(std::uint64_t seed, Value value) {
  const std::string_view bytes = text(value);
  if (is_real(value) || bytes.size() > sizeof(std::uint64_t)) return hash_at_length(seed, value);
  return mix(seed + (std::uint64_t{bytes.size()} << 56),
             is_text(value) ? packed(bytes.data(), bytes.size()) : static_cast<std::uint64_t>(whole(value)));
}

/// A value that owns its text.
class OwnedValue {
 public:
  OwnedValue() = default;
  OwnedValue(Value value) : value_(value) {
    if (is_text(value)) text_ = text(value);
  }

  /// It is quicker than making a new one. The value must not be its own.
  void assign(Value value) {
    value_ = value;
    if (is_text(value)) text_ = text(value);
  }

  [[nodiscard]] Value get() const { return is_text(value_) ? Value{text_} : value_; }

 private:
  Value value_;
  std::string text_;
};

std::string_view name_of(Type type);

/// "an int", "a text".
std::string a_name_of(Type type);

/// An id as the caller gave it, with no quotes.
std::string id_text(Value id);

}  // namespace infuse::base
