// What a program says of a record type's computed and hidden fields.
#include <algorithm>
#include <cassert>

#include "language/program.hpp"

namespace infuse::language {

bool Computation::has_series_terms() const { return std::ranges::any_of(hidden, is_series, &Expr::op); }

std::optional<Duration> Computation::reach() const {
  std::optional<Duration> longest;
  for (const Expr& term : hidden) {
    if (looks_ahead(term.op)) longest = std::max(longest, std::optional{Duration{term.whole}});
  }
  return longest;
}

const Expr& Program::term_of(std::size_t type, std::size_t field) const {
  const RecordInfo& record = records[type];
  assert(field >= record.fields.size() && field < field_count(record));
  if (field < first_hidden(record)) return computations[type].fields[field - record.fields.size()].term;
  return computations[type].hidden[field - first_hidden(record)];
}

}  // namespace infuse::language
