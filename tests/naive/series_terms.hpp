// The series terms, straight from the manual. Each is about the record of the variable `v`, and reads its whole series.
#pragma once

#include "naive/terms.hpp"

namespace naive {

/// `kind` is before, latest, step, rate or run.
Term since_last_value(const std::string& kind, std::size_t v, const Term& term);

Term held(std::size_t v, const Formula& formula);
Term since(std::size_t v, const Formula& formula);

/// `kind` is an aggregate. `over` also takes increase and time_avg.
Term over(const std::string& kind, std::size_t v, const Term& term, std::int64_t span);
Term over_last(const std::string& kind, std::size_t v, const Term& term, std::size_t count);
Term around(const std::string& kind, std::size_t v, const Term& term, std::int64_t reach);

Term next_within(std::size_t v, const Term& term, std::int64_t reach);

}  // namespace naive
