#include "partition/needs.hpp"

#include <fmt/format.h>

#include "syntax/units.hpp"

namespace infuse::partition {

Input input_of(std::uint32_t context, const language::Program& program) {
  return program.context_infos[context].managed ? Input{true, context} : Input{false, program.type_of(context)};
}

const RecordInfo& record_of(Input input, const language::Program& program) {
  return input.managed ? *program.context_infos[input.number].record : program.records[input.number];
}

Needs::Needs(std::span<const std::size_t> constraints, const language::Program& program) : program_(program) {
  for (const std::size_t number : constraints) {
    const language::Constraint& constraint = program.constraints[number];
    for (const language::Variable& variable : constraint.variables) add_context(variable.context);
    add_terms(constraint.formula, constraint.variables);
    if (constraint.resolution) note_unbounded("what 'resolve' drops can depend on every drop before it");
  }
  for (const language::Alarm& alarm : program.alarms) {
    if (!std::ranges::binary_search(constraints, alarm.constraint)) continue;
    alarms.push_back(&alarm);
    note_unbounded("an alarm can stay open for any time");
    for (const language::Variable& variable : alarm.variables) add_context(variable.context);
    for (const language::Expr& term : alarm.key) add_terms(term, alarm.variables);
    for (const language::Alarm::Piece& piece : alarm.message)
      add_terms(piece.term.value_or(language::Expr{}), alarm.variables);
    for (std::size_t variable = 0; alarm.by_field && variable < alarm.by_field->size(); ++variable) {
      if (const auto field = (*alarm.by_field)[variable]) add_field(alarm.variables[variable].context, *field);
    }
  }
}

void Needs::add_context(std::uint32_t context) {
  if (!contexts.insert(context).second) return;
  inputs.insert(input_of(context, program_));
  if (program_.context_infos[context].managed) return;
  const auto& [where, window] = program_.contexts[context];
  const std::string& name = program_.context_infos[context].name;
  if (!window.keep && !window.momentary) note_unbounded(fmt::format("{} keeps records for any time", name));
  if (window.passed) note_unbounded(fmt::format("{} holds only records that have passed", name));
  reach = std::max(reach, window.keep.value_or(Duration::zero()));
  add_terms(where, std::array{language::Variable{"", context}});
  for (const std::uint32_t field : window.per) add_field(context, field);
}

void Needs::add_terms(const language::Expr& expr, std::span<const language::Variable> variables) {
  if (expr.op == language::Op::field) add_field(variables[expr.variable].context, expr.index);
  for (const language::Expr& operand : expr.operands) {
    // An extern predicate may read any field of a record.
    const bool gives_record = expr.op == language::Op::call && operand.op == language::Op::record;
    const std::uint32_t context = gives_record ? variables[operand.variable].context : 0;
    for (std::size_t field = 0; gives_record && field < language::field_count(*program_.context_infos[context].record);
         ++field)
      add_field(context, field);
    add_terms(operand, variables);
  }
}

void Needs::add_field(std::uint32_t context, std::size_t field) {
  if (program_.context_infos[context].managed) return;
  const Duration kept = program_.contexts[context].window.keep.value_or(Duration::zero());
  reach = std::max(reach, kept + reach_of(program_.type_of(context), field));
}

Duration Needs::reach_of(std::size_t type, std::size_t field) {
  const RecordInfo& record = program_.records[type];
  if (field < record.fields.size()) return {};
  const auto [known, is_new] = field_reaches_.try_emplace({type, field});
  if (is_new) known->second = reach_of(type, program_.term_of(type, field));
  if (!known->second)
    note_unbounded(
        fmt::format("{}.{} builds on its own previous value", record.name, language::field_at(record, field).name));
  return known->second.value_or(Duration::zero());
}

Duration Needs::reach_of(std::size_t type, const language::Expr& term) {
  Duration longest = term.op == language::Op::field ? reach_of(type, term.index) : Duration::zero();
  for (const language::Expr& operand : term.operands) {
    const bool gives_record = term.op == language::Op::call && operand.op == language::Op::record;
    for (std::size_t field = 0; gives_record && field < language::field_count(program_.records[type]); ++field)
      longest = std::max(longest, reach_of(type, field));
    longest = std::max(longest, reach_of(type, operand));
  }
  if (is_series(term.op)) {
    types_with_series.insert(type);
    note_unbounded(fmt::format("a series of {} can reach back for any time", program_.records[type].name));
  }
  if (term.op != language::Op::previous) return longest;
  const std::size_t number = term.operands.front().variable - 1;
  const auto& [per, within] = program_.computations[type].lookbacks[number];
  lookbacks.emplace(type, number);
  for (const std::uint32_t field : per) longest = std::max(longest, reach_of(type, field));
  if (!within) note_unbounded(fmt::format("a 'previous' of {} has no 'within'", program_.records[type].name));
  return std::min(longest + within.value_or(Duration::zero()), syntax::max_duration);
}

void Needs::note_unbounded(std::string cause) {
  if (unbounded.empty()) unbounded = std::move(cause);
}

}  // namespace infuse::partition
