#include "plan/column_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace infuse::plan {
namespace {

using language::Constraint;
using language::Expr;
using language::only;
using language::Op;
using language::Program;
using language::Window;

/// The join shares the work of many similar constraints over contexts, and the column operators do not.
constexpr std::size_t most_constraints_over_contexts = 64;

bool is_window_of_time(const Window& window) { return window.keep && !window.last; }
bool is_unquantified(const Expr& formula) { return is_plain(formula) && !is_quantified(formula); }

KeyFields sorted(KeyFields fields) {
  std::ranges::sort(fields);
  fields.erase(std::unique(fields.begin(), fields.end()), fields.end());
  return fields;
}

/// The conditions of a conjunction over two variables, sorted by what they read.
struct Conditions {
  Conditions(const Expr& formula, std::array<std::uint32_t, 2> variables, const RecordInfo& record) {
    for (const Expr& test : conjuncts(formula)) {
      const language::Variables free = free_variables(test);
      are_plain &= is_unquantified(test);
      if (free == only(variables[1])) {
        filters[1].push_back(swapped(test, variables[1], 0));
      } else if ((free & only(variables[1])) == 0) {
        filters[0].push_back(swapped(test, variables[0], 0));
      } else if (equates_a_field(test) && test.operands[0].index < record.fields.size()) {
        key.push_back(test.operands[0].index);
      } else {
        others.push_back(test);
      }
    }
    key = sorted(std::move(key));
  }

  /// A missing key equals nothing, so the filter of a side that is searched leaves such rows out.
  [[nodiscard]] Expr filter_with_key(std::size_t side, const RecordInfo& record) const {
    std::vector<Expr> tests = filters.at(side);
    for (const std::uint32_t field : key) {
      const Expr value{.op = Op::field, .type = record.fields[field].type, .index = field};
      if (record.fields[field].optional) tests.push_back(negation(operation(Op::missing, Type::boolean, {value})));
    }
    return connect(Op::all, std::move(tests));
  }

  static bool equates_a_field(const Expr& test) {
    return test.op == Op::equal && expr::has_only_fields(test) && test.operands[0].index == test.operands[1].index;
  }

  std::array<std::vector<Expr>, 2> filters;
  KeyFields key;
  std::vector<Expr> others;
  bool are_plain = true;
};

/// For `a < b` or `a <= b`, however it is written, this gives it with `a` on the left.
std::optional<Expr> as_at_most(const Expr& test) {
  if (!test.is_ordering()) return std::nullopt;
  return is_at_most(test.op) ? test : operation(mirrored(test.op), test.type, {test.operands[1], test.operands[0]});
}

/// If the test is `distance(a.x, a.y, b.x, b.y) <= c`, this fills in the grid that answers it.
bool find_grid(const Expr& test, PairSearchPlan& search) {
  const std::optional<Expr> limit = as_at_most(test);
  if (!limit || limit->operands[0].op != Op::distance || !is_constant(limit->operands[1])) return false;
  const std::vector<Expr>& points = limit->operands[0].operands;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (free_variables(points[axis]) != free_variables(points[0]) || !std::has_single_bit(free_variables(points[0])) ||
        swapped(points[axis], 0, 1) != points[axis + 2])
      return false;
    search.coordinates.at(axis) = free_variables(points[0]) == only(0) ? points[axis] : points[axis + 2];
  }

  // Beyond these, the squares in a distance could lose their precision.
  const Value radius = expr::Term{limit->operands[1]}.constant();
  search.radius = radius.missing() ? 0 : base::number(radius);
  return search.radius > 1e-100 && search.radius < 1e100;
}

bool reads_later_field(const Expr& term, std::size_t own_field) {
  if (term.op == Op::field) return term.index >= own_field && term.variable > 0;
  return std::ranges::any_of(term.operands,
                             [own_field](const Expr& part) { return reads_later_field(part, own_field); });
}

