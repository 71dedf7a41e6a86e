#include "api/subjects.hpp"

#include <set>

#include "api/lookup.hpp"
#include "base/element.hpp"
#include "expr/term.hpp"
#include "language/text_keys.hpp"
#include "plan/plan.hpp"

#include <infuse/checker.hpp>

namespace infuse::api {
namespace {

using detail::Access;
using language::Expr;
using language::Op;

/// The fields of one record type that an alarm and its constraint read.
class Reads {
 public:
  Reads(const language::Program& program, const language::Alarm& alarm, const RecordInfo& record)
      : program_(program), alarm_(alarm), record_(record) {
    for (const Expr& term : alarm.key) gather(term, key_);
    for (std::uint32_t variable = 0; alarm.by_field && variable < alarm.by_field->size(); ++variable) {
      if (is_own(variable) && (*alarm.by_field)[variable]) key_.insert(*(*alarm.by_field)[variable]);
    }
    gather(program.constraints[alarm.constraint].formula, read_);
    if (key_.empty()) guess_key();
    const language::Computation& computation =
        program.computations[static_cast<std::size_t>(&record - program.records.data())];
    for (const std::size_t field : std::set<std::size_t>{read_}) gather_behind(field);
    if (key_.empty()) key_.insert(computation.series_key.begin(), computation.series_key.end());
    if (key_.empty() && !computation.lookbacks.empty())
      key_.insert(computation.lookbacks[0].per.begin(), computation.lookbacks[0].per.end());
  }

  [[nodiscard]] Subject subject() const {
    Subject subject{&record_};
    for (std::size_t index = 0; index < language::first_hidden(record_); ++index) {
      const auto& [name, type, optional] = language::field_at(record_, index);
      if (key_.contains(index)) {
        subject.key.push_back(name);
      } else if (read_.contains(index) && type != Type::text && type != Type::time) {
        subject.fields.push_back(name);
      }
    }
    gather_limits(program_.constraints[alarm_.constraint].formula, subject);
    return subject;
  }

 private:
  void gather_limits(const Expr& formula, Subject& subject) const {
    if (formula.premise) return;
    if (formula.is_connective() || formula.is_quantifier()) {
      for (const Expr& operand : formula.operands) gather_limits(operand, subject);
    }
    if (!formula.is_ordering()) return;
    for (const std::size_t side : {0, 1}) {
      const Expr& term = formula.operands[side];
      const Expr& field = term.op == Op::as_real ? term.operands.front() : term;
      const Expr& limit = formula.operands[1 - side];
      const bool is_number = limit.type == Type::real || limit.type == Type::integer;
      const bool is_shown =
          field.op == Op::field && is_own(field.variable) && field.index < language::first_hidden(record_);
      if (!is_number || !is_shown) continue;

      const std::string& name = language::field_at(record_, field.index).name;
      if (limit.op == Op::constant) {
        subject.limits.emplace_back(name, limit.value().get<double>());
      } else if (reads_only_key(limit, field.variable)) {
        subject.keyed_limits.push_back({name, evaluator_of(limit, field.variable)});
      }
    }
  }

  [[nodiscard]] bool reads_only_key(const Expr& term, std::uint32_t variable) const {
    if (term.op == Op::field) return term.variable == variable && key_.contains(term.index);
    const bool needs_checker = term.op == Op::record || term.op == Op::aggregate || term.op == Op::now ||
                               term.op == Op::call || term.is_quantifier();
    return !needs_checker &&
           std::ranges::all_of(term.operands, [&](const Expr& operand) { return reads_only_key(operand, variable); });
  }

  static std::function<Value(RecordView)> evaluator_of(const Expr& term, std::uint32_t variable) {
    return [compiled = expr::Term{term}, variable](RecordView record) {
      expr::Scope scope{};
      scope.bound.at(variable) = &Access::element(record);
      return compiled(scope);
    };
  }

  [[nodiscard]] bool is_own(std::uint32_t variable) const {
    return program_.context_infos[alarm_.variables[variable].context].record == &record_;
  }

  void gather(const Expr& expr, std::set<std::size_t>& fields) {
    if (expr.op == Op::field && is_own(expr.variable)) fields.insert(expr.index);
    const auto is_same_field = [&](const Expr& side) {
      return side.op == Op::field && side.index == expr.operands[0].index && is_own(side.variable);
    };
    if ((expr.op == Op::equal || expr.op == Op::unequal) && expr.operands[0].type != Type::real &&
        std::ranges::all_of(expr.operands, is_same_field))
      equated_.push_back(expr.operands[0].index);
    for (const Expr& operand : expr.operands) gather(operand, fields);
  }

  /// Adds the fields that a computed or a hidden one comes from.
  void gather_behind(std::size_t field) {
    if (field >= record_.fields.size()) gather_all(program_.term_of(program_.type_of(record_), field));
  }

  void gather_all(const Expr& term) {
    if (term.op == Op::field && read_.insert(term.index).second) gather_behind(term.index);
    for (const Expr& operand : term.operands) gather_all(operand);
  }

  void guess_key() {
    for (std::uint32_t variable = 0; variable < alarm_.variables.size() && key_.empty(); ++variable) {
      const std::vector<std::uint32_t>& per = program_.contexts[alarm_.variables[variable].context].window.per;
      if (is_own(variable)) key_.insert(per.begin(), per.end());
    }
    if (key_.empty() && !equated_.empty()) key_.insert(equated_.front());
  }

  const language::Program& program_;
  const language::Alarm& alarm_;
  const RecordInfo& record_;
  std::set<std::size_t> key_;
  std::set<std::size_t> read_;
  std::vector<std::size_t> equated_;
};

}  // namespace

std::vector<Subject> subjects(const Rules& rules, const AlarmInfo& alarm) {
  const language::Program& program = Access::program(rules);
  const language::Alarm& own = program.alarms[index_of(alarm, rules.alarms())];
  std::vector<Subject> all;
  for (const language::Variable& variable : own.variables) {
    const RecordInfo* const record = program.context_infos[variable.context].record;
    if (!variable.aggregated && std::ranges::count(all, record, &Subject::record) == 0)
      all.push_back(Reads{program, own, *record}.subject());
  }
  return all;
}

std::uint64_t arrival_of(RecordView record) { return Access::element(record).arrival; }

std::vector<language::TextKey> text_keys(const Rules& rules) {
  return language::find_text_keys(Access::program(rules));
}

}  // namespace infuse::api
