// Chooses the tests for each field, and writes them.
#pragma once

#include <string>
#include <vector>

#include "suggest/measures.hpp"

namespace infuse::suggest {

struct Checks {
  std::string text;  ///< These are all the declarations after the record's.
  std::vector<Field> fields;
  std::vector<Omission> omissions;
};

Checks checks_for(const Layout& layout, const Measures& measures);

}  // namespace infuse::suggest
