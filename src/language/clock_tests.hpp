// Where `now` may stand. A test that reads it must change at instants that can be worked out beforehand.
#pragma once

#include <string_view>
#include <vector>

#include "language/expr.hpp"

namespace infuse::language {

constexpr std::string_view where_now_may_stand =
    "'now' can stand only in a constraint: once in a comparison with times and durations, as in 'now - r.at < 5min', "
    "or inside calendar functions, as in 'hour(now) >= 22'";

/// Puts each test that reads `now` into an `Op::timed`. It returns a `now` that may not stand where it does, or null.
const Expr* mark_clock_tests(Expr& formula);

/// Whether the term reads `now` itself, and not only in a condition or an aggregate within it.
bool reads_now(const Expr& term);

/// The calendar functions of `now` in a test. If there are none, the test is a comparison with `now` on one side.
std::vector<const Expr*> calendars_of_now(const Expr& test);

}  // namespace infuse::language
