#include "plan/shard_key.hpp"

#include <bit>
#include <map>
#include <set>

#include "plan/guards.hpp"

namespace infuse::plan {
namespace {

using language::Expr;

/// A term for each source that has one, by its query and its variable.
using Equals = std::map<std::pair<std::size_t, std::uint32_t>, Expr>;

/// The conditions that equate a term of one variable with a term of another.
std::vector<const Expr*> equations(const Query& query) {
  std::vector<const Expr*> found;
  for (const Expr& condition : query.conditions) {
    const auto has_one_variable = [](const Expr& side) { return std::has_single_bit(free_variables(side)); };
    if (condition.op == language::Op::equal && std::ranges::all_of(condition.operands, has_one_variable) &&
        is_plain(condition) && found.size() < max_conditions) {
      found.push_back(&condition);
    }
  }
  return found;
}

std::uint32_t variable_of(const Expr& term) { return std::countr_zero(free_variables(term)); }

/// What a block says of the variables around it holds only for its witnesses, so it adds terms of its own variables
/// alone.
Equals equal_to(const Expr& seed, const Join& join) {
  Equals equals{{{0, variable_of(seed)}, seed}};
  std::vector<std::set<Expr>> known{{seed}};
  for (std::size_t number = 0; number < join.queries.size(); ++number) {
    const Query& query = join.queries[number];
    if (number > 0) {
      known.push_back(known[query.parent]);
      std::erase_if(known.back(), [&](const Expr& term) { return (free_variables(term) & query.variables) != 0; });
    }
    for (std::size_t before = 0; std::exchange(before, known.back().size()) != known.back().size();) {
      for (const Expr* equation : equations(query)) {
        for (const std::size_t side : {0, 1}) {
          const Expr& term = equation->operands[side];
          if (!known.back().contains(equation->operands[1 - side]) || (free_variables(term) & query.variables) == 0)
            continue;
          known.back().insert(term);
          equals.try_emplace({number, variable_of(term)}, term);
        }
      }
    }
  }
  return equals;
}

bool covers_the_fed(const Equals& equals, const Join& join, const language::Program& program) {
  for (std::size_t number = 0; number < join.queries.size(); ++number) {
    for (const QuerySource& source : join.queries[number].sources) {
      if (!equals.contains({number, source.variable}) && !program.context_infos[source.context].managed) return false;
    }
  }
  return equals.size() > 1;
}

}  // namespace

void choose_shard_key(Join& join, const language::Program& program) {
  std::set<Expr> seeds;
  for (const Query& query : join.queries) {
    for (const Expr* equation : equations(query)) {
      for (const Expr& side : equation->operands) {
        if ((free_variables(side) & join.queries.front().variables) != 0 && seeds.size() < max_conditions)
          seeds.insert(side);
      }
    }
  }
  std::set<Equals> usable;
  for (const Expr& seed : seeds) {
    if (Equals equals = equal_to(seed, join); covers_the_fed(equals, join, program)) usable.insert(std::move(equals));
  }
  if (usable.empty()) return;

  // All that cover the same sources make one compound key, which has more values to share out.
  const Equals& widest = *std::ranges::max_element(usable, {}, &Equals::size);
  for (const Equals& equals : usable) {
    if (!std::ranges::equal(equals, widest, {}, &Equals::value_type::first, &Equals::value_type::first)) continue;
    for (const auto& [place, term] : equals) {
      const auto [query, variable] = place;
      std::ranges::find(join.queries[query].sources, variable, &QuerySource::variable)
          ->split.push_back(swapped(term, variable, 0));
    }
  }
}

}  // namespace infuse::plan
