// A variable has no declared type. It is what its uses make it, and their constants cut its domain into cells.
#pragma once

#include <unordered_map>

#include "adapt/language/tree.hpp"

namespace infuse::adapt {

class TypeInference {
 public:
  /// Notes each use of a variable that disagrees with its first. Keeps a reference to the report.
  TypeInference(const tree::Machine& machine, syntax::Report& report);

  /// For the name in a variable's declaration. Notes a number or a choice that has no initial value.
  Domain take_domain(tree::Token name);

 private:
  struct Uses {
    tree::Token first;
    Scalar sample;
    bool is_initialised = false;
    std::vector<double> cuts;
    std::vector<std::string> texts;
  };

  void count(const tree::Formula& formula);
  Uses& count(tree::Token variable, tree::Relation relation, const Scalar& constant);
  [[nodiscard]] std::size_t offset_of(tree::Token token) const;

  syntax::Report& report_;
  std::unordered_map<tree::Token, Uses> uses_;
};

}  // namespace infuse::adapt