class ColumnPlanner {
 public:
  explicit ColumnPlanner(const Program& program) : program_(program), record_(program.records.front()) {}

  /// It is empty if the record type and the contexts suit columns.
  [[nodiscard]] std::string objection_to_declarations() const {
    const language::Computation& computation = program_.computations.front();
    if (!record_.time_field()) return "its records have no time";
    if (!program_.resolutions.empty() || program_.holds.front()) return "it has a 'resolve' or a 'hold'";
    if (std::ranges::any_of(program_.predicates, &PredicateInfo::external)) return "it has an extern predicate";
    if (computation.reach()) return "it has a term that looks ahead";
    if (program_.contexts.size() + computation.lookbacks.size() > ColumnPlan::most_windows)
      return "it has too many contexts";

    for (std::size_t context = 0; context < program_.declared_contexts; ++context) {
      const Window& window = program_.contexts[context].window;
      const bool is_bounded = window.keep || window.last;
      if (!is_bounded || window.passed || window.after > Duration::zero() || !are_given(window.per))
        return fmt::format("the context {} is no plain 'keep' or 'keep last'", program_.context_infos[context].name);
    }
    for (std::size_t place = 0; place < computation.fields.size(); ++place) {
      if (reads_later_field(computation.fields[place].term, record_.fields.size() + place))
        return fmt::format("the field {} depends on its own previous value, or on a later field's",
                           record_.computed[place].name);
    }
    const auto has_given_key = [this](const language::Lookback& lookback) { return are_given(lookback.per); };
    if (!std::ranges::all_of(computation.lookbacks, has_given_key) || !are_given(computation.series_key))
      return "a key is a computed field";
    return {};
  }

  bool add_constraint(std::uint32_t number, const Constraint& constraint) {
    if (constraint.formula.op != Op::forall || constraint.formula.variable != 0) return false;
    const Expr& body = constraint.formula.operands.front();
    if (window_of(constraint, 0).momentary) return add_test_of_each_record(number, constraint, body);
    if (!constraint.aggregates.empty() || ++constraints_over_contexts_ > most_constraints_over_contexts) return false;
    if (constraint.reads_clock()) return add_timeout(number, constraint, body);
    if (!is_quantified(body)) return add_test_of_context(number, constraint, body);
    if (constraint.variables.size() != 2) return false;
    return contains(body, Op::exists) ? add_cover(number, constraint, body) : add_pair_join(number, constraint, body);
  }

  bool add_alarm(std::uint32_t number) {
    const language::Alarm& alarm = program_.alarms[number];
    const auto is_plain_piece = [](const language::Alarm::Piece& piece) {
      return !piece.term || is_plain(*piece.term);
    };
    if (!std::ranges::all_of(alarm.message, is_plain_piece)) return false;
    if (!alarm.closes_at_good_record) return true;

    GoodRecordPlan plan{number, alarm.constraint, {}};
    if (!window_of(program_.constraints[alarm.constraint], 0).momentary || (alarm.by_field && !alarm.by_field->front()))
      return false;
    if (alarm.by_field) plan.key.push_back(*alarm.by_field->front());
    for (const Expr& term : alarm.key) {
      if (term.op != Op::field) return false;
      plan.key.push_back(term.index);
    }
    plan_.good_records.push_back(plan);
    return are_given(plan.key);
  }

  ColumnPlan finish() && { return std::move(plan_); }

 private:
  [[nodiscard]] bool are_given(std::span<const std::uint32_t> fields) const {
    return std::ranges::all_of(fields, [this](std::uint32_t field) { return field < record_.fields.size(); });
  }

  [[nodiscard]] const Window& window_of(const Constraint& constraint, std::uint32_t variable) const {
    return program_.contexts[constraint.variables[variable].context].window;
  }

