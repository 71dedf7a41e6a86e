#include "summary/exact_sum.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "base/values.hpp"

namespace infuse::summary {
namespace {

using Word = std::uint64_t;

constexpr int word_bits = 64;
constexpr int precision = std::numeric_limits<double>::digits;
constexpr int least_exponent = std::numeric_limits<double>::min_exponent - precision;

/// A shifted term spans three words, and a fourth takes the carries of any number of them.
constexpr int words_per_term = 4;

Word low_word(Wide bits) { return static_cast<Word>(bits); }
Word high_word(Wide bits) { return static_cast<Word>(bits >> word_bits); }
Word sign_of(Word word) { return -(word >> (word_bits - 1)); }

/// The top of a number that is not 0.
struct Leading {
  Wide bits;
  int exponent;
  bool more;  // some bit below these is set

  /// To the nearest, and a tie to even. It has at least 64 bits.
  [[nodiscard]] double rounded() const {
    const int width = word_bits + static_cast<int>(std::bit_width(high_word(bits)));
    const int dropped = std::max(width - precision, least_exponent - exponent);
    const Wide rest = bits << (2 * word_bits - dropped), half = Wide{1} << (2 * word_bits - 1);
    const Word kept = low_word(bits >> dropped);
    const bool up = (rest | Wide{more || kept % 2 == 1}) > half;
    return std::ldexp(static_cast<double>(static_cast<std::int64_t>(kept + Word{up})), exponent + dropped);
  }
};

}  // namespace

/// A sum with its sign apart. The words from `begin` to `end` have none that is 0 at either end.
struct ExactSum::Magnitude {
  static constexpr std::size_t max_words = 80;

  explicit Magnitude(const ExactSum& sum) : lowest(sum.lowest_) {
    const Word sign = sum.words_.empty() ? 0 : sign_of(sum.words_.back());
    negative = sign != 0;
    Word carry = sign & 1;
    for (const Word word : sum.words_) carry = Word{__builtin_add_overflow(word ^ sign, carry, &words[end++])};
    while (end > 0 && words[end - 1] == 0) --end;
    while (begin < end && words[begin] == 0) ++begin;
  }

  [[nodiscard]] bool is_zero() const { return begin == end; }
  [[nodiscard]] int exponent_at(int place) const { return word_bits * (lowest + place); }

  [[nodiscard]] Leading leading() const {
    const auto word = [this](int place) { return place >= begin ? words[place] : 0; };
    const int shift = std::countl_zero(words[end - 1]);
    const Wide below = Wide{word(end - 3)} << shift;
    return {(Wide{words[end - 1]} << word_bits | word(end - 2)) << shift | high_word(below),
            exponent_at(end - 2) - shift, low_word(below) != 0 || begin < end - 3};
  }

  std::array<Word, max_words> words;
  int begin = 0;
  int end = 0;
  int lowest;
  bool negative;
};

Dyadic Dyadic::of(Value number) {
  const Word word = detail::Access::word(number), sign = sign_of(word);
  if (!base::is_real(number)) return {(word ^ sign) - sign, 0, sign != 0};
  constexpr Word implicit_bit = Word{1} << (precision - 1);
  const auto biased = static_cast<int>(word << 1 >> precision);
  return {word % implicit_bit | (biased == 0 ? 0 : implicit_bit), least_exponent + std::max(biased - 1, 0), sign != 0};
}

[[gnu::noinline]] void ExactSum::widen(int from, int to) {
  if (words_.empty()) lowest_ = from;
  if (from < lowest_) words_.insert(words_.begin(), static_cast<std::size_t>(std::exchange(lowest_, from) - from), 0);
  if (to - lowest_ > std::ssize(words_))
    words_.resize(static_cast<std::size_t>(to - lowest_), words_.empty() ? 0 : sign_of(words_.back()));
}

void ExactSum::add(Dyadic term) {
  if (term.magnitude == 0) return;
  const int place = term.exponent >> 6, shift = term.exponent & (word_bits - 1);
  if (place < lowest_ || place + words_per_term - lowest_ > std::ssize(words_)) widen(place, place + words_per_term);

  const Wide lower = Wide{low_word(term.magnitude)} << shift, upper = Wide{high_word(term.magnitude)} << shift;
  const Word sign = -Word{term.negative};
  Word* word = words_.data() + (place - lowest_);
  Wide carry = sign & 1;
  const auto add_next = [&](Word part) {
    carry += Wide{*word} + (part ^ sign);
    *word++ = low_word(carry);
    carry >>= word_bits;
  };
  add_next(low_word(lower));
  add_next(high_word(lower) | low_word(upper));
  add_next(high_word(upper));
  for (const Word* const end = words_.data() + words_.size(); word != end;) add_next(0);
}

std::optional<std::int64_t> ExactSum::whole() const {
  if (words_.empty()) return 0;
  const bool fits =
      std::all_of(words_.begin() + 1, words_.end(), [&](Word word) { return word == sign_of(words_[0]); });
  return fits ? std::optional{static_cast<std::int64_t>(words_[0])} : std::nullopt;
}

double ExactSum::divided_by(std::uint64_t count) const {
  const Magnitude sum{*this};
  if (sum.is_zero()) return 0;
  const auto [bits, exponent, more] = sum.leading();
  const Wide quotient = bits / count;
  const double size = Leading{quotient, exponent, more || quotient * count != bits}.rounded();
  return sum.negative ? -size : size;
}

// It is the root of n Σx² − (Σx)², over n. That difference cancels ruinously in doubles, and here not at all.
double deviation(std::uint64_t count, const ExactSum& values, const ExactSum& squares) {
  const ExactSum::Magnitude sum{values}, second{squares};
  ExactSum difference;
  for (int i = second.begin; i < second.end; ++i)
    difference.add({Wide{second.words[i]} * count, second.exponent_at(i), false});
  for (int i = sum.begin; i < sum.end; ++i) {
    for (int j = i; j < sum.end; ++j)
      difference.add(
          {Wide{sum.words[i]} * sum.words[j], sum.exponent_at(i) + sum.exponent_at(j) + (i == j ? 0 : 1), true});
  }
  const ExactSum::Magnitude spread{difference};
  if (spread.is_zero()) return 0;
  const auto [bits, exponent, more] = spread.leading();
  const long double root = std::sqrt(static_cast<long double>(high_word(bits)) * (1 + (exponent & 1)));
  return std::ldexp(static_cast<double>(root / count), (exponent + word_bits) >> 1);
}

}  // namespace infuse::summary
