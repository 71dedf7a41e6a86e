// The column operators against the naive model itself.
#include "naive/promises.hpp"
#include "naive/shrink.hpp"
#include "runtime/core.hpp"
#include "support/catch.hpp"
#include "support/setting.hpp"
#include "support/vector_targets.hpp"

namespace {

bool has_column_operators(const naive::Scenario& scenario) try {
  return infuse::explain(infuse::Rules::parse(scenario.rules())).find("a batch of columns at a time") !=
         std::string::npos;
} catch (const infuse::LoadError&) {
  return false;
}

/// Takes out of a scenario all that would keep it from columns. That may leave no constraint.
naive::Scenario fitted_for_columns(naive::Scenario scenario) {
  scenario.has_extern = false;
  scenario.step_per_change = false;
  scenario.reorder = 0;
  scenario.max_elements.reset();
  for (naive::Context& context : scenario.contexts) {
    context.managed = false;
    context.after = 0;
    if (!context.keep && !context.last) context.keep = 7'000'000;
  }
  using Kind = naive::Action::Kind;
  std::erase_if(scenario.history,
                [](const naive::Action& action) { return action.kind != Kind::push && action.kind != Kind::advance; });
  if (scenario.history.empty()) return {};
  scenario.history.back().ends_call = true;

  std::erase_if(scenario.constraints, [alone = scenario](const naive::Formula& constraint) mutable {
    alone.constraints = {constraint};
    return !has_column_operators(alone);
  });

  // The model takes every function to be in use.
  for (std::size_t place = scenario.functions.size(); place-- > 0;) {
    const std::string call = "f" + std::to_string(place) + "(";
    if (scenario.rules().find(call) == scenario.rules().rfind(call))
      scenario.functions.erase(scenario.functions.begin() + static_cast<std::ptrdiff_t>(place));
  }
  return scenario;
}

/// Counts the calls that ended in columns, for each kind of operator that took part.
void count_operators(const infuse::Checker& checker, std::map<std::string, std::size_t>& calls) {
  const infuse::runtime::Call call{infuse::detail::Access::core(checker)};
  if (!call->is_in_columns()) return;
  const infuse::plan::ColumnPlan& plan = *call->plan().columns;
  calls["row tests"] += plan.row_tests.empty() ? 0 : 1;
  calls["aggregates"] += plan.aggregates.empty() ? 0 : 1;
  calls["covers"] += plan.covers.empty() ? 0 : 1;
  calls["pair joins"] += plan.pair_joins.empty() ? 0 : 1;
  calls["series terms"] += call->plan().layouts.types.front().series_terms.empty() ? 0 : 1;
}

}  // namespace

TEST_CASE("the column operators keep the model's promises, in batches of any size and on every vector target") {
  const std::size_t cases = 4 * setting("INFUSE_CASES", 800);
  std::map<std::string, std::size_t> calls;
  for (std::uint64_t first = setting("INFUSE_SEED", 1), seed = first; seed < first + cases; ++seed) {
    const std::array styles{naive::Style::guarded, naive::Style::aggregated, naive::Style::portable,
                            naive::Style::series};
    const naive::Scenario scenario = fitted_for_columns(naive::generate(seed, styles.at(seed % 4)));
    if (scenario.constraints.empty()) continue;
    INFO("INFUSE_SEED=" << seed << '\n' << scenario.rules());

    const VectorTargetInTurn target{seed};
    const naive::Setup setup{{.threads = 1},
                             {.rows_per_batch = std::array<std::size_t, 4>{1, 2, 7, 512}.at(seed / 4 % 4),
                              .spare_rows = static_cast<std::size_t>(seed / 16 % 2 * 1024),
                              .records_before_columns = 0}};
    const auto rules = infuse::Rules::parse(scenario.rules());
    const std::string fault = naive::broken_promise(scenario, naive::run(scenario), rules, setup);
    if (!fault.empty()) FAIL(fault << '\n' << naive::described(scenario));
    naive::play(scenario, rules, setup,
                [&calls](const infuse::Outcome&, const infuse::Checker& checker) { count_operators(checker, calls); });
  }

  // Some operators suit few of the generated formulas, so a short run may miss them.
  REQUIRE(calls.size() == 5);
  for (const auto& [kind, count] : calls) {
    CAPTURE(kind);
    CHECK(count >= cases / 300);
  }
}
