#include "aggregate/exact_sum.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cmath>
#include <span>

namespace infuse::aggregate {
namespace {

using Word = std::uint64_t;
using Signed = ExactSum::Signed;
using Unsigned = ExactSum::Unsigned;

constexpr int word_bits = 64;

/// From the square of the least double to that of the greatest, times two counts.
constexpr std::size_t max_words = 80;

Word low_word(Unsigned bits) { return static_cast<Word>(bits); }
Word high_word(Unsigned bits) { return static_cast<Word>(bits >> word_bits); }

/// The top of a number that is not 0.
struct Leading {
  Unsigned bits;
  int exponent;
  bool more;  // some bit below these is set

  /// It rounds to the nearest, and a tie to even. It has at least 64 bits.
  [[nodiscard]] double rounded() const {
    const int width = word_bits + static_cast<int>(std::bit_width(high_word(bits)));
    const int dropped = std::max(width - Dyadic::precision, Dyadic::least_exponent - exponent);
    const Word kept = low_word(bits >> dropped);
    const Unsigned rest = bits << (2 * word_bits - dropped), half = Unsigned{1} << (2 * word_bits - 1);
    const bool up = (rest | Word{more} | kept % 2) > half;
    // The leading bit of `kept`, and a carry out of it, run on into the exponent as IEEE 754 means them to.
    const auto scale = static_cast<Word>(exponent + dropped - Dyadic::least_exponent);
    return std::bit_cast<double>(
        std::min((scale << (Dyadic::precision - 1)) + kept + Word{up}, std::bit_cast<Word>(HUGE_VAL)));
  }
};

/// Digits with their carries made and their sign apart. The words from `begin` to `end` have no 0 at either end.
struct Magnitude {
  Magnitude(std::span<const Signed> digits, int lowest_place) : lowest(lowest_place) {
    Signed carry = 0;
    int size = 0;
    for (const Signed digit : digits) {
      carry += digit;
      words[size++] = static_cast<Word>(carry);
      carry >>= word_bits;
    }
    words[size++] = static_cast<Word>(carry);
    int first = 0;
    while (first < size && words[first] == 0) ++first;
    if (carry < 0) {
      negative = true;
      for (int place = first; place < size; ++place) words[place] = ~words[place];
      ++words[first];
    }
    while (size > first && words[size - 1] == 0) --size;
    begin = first;
    end = size;
  }

  [[nodiscard]] bool is_zero() const { return begin == end; }

  [[nodiscard]] Leading leading() const {
    const auto word = [this](int place) { return place >= 0 ? words[place] : 0; };
    const int shift = std::countl_zero(words[end - 1]);
    const auto window = [&](int top) { return word(top) << shift | word(top - 1) >> 1 >> (word_bits - 1 - shift); };
    return {Unsigned{window(end - 1)} << word_bits | window(end - 2), word_bits * (lowest + end - 2) - shift,
            word(end - 3) << shift != 0 || begin < end - 3};
  }

  std::array<Word, max_words> words;
  int begin;
  int end;
  int lowest;
  bool negative = false;
};

/// It is `count` times `products`, less `a` times `b`.
Magnitude cross_difference(std::uint64_t count, const Magnitude& a, const Magnitude& b, const Magnitude& products) {
  const int lowest = std::min(a.lowest + b.lowest, products.lowest);
  const auto size = static_cast<std::size_t>(
      std::max(a.lowest + a.end + b.lowest + b.end, products.lowest + products.end + 1) - lowest);
  assert(size < max_words);
  std::array<Signed, max_words> difference;
  std::fill_n(difference.begin(), size, 0);

  const auto add = [&](int place, Unsigned product, bool is_negative) {
    const Signed sign = is_negative ? -1 : 1;
    difference[place - lowest] += sign * low_word(product);
    difference[place - lowest + 1] += sign * high_word(product);
  };
  for (int i = products.begin; i < products.end; ++i)
    add(products.lowest + i, Unsigned{products.words[i]} * count, products.negative);
  for (int i = a.begin; i < a.end; ++i) {
    for (int j = b.begin; j < b.end; ++j)
      add(a.lowest + i + b.lowest + j, Unsigned{a.words[i]} * b.words[j], a.negative == b.negative);
  }
  return {std::span{difference}.first(size), lowest};
}

}  // namespace

void ExactSum::widen(int from, int to) {
  if (digits_.empty()) lowest_ = from;
  if (from < lowest_) {
    digits_.insert(digits_.begin(), static_cast<std::size_t>(lowest_ - from), 0);
    lowest_ = from;
  }
  digits_.resize(std::max(digits_.size(), static_cast<std::size_t>(to - lowest_)));
}

std::optional<std::int64_t> ExactSum::whole() const {
  const Signed sum = digits_.empty() ? 0 : digits_.front();  // no int reaches the second digit
  return sum == static_cast<std::int64_t>(sum) ? std::optional{static_cast<std::int64_t>(sum)} : std::nullopt;
}

double ExactSum::divided_by(std::uint64_t count) const {
  const Magnitude sum{{digits_.data(), digits_.size()}, lowest_};
  if (sum.is_zero()) return 0;
  const auto [bits, exponent, more] = sum.leading();
  const Unsigned quotient = bits / count;
  const double size = Leading{quotient, exponent, more || low_word(quotient) * count != low_word(bits)}.rounded();
  return sum.negative ? -size : size;
}

Scaled comoment(std::uint64_t count, const ExactSum& a, const ExactSum& b, const ExactSum& products) {
  const Magnitude difference = cross_difference(count, {{a.digits_.data(), a.digits_.size()}, a.lowest_},
                                                {{b.digits_.data(), b.digits_.size()}, b.lowest_},
                                                {{products.digits_.data(), products.digits_.size()}, products.lowest_});
  if (difference.is_zero()) return {};

  const auto [bits, exponent, more] = difference.leading();
  const auto size = static_cast<double>(high_word(bits));
  return {difference.negative ? -size : size, exponent + word_bits};
}

// It is the root of n Σx² − (Σx)², over n.
double deviation(std::uint64_t count, const ExactSum& values, const ExactSum& squares) {
  const Magnitude sum{{values.digits_.data(), values.digits_.size()}, values.lowest_};
  const Magnitude spread =
      cross_difference(count, sum, sum, {{squares.digits_.data(), squares.digits_.size()}, squares.lowest_});
  if (spread.is_zero()) return 0;

  const auto [bits, exponent, more] = spread.leading();
  const long double root = std::sqrt(static_cast<long double>(high_word(bits)) * (1 + (exponent & 1)));
  return std::ldexp(static_cast<double>(root / count), (exponent + word_bits) >> 1);
}

}  // namespace infuse::aggregate