  bool add_test_of_each_record(std::uint32_t number, const Constraint& constraint, const Expr& body) {
    if (is_quantified(body) || constraint.reads_clock()) return false;
    RowTestPlan test{number, {constraint.variables[0].context, negation(body)}};
    for (const Expr& aggregate : constraint.aggregates) {
      const std::optional<std::uint32_t> place = add_aggregate(aggregate, constraint);
      if (!place) return false;
      test.aggregates.push_back(*place);
    }
    name_aggregates(test.violating.filter, constraint, test.aggregates);
    plan_.row_tests.push_back(std::move(test));
    return true;
  }

  static void name_aggregates(Expr& expr, const Constraint& constraint, std::span<const std::uint32_t> places) {
    if (expr.op == Op::aggregate) {
      expr = summary_of(expr, places[constraint.place_of(expr)]);
      return;
    }
    for (Expr& operand : expr.operands) name_aggregates(operand, constraint, places);
  }

  std::optional<std::uint32_t> add_aggregate(const Expr& aggregate, const Constraint& constraint) {
    const Window& window = window_of(constraint, aggregate.variable);
    Conditions conditions{aggregate.operands[0], {0, aggregate.variable}, record_};
    const auto is_inequality_of_records = [](const Expr& test) {
      return test.op == Op::unequal && test.operands[0].op == Op::record && test.operands[1].op == Op::record;
    };
    const bool leaves_out_own_row = std::erase_if(conditions.others, is_inequality_of_records) > 0;

    const Expr& term = aggregate.operands[1];
    const bool has_own_term = is_plain(term) && (free_variables(term) & only(0)) == 0;
    const bool is_of_one_key = conditions.are_plain && conditions.others.empty() && conditions.filters[0].empty();
    if (window.momentary || !has_own_term || !is_of_one_key || term.type == Type::text) return std::nullopt;
    if (window.last && sorted(window.per) != conditions.key) return std::nullopt;

    KeyedAggregatePlan plan{{constraint.variables[aggregate.variable].context, conditions.filter_with_key(1, record_)},
                            conditions.key,
                            swapped(term, aggregate.variable, 0),
                            {aggregate.kind(), aggregate.real},
                            leaves_out_own_row};
    const auto known = std::ranges::find(plan_.aggregates, plan);
    const auto place = static_cast<std::uint32_t>(known - plan_.aggregates.begin());
    if (known == plan_.aggregates.end()) plan_.aggregates.push_back(std::move(plan));
    return place;
  }

  bool add_test_of_context(std::uint32_t number, const Constraint& constraint, const Expr& body) {
    const Window& window = window_of(constraint, 0);
    const RowSelection violating{constraint.variables[0].context, negation(body)};
    if (window.last == 1) plan_.covers.push_back({number, sorted(window.per), violating});
    if (is_window_of_time(window)) plan_.row_tests.push_back({number, violating});
    return window.last == 1 || is_window_of_time(window);
  }

  /// It takes `now - r.at < TIMEOUT`, over each key's newest record.
  bool add_timeout(std::uint32_t number, const Constraint& constraint, const Expr& body) {
    const Window& window = window_of(constraint, 0);
    const std::optional<Expr> limit = body.op == Op::timed ? as_at_most(untimed(body)) : std::nullopt;
    if (window.last != 1 || !limit || limit->operands[0].op != Op::subtract || !is_constant(limit->operands[1]))
      return false;
    const std::vector<Expr>& ends = limit->operands[0].operands;
    if (ends[0].op != Op::now || ends[1].op != Op::field || ends[1].index != record_.time_field()) return false;

    const Value timeout = expr::Term{limit->operands[1]}.constant();
    if (!base::is_whole(timeout) || base::whole(timeout) <= 0 ||
        Duration{base::whole(timeout)} > std::chrono::years{100})
      return false;
    const Duration cover{base::whole(timeout) + (limit->op == Op::less ? 0 : 1)};
    const RowSelection members{constraint.variables[0].context};
    plan_.covers.push_back({number, sorted(window.per), members, members, cover, true});
    return !window.keep || cover < *window.keep;
  }

