#pragma once

#include <infuse/flag.hpp>

#include "language/program.hpp"

namespace infuse::language {

/// `values` are those of a record that has been judged.
inline bool was_false(const Test& test, const Value* values) {
  return !values[test.outcome].missing() && !values[test.outcome].get<bool>();
}

inline Flag flag_of(const Check& check, const Value* values) {
  if (values[check.field].missing()) return Flag::missing;

  Flag flag = Flag::not_evaluated;
  for (const Test& test : check.tests) {
    if (was_false(test, values)) {
      if (!test.is_suspect) return Flag::fail;
      flag = Flag::suspect;
    } else if (flag == Flag::not_evaluated && !values[test.outcome].missing()) {
      flag = Flag::good;
    }
  }
  return flag;
}

}  // namespace infuse::language
