#include "plan/required_values.hpp"

#include "language/doubt.hpp"

namespace infuse::plan {
namespace {

class RequiredValueFinder {
 public:
  RequiredValueFinder(const language::Constraint& constraint, const language::Program& program, LayoutBuilder& layouts)
      : constraint_(constraint), program_(program), layouts_(layouts) {
    // A test's own premise passes over a missing value, which does not make that a value that was checked.
    excuse_fields_tested_as_missing(constraint.test ? language::Outline{constraint.formula}.conclusion
                                                    : constraint.formula);
  }

  RequiredValues find() {
    RequiredValues required;
    const language::Outline outline{constraint_.formula};
    if (constraint_.test && !constraint_.test->takes_missing) {
      for (RequiredValue& value : values_of({.op = Op::field, .index = constraint_.test->field})) {
        value.may_have_gaps = true;
        required.of_premises.push_back(std::move(value));
      }
    }
    for (const Expr& negated : outline.negated_premises) {
      for (const RequiredValue& value : values_of(negated)) required.of_premises.push_back(value);
    }
    for (const Expr& negated : outline.negated_premises) {
      const language::Variables free = free_variables(negated);
      if (!std::has_single_bit(free) || !is_plain(negated) || is_quantified(negated)) continue;
      const std::uint32_t variable = std::countr_zero(free);
      premises_[variable].insert(canonical(swapped(negation(negated), variable, 0)));
    }
    add_tests(outline.conclusion, required);
    for (const std::uint32_t variable : language::listed(outline.variables)) {
      const std::uint32_t context = constraint_.variables[variable].context;
      std::set<std::uint32_t> fields;
      for (const Expr& test : conjuncts(program_.contexts[context].where))
        gather_given(test, program_.type_of(context), fields);
      for (const std::uint32_t field : fields) {
        if (field < program_.context_infos[context].record->fields.size())
          required.of_contexts.push_back({program_.type_of(context), field});
      }
    }
    return required;
  }

 private:
  using Expr = language::Expr;
  using Op = language::Op;
  using Field = std::pair<std::uint32_t, std::uint32_t>;  // A variable, and one of its given fields or series terms.

  /// Whether the expression is missing or unknown whenever one of its operands is.
  static bool needs_all_operands(const Expr& expr) {
    if (expr.op == Op::aggregate)
      return expr.kind() != language::Aggregate::count && expr.kind() != language::Aggregate::count_distinct;
    if (is_series(expr.op))
      return expr.op == Op::step || expr.op == Op::rate || expr.op == Op::run || expr.op == Op::held;
    return expr.op != Op::choice && expr.op != Op::coalesce && expr.op != Op::missing && expr.op != Op::call &&
           !expr.is_connective() && !expr.is_quantifier();
  }

  /// The expression is over one record of the type. A computed field stands for what it is computed from.
  void gather_given(const Expr& expr, std::size_t type, std::set<std::uint32_t>& fields) {
    if (expr.op == Op::field) {
      const std::set<std::uint32_t>& own = given_behind(type, expr.index);
      fields.insert(own.begin(), own.end());
    } else if (needs_all_operands(expr) && expr.op != Op::previous) {
      for (const Expr& operand : expr.operands) gather_given(operand, type, fields);
    }
  }

  const std::set<std::uint32_t>& given_behind(std::size_t type, std::uint32_t field) {
    const auto [known, is_new] = given_behind_.try_emplace({type, field});
    const std::vector<FieldInfo>& given = program_.records[type].fields;
    if (is_new && field >= given.size()) {
      const Expr& term = program_.term_of(type, field);
      gather_given(term, type, known->second);
      // A series term is missing at first, but one that is never there has checked nothing. `since` is an exception: it
      // is missing for as long as all is well.
      if (is_series(term.op) && term.op != Op::since) known->second.insert(field);
    } else if (is_new && given[field].optional) {
      known->second.insert(field);
    }
    return known->second;
  }