  /// It takes `forall x where ...: exists y: x.key == y.key and ...`.
  bool add_cover(std::uint32_t number, const Constraint& constraint, const Expr& body) {
    std::vector<Expr> excuses = body.op == Op::any ? body.operands : std::vector{body};
    const auto exists = std::ranges::find(excuses, Op::exists, &Expr::op);
    if (exists == excuses.end()) return false;
    const Conditions conditions{exists->operands.front(), {0, 1}, record_};
    excuses.erase(exists);

    const Window& owners = window_of(constraint, 0);
    const Window& witnesses = window_of(constraint, 1);
    const bool has_one_owner_of_each_key = owners.last == 1 && sorted(owners.per) == conditions.key;
    if (!conditions.are_plain || !conditions.others.empty() || !conditions.filters[0].empty()) return false;
    if (!is_window_of_time(witnesses) || !(is_window_of_time(owners) || has_one_owner_of_each_key)) return false;

    plan_.covers.push_back({number,
                            conditions.key,
                            {constraint.variables[0].context, negation(connect(Op::any, std::move(excuses)))},
                            RowSelection{constraint.variables[1].context, conditions.filter_with_key(1, record_)},
                            *witnesses.keep});
    return true;
  }

  /// It takes `forall a where ...: forall b: ...`, which is also what `not exists` becomes.
  bool add_pair_join(std::uint32_t number, const Constraint& constraint, const Expr& body) {
    std::vector<Expr> alternatives = body.op == Op::any ? body.operands : std::vector{body};
    const auto inner = std::ranges::find(alternatives, Op::forall, &Expr::op);
    if (inner == alternatives.end()) return false;
    *inner = Expr{inner->operands.front()};
    const Conditions conditions{negation(connect(Op::any, std::move(alternatives))), {0, 1}, record_};
    if (!conditions.are_plain || !is_window_of_time(window_of(constraint, 0)) ||
        !is_window_of_time(window_of(constraint, 1)))
      return false;

    PairSearchPlan search{
        .sides = {RowSelection{constraint.variables[0].context, conditions.filter_with_key(0, record_)},
                  RowSelection{constraint.variables[1].context, conditions.filter_with_key(1, record_)}},
        .key = conditions.key};
    const auto gives_grid = [&search](const Expr& test) { return find_grid(test, search); };
    if (search.key.empty() && std::ranges::none_of(conditions.others, gives_grid)) return false;

    auto join = std::ranges::find(plan_.pair_joins, search, &PairJoinPlan::search);
    if (join == plan_.pair_joins.end()) join = plan_.pair_joins.insert(join, {search});
    const Expr violated = connect(Op::all, conditions.others);
    join->rules.push_back({number, violated, canonical(violated) == canonical(swapped(violated, 0, 1))});
    return true;
  }

  const Program& program_;
  const RecordInfo& record_;
  ColumnPlan plan_;
  std::size_t constraints_over_contexts_ = 0;
};

}  // namespace

std::variant<ColumnPlan, std::string> plan_columns(const Program& program, const Strategies& strategies) {
  if (program.records.size() != 1) return "it has several record types";
  ColumnPlanner planner{program};
  if (std::string objection = planner.objection_to_declarations(); !objection.empty()) return objection;

  const std::size_t declared = program.constraints.size();
  for (std::uint32_t number = 0; number < strategies.constraints.size(); ++number) {
    if (planner.add_constraint(number, strategies.constraints[number].constraint)) continue;
    const std::size_t named = number < declared ? number : strategies.doubts[number - declared].constraint;
    return fmt::format("the constraint {} has no column operator", program.constraint_infos[named].name);
  }
  for (std::uint32_t number = 0; number < program.alarms.size(); ++number) {
    if (!planner.add_alarm(number))
      return fmt::format("the alarm {} has an aggregate in its message, or a key that is no field",
                         program.alarm_infos[number].name);
  }
  return std::move(planner).finish();
}

}  // namespace infuse::plan
