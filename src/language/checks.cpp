#include "language/checks.hpp"

#include <algorithm>
#include <numeric>

#include "language/typing.hpp"

namespace infuse::language {
namespace {

/// The field that a `passed` context of this type reads in place of the given one.
std::uint32_t passed_field(std::size_t type, std::uint32_t field, const Program& program) {
  const std::vector<Check>& checks = program.computations[type].checks;
  const auto check = std::ranges::find(checks, field, &Check::field);
  return check == checks.end() ? field : *check->passed_value;
}

void read_passed_values(Expr& expr, std::span<const Variable> variables, const Program& program) {
  if (expr.op == Op::field) {
    const std::uint32_t context = variables[expr.variable].context;
    if (program.contexts[context].window.passed)
      expr.index = passed_field(program.type_of(context), expr.index, program);
  }
  for (Expr& operand : expr.operands) read_passed_values(operand, variables, program);
}

void add_passed_values(std::size_t type, Symbols& symbols) {
  for (Check& check : symbols.program.computations[type].checks) {
    if (check.passed_value) return;
    const FieldInfo field = field_at(symbols.program.records[type], check.field);
    check.passed_value = symbols.add_hidden_field(type, "passed " + field.name, field.type,
                                                  {.op = Op::field, .type = field.type, .index = check.field});
  }
}

}  // namespace

std::vector<DeclaredTest> tests_of(const Declaration& check, const Symbols& symbols, syntax::Report& report) {
  constexpr std::size_t max_tests = 10'000;
  if (symbols.program.constraints.size() + check.checked.size() * check.tests.size() > max_tests) {
    report.error(check.name.offset,
                 fmt::format("the rules have more than the limit of {} tests and constraints", max_tests));
    report.throw_if_failed();
  }

  std::vector<DeclaredTest> tests;
  for (const auto& [record_name, field_name] : check.checked) {
    const std::optional<std::uint32_t> type = symbols.records.resolve(record_name, report);
    const std::optional<std::uint32_t> field = type ? symbols.fields[*type].resolve(field_name, report) : std::nullopt;
    if (!field) continue;
    for (const TestClause& clause : check.tests) tests.push_back({&clause, *type, *field});
  }
  return tests;
}

std::string name_of(const DeclaredTest& test, const Program& program) {
  return fmt::format("{}_{}", field_at(program.records[test.type], test.field).name, test.clause->name.text);
}

std::optional<Constraint> add_test(const DeclaredTest& test, Symbols& symbols, syntax::Report& report) {
  const auto& [clause, type, field] = test;
  const std::uint32_t outcome =
      symbols.add_hidden_field(type, "test " + name_of(test, symbols.program), Type::boolean, {});
  std::optional<Constraint> constraint = Typing{symbols, report}.test(
      clause->formula, type, {std::string{clause->name.text}, clause->is_suspect, field, outcome});
  if (!constraint) return std::nullopt;

  RecordInfo& record = symbols.program.records[type];
  std::vector<Check>& checks = symbols.program.computations[type].checks;
  auto check = std::ranges::find(checks, field, &Check::field);
  if (check == checks.end()) {
    record.checked.push_back(field_at(record, field).name);
    check = checks.insert(check, {field, {}});
  }
  check->tests.push_back(*constraint->test);
  return constraint;
}

std::string_view severity_of(const Test& test) { return test.is_suspect ? "suspect" : "fail"; }

Alarm usual_alarm(std::uint32_t constraint, const Program& program) {
  Alarm alarm{.constraint = constraint,
              .variables = program.constraints[constraint].variables,
              .message = {{program.constraint_infos[constraint].message}},
              .closes_at_good_record = true};
  alarm.aliases.resize(alarm.variables.size());
  std::iota(alarm.aliases.begin(), alarm.aliases.end(), 0);

  const std::size_t type = program.type_of(alarm.variables.front().context);
  for (const std::uint32_t field : program.computations[type].series_key)
    alarm.key.push_back({.op = Op::field, .type = field_at(program.records[type], field).type, .index = field});
  return alarm;
}

void fill_in_from_usual(Alarm& declared, const Program& program) {
  if (declared.wait || declared.clear_after) return;
  if (declared.key.empty()) declared.key = usual_alarm(declared.constraint, program).key;

  // A good record can close a key only if that record alone says what its key is.
  declared.closes_at_good_record =
      std::ranges::all_of(declared.key, [](const Expr& term) { return (free_variables(term) & ~only(0)) == 0; });
}

void hide_failed_values(Symbols& symbols) {
  Program& program = symbols.program;
  for (std::uint32_t number = 0; number < program.declared_contexts; ++number) {
    Context& context = program.contexts[number];
    if (!context.window.passed) continue;

    const std::size_t type = program.type_of(number);
    add_passed_values(type, symbols);
    read_passed_values(context.where, std::array{Variable{"", number}}, program);
    for (std::uint32_t& field : context.window.per) field = passed_field(type, field, program);
  }

  for (Constraint& constraint : program.constraints) {
    read_passed_values(constraint.formula, constraint.variables, program);
    constraint.aggregates = aggregates_in(constraint.formula);
  }
  for (Alarm& alarm : program.alarms) {
    for (Expr& term : alarm.key) read_passed_values(term, alarm.variables, program);
    for (Alarm::Piece& piece : alarm.message) {
      if (piece.term) read_passed_values(*piece.term, alarm.variables, program);
    }
  }
}

}  // namespace infuse::language
