// The terms that choose, and those that look at other records, straight from the manual.
#pragma once

#include "naive/terms.hpp"

namespace naive {

/// Of a formula with no quantifier. Nothing for unknown.
std::optional<bool> truth(const Formula& formula, const Rows& rows);

Term choice(const Formula& condition, const Term& then, const Term& otherwise);
Term coalesce(const Term& first, const Term& second);
Term lower(const Term& term);

struct Range {
  std::size_t variable;
  std::size_t context;
  std::string context_name;
  std::optional<Formula> where;
};

/// An aggregate of some values, which are from the oldest.
Cell aggregate_of(const std::string& kind, const std::vector<Cell>& values, double share);

/// Only `count` can do without a term, and only `quantile` uses the share.
Term aggregate(const std::string& kind, const Range& range, const std::optional<Term>& term, double share);

/// The term is over variable 0.
Term previous(const Term& term, const Memory& memory);

/// What the memory holds for this row's key, or null.
const Row* recall(const Memory& memory, const Row& row, const World& world);

}  // namespace naive
