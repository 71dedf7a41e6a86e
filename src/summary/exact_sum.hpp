// A sum with no rounding, so that it depends on what is in it, and never on what came and went.
//
// Every double and int is a whole number times a power of two, and so is any sum of them or of their squares. It is
// kept as one long fixed-point number (Kulisch's accumulator), but only over the powers that its terms have reached.
// For a sensor's values that is four or five words, and it is never more than seventy.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <optional>

#include <infuse/value.hpp>

namespace infuse::summary {

__extension__ using Wide = unsigned __int128;

/// Plus or minus `magnitude` times 2 to the `exponent`.
struct Dyadic {
  Wide magnitude;
  int exponent;
  bool negative;

  static Dyadic of(Value number);

  /// Of one whose magnitude fits 64 bits.
  [[nodiscard]] Dyadic squared() const {
    const auto word = static_cast<std::uint64_t>(magnitude);
    return {Wide{word} * word, 2 * exponent, false};
  }

  [[nodiscard]] Dyadic negated_if(bool negate) const { return {magnitude, exponent, negative != negate}; }
};

class ExactSum {
 public:
  void add(Dyadic term);

  /// Of a sum of ints, if it fits.
  [[nodiscard]] std::optional<std::int64_t> whole() const;

  /// Rounded once, to the nearest. It is infinite if it overflows.
  [[nodiscard]] double divided_by(std::uint64_t count) const;

  /// The standard deviation of `count` values, from their sum and that of their squares.
  friend double deviation(std::uint64_t count, const ExactSum& values, const ExactSum& squares);

 private:
  using Words = boost::container::small_vector<std::uint64_t, 6>;
  struct Magnitude;

  void widen(int from, int to);

  Words words_;     // in two's complement, the least first
  int lowest_ = 0;  // the first word counts 2 to the power of 64 times this
};

}  // namespace infuse::summary
