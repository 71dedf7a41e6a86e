// A sum with no rounding, so that it depends on what is in it, and never on what came and went.
//
// Every double and int is a whole number times a power of two, and so is any sum of them or of their squares. It is
// kept as one long fixed-point number (Kulisch's accumulator), but only over the powers that its terms have reached.
// For a sensor's values that is two to four digits of 64 bits, and it is never more than seventy.
#pragma once

#include <absl/numeric/int128.h>

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <limits>
#include <optional>

#include "base/values.hpp"

namespace infuse::aggregate {

/// Plus or minus `magnitude` times 2 to the `exponent`.
struct Dyadic {
  static constexpr int precision = std::numeric_limits<double>::digits;
  static constexpr int least_exponent = std::numeric_limits<double>::min_exponent - precision;

  std::uint64_t magnitude;
  int exponent;
  bool negative;

  static Dyadic of(Value number) {
    const std::uint64_t word = detail::Access::word(number);
    const bool negative = word >> 63 != 0;
    if (!base::is_real(number)) return {negative ? -word : word, 0, negative};
    constexpr std::uint64_t implicit_bit = std::uint64_t{1} << (precision - 1);
    const auto biased = static_cast<int>(word << 1 >> precision);
    if (biased == 0) return {word % implicit_bit, least_exponent, negative};
    return {word % implicit_bit | implicit_bit, least_exponent + biased - 1, negative};
  }
};

/// `fraction` times 2 to the `exponent`, which may be beyond the range of a double.
struct Scaled {
  double fraction = 0;
  int exponent = 0;
};

class ExactSum {
 public:
  // `times` is 1 or -1.
  void add(Dyadic term, int times) {
    if (term.magnitude == 0) return;
    const Unsigned shifted = Unsigned{term.magnitude} << (term.exponent & 63);
    Signed* const digits = digits_from(term.exponent >> 6, 2);
    const Signed sign = term.negative ? -times : times;
    digits[0] += sign * static_cast<std::uint64_t>(shifted);
    digits[1] += sign * static_cast<std::uint64_t>(shifted >> 64);
  }

  void add_product(Dyadic a, Dyadic b, int times) {
    const Unsigned product = Unsigned{a.magnitude} * b.magnitude;
    const int exponent = a.exponent + b.exponent;
    add({static_cast<std::uint64_t>(product), exponent, a.negative != b.negative}, times);
    add({static_cast<std::uint64_t>(product >> 64), exponent + 64, a.negative != b.negative}, times);
  }

  /// Of a sum of ints, if it fits.
  [[nodiscard]] std::optional<std::int64_t> whole() const;

  /// Rounded once, to the nearest. It is infinite if it overflows.
  [[nodiscard]] double divided_by(std::uint64_t count) const;

  /// It is n Σab − Σa Σb, for n pairs. That difference cancels ruinously in doubles, and here not at all.
  friend Scaled comoment(std::uint64_t count, const ExactSum& a, const ExactSum& b, const ExactSum& products);

  /// The standard deviation of `count` values, from their sum and that of their squares.
  friend double deviation(std::uint64_t count, const ExactSum& values, const ExactSum& squares);

  using Signed = absl::int128;
  using Unsigned = absl::uint128;

 private:
  Signed* digits_from(int place, int count) {
    if (place < lowest_ || place + count - lowest_ > std::ssize(digits_)) [[unlikely]]
      widen(place, place + count);
    return digits_.data() + (place - lowest_);
  }

  void widen(int from, int to);

  // A digit has room for the parts of any number of terms, so carries wait until the sum is read.
  boost::container::small_vector<Signed, 4> digits_;
  int lowest_ = 0;  // the first digit counts 2 to the power of 64 times this
};

}  // namespace infuse::aggregate