  void gather(const Expr& expr, std::set<Field>& fields) {
    if (expr.op == Op::field) {
      const std::size_t type = program_.type_of(constraint_.variables[expr.variable].context);
      for (const std::uint32_t field : given_behind(type, expr.index)) fields.emplace(expr.variable, field);
    } else if (expr.op == Op::one_of) {
      gather(expr.operands.front(), fields);
    } else if (needs_all_operands(expr)) {
      for (const Expr& operand : expr.operands) gather(operand, fields);
    }
  }

  void excuse_fields_tested_as_missing(const Expr& expr) {
    if (expr.op == Op::missing) gather(expr.operands.front(), excused_);
    for (const Expr& operand : expr.operands) excuse_fields_tested_as_missing(operand);
  }

  std::vector<RequiredValue> values_of(const Expr& test) {
    std::set<Field> fields;
    gather(test, fields);
    std::vector<RequiredValue> values;
    for (const auto& [variable, field] : fields) {
      if (excused_.contains({variable, field})) continue;
      const std::uint32_t context = constraint_.variables[variable].context;
      const RecordInfo& record = *program_.context_infos[context].record;
      const FieldInfo& info = language::field_at(record, field);
      LayoutBuilder::Selection selection{context, premises_[variable]};
      const std::uint32_t reaching = layouts_.add_counter(selection);
      const Expr value{.op = Op::field, .type = info.type, .index = field};
      selection.filter.insert(operation(Op::missing, Type::boolean, {value}));
      values.push_back({info.name, reaching, layouts_.add_counter(selection),
                        constraint_.variables[variable].aggregated || field >= record.fields.size()});
    }
    add_partial_terms(test, values);
    return values;
  }

  /// A division by zero leaves a test as undecided as a missing field does.
  void add_partial_terms(const Expr& expr, std::vector<RequiredValue>& values) {
    const language::Variables free = free_variables(expr);
    if (language::is_partial(expr) && is_plain(expr) && std::has_single_bit(free)) {
      const std::uint32_t variable = std::countr_zero(free);
      const Expr term = swapped(expr, variable, 0);
      const std::uint32_t context = constraint_.variables[variable].context;
      LayoutBuilder::Selection selection{context, premises_[variable]};
      const std::uint32_t reaching = layouts_.add_counter(selection);

      // Where an operand is missing, that is counted already.
      selection.filter.insert(operation(Op::missing, Type::boolean, {term}));
      for (const Expr& operand : term.operands) {
        if (!is_constant(operand)) selection.filter.insert(negation(operation(Op::missing, Type::boolean, {operand})));
      }
      values.push_back({bare_spelling(term, program_, *program_.context_infos[context].record), reaching,
                        layouts_.add_counter(selection)});
    }
    if (expr.op == Op::aggregate || expr.op == Op::one_of || !needs_all_operands(expr)) return;
    for (const Expr& operand : expr.operands) add_partial_terms(operand, values);
  }

  /// An equality of two records' fields only pairs them up, so it does not show that anything was decided.
  void add_tests(const Expr& formula, RequiredValues& required) {
    if (formula.is_connective() || formula.is_quantifier()) {
      for (const Expr& operand : formula.operands) add_tests(operand, required);
      return;
    }
    std::vector<RequiredValue> values = values_of(formula);
    const bool pairs_records = (formula.op == Op::equal || formula.op == Op::unequal) &&
                               std::ranges::all_of(formula.operands, &Expr::reads_variable);
    if (!values.empty() || !(pairs_records || formula.premise)) required.of_tests.push_back(std::move(values));
  }

  const language::Constraint& constraint_;
  const language::Program& program_;
  LayoutBuilder& layouts_;
  std::set<Field> excused_;
  std::map<std::uint32_t, std::set<Expr>> premises_;  // For each variable, the premises on it alone.
  std::map<std::pair<std::size_t, std::uint32_t>, std::set<std::uint32_t>>
      given_behind_;  // They are found by type and field.
};

}  // namespace

RequiredValues required_values(const language::Constraint& constraint, const language::Program& program,
                               LayoutBuilder& layouts) {
  return RequiredValueFinder{constraint, program, layouts}.find();
}

}  // namespace infuse::plan
