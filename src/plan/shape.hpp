// A constraint as the paper's engines see it: its syntax tree (Figure 15), and what is known of each quantifier.
#pragma once

#include <cstdint>
#include <vector>

#include "aggregate/accumulator.hpp"
#include "expr/test.hpp"
#include "language/program.hpp"

namespace infuse::plan {

/// Each part with no quantifier is one leaf, the paper's bfunc.
struct Formula {
  enum class Kind : std::uint8_t { leaf, all, any, forall, exists };

  Kind kind = Kind::leaf;
  std::uint32_t number = 0;             ///< Unique in its Shape.
  std::uint32_t variable = 0;           ///< A quantifier binds this.
  language::Variables quantifiers = 0;  ///< This one and all below it, with the variables of its aggregates.
  std::vector<Formula> parts;

  /// A leaf has the truth value `deciding` when `decides` holds, and the other one when not, or when unknown.
  expr::Test decides;

  /// The truth value of a part that settles this formula: false for `all` and `forall`.
  bool deciding = false;

  [[nodiscard]] bool is_quantifier() const { return kind == Kind::forall || kind == Kind::exists; }
  [[nodiscard]] bool is_innermost() const { return is_quantifier() && parts.front().kind == Kind::leaf; }
};

struct Quantifier {
  bool universal = true;
  bool aggregated = false;   ///< It is no quantifier, but the variable of some aggregates.
  bool binds_links = false;  ///< It is a `forall` with no `exists` above it.
  std::uint32_t context = 0;
  language::Variables nested = 0;    ///< The quantifiers that enclose it, and those that it encloses.
  std::vector<Formula::Kind> above;  ///< They are listed from the root down.
};

/// These engines scan its context each time. Its outer variables are numbered from 0, and its own comes next.
struct ShapedAggregate {
  std::uint32_t variable;  ///< As the constraint numbers it.
  expr::Test where;
  aggregate::Scan scan;
};

/// With summaries in place of its aggregates, which are appended.
language::Expr with_scans(language::Expr expr, std::vector<ShapedAggregate>& aggregates);

struct Shape {
  explicit Shape(const language::Constraint& constraint);

  std::vector<Quantifier> quantifiers;  ///< They are indexed by variable.
  std::vector<ShapedAggregate> aggregates;
  std::vector<std::pair<language::Variables, expr::Term>>
      readings;  ///< Beside Constraint::aggregates: what each needs bound.
  std::uint32_t formulas = 0;
  bool calls_externs = false;

  /// Somewhere links are united, and one side can fail with none while another has some. There a change that can only
  /// make the constraint false may still replace the link {x} by {x, z}, so Theorem 1 does not hold for its links.
  bool replaces_links = false;

  Formula root;
};

/// Whether the formula, when false, can have links: some `forall` in it has no `exists` above it.
bool can_have_links(const language::Expr& formula);

}  // namespace infuse::plan
