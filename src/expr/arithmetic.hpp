// What the operators and the simple functions do to values that are not missing.
#pragma once

#include <cmath>
#include <limits>

#include "base/geometry.hpp"
#include "base/values.hpp"

#include "syntax/text.hpp"

namespace infuse::expr::arithmetic {

using base::finite;
using base::is_real;
using base::is_whole;
using base::number;
using base::whole;

inline Value add(Value a, Value b) {
  if (is_real(a) || is_real(b)) return finite(number(a) + number(b));
  std::int64_t sum = 0;
  return __builtin_add_overflow(whole(a), whole(b), &sum) ? Value{} : Value{sum};
}

inline Value subtract(Value a, Value b) {
  if (is_real(a) || is_real(b)) return finite(number(a) - number(b));
  std::int64_t difference = 0;
  return __builtin_sub_overflow(whole(a), whole(b), &difference) ? Value{} : Value{difference};
}

inline Value multiply(Value a, Value b) {
  if (is_real(a) || is_real(b)) return finite(number(a) * number(b));
  std::int64_t product = 0;
  return __builtin_mul_overflow(whole(a), whole(b), &product) ? Value{} : Value{product};
}

inline Value divide(Value a, Value b) { return number(b) == 0 ? Value{} : finite(number(a) / number(b)); }

inline Value remainder(Value a, Value b) {
  if (is_real(a) || is_real(b)) return finite(std::fmod(number(a), number(b)));
  if (whole(b) == 0) return {};
  return whole(b) == -1 ? 0 : whole(a) % whole(b);  // the least int % -1 would trap
}

inline Value negate(Value a) { return is_real(a) ? Value{-number(a)} : subtract(0, a); }

inline Value absolute(Value a) {
  if (is_real(a)) return std::abs(number(a));
  return whole(a) == std::numeric_limits<std::int64_t>::min() ? Value{} : Value{std::abs(whole(a))};
}

inline Value square_root(Value a) { return number(a) < 0 ? Value{} : Value{std::sqrt(number(a))}; }
inline Value floor(Value a) { return is_whole(a) ? a : Value{base::exactly_whole(std::floor(number(a)))}; }
inline Value ceil(Value a) { return is_whole(a) ? a : Value{base::exactly_whole(std::ceil(number(a)))}; }
inline Value round(Value a) { return is_whole(a) ? a : Value{base::exactly_whole(std::round(number(a)))}; }
inline Value as_real(Value a) { return number(a); }
inline Value log(Value a) { return finite(std::log(number(a))); }
inline Value exp(Value a) { return finite(std::exp(number(a))); }
inline Value pow(Value a, Value b) { return finite(std::pow(number(a), number(b))); }
inline Value sin(Value a) { return std::sin(number(a)); }
inline Value cos(Value a) { return std::cos(number(a)); }
inline Value atan2(Value y, Value x) { return std::atan2(number(y), number(x)); }
inline Value length(Value text) { return syntax::code_points(base::text(text)); }
inline Value slice(Value text, Value from, Value to) { return syntax::slice(base::text(text), whole(from), whole(to)); }
inline Value seconds(Value duration) { return number(duration) / 1e6; }

template <double (*Metric)(base::Point, base::Point)>
Value between(Value x1, Value y1, Value x2, Value y2) {
  return finite(Metric({number(x1), number(y1)}, {number(x2), number(y2)}));
}

}  // namespace infuse::expr::arithmetic
