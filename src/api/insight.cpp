#include <set>

#include <infuse/detail/insight.hpp>

#include "api/lookup.hpp"
#include "language/text_keys.hpp"
#include "runtime/core.hpp"

namespace infuse::detail {
namespace {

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
    for (std::size_t place = computation.fields.size(); place-- > 0;) {
      if (read_.contains(record.fields.size() + place)) gather_all(computation.fields[place].term);
    }
    if (key_.empty() && !computation.lookbacks.empty())
      key_.insert(computation.lookbacks[0].per.begin(), computation.lookbacks[0].per.end());
  }

  [[nodiscard]] Subject subject() const {
    Subject subject{&record_};
    for (std::size_t index = 0; index < language::field_count(record_); ++index) {
      const auto& [name, type, optional] = language::field_at(record_, index);
      if (key_.contains(index)) {
        subject.key.push_back(name);
      } else if (read_.contains(index) && type != Type::text && type != Type::time) {
        subject.fields.push_back(name);
      }
    }
    return subject;
  }

 private:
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

  void gather_all(const Expr& term) {
    if (term.op == Op::field) read_.insert(term.index);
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

void observe(Checker& checker, std::function<void(RecordView)> on_record) {
  const runtime::Call call{Access::core(checker)};
  call.core().trace([on_record = std::move(on_record), first_view = Access::program(call->rules()).first_view](
                        std::span<const window::Delta> step, Time) {
    for (const window::Delta& delta : step) {
      if (delta.source == window::pushed || (delta.enters && delta.element->managed && delta.source < first_view))
        on_record(Access::make<RecordView>(*delta.element));
    }
  });
}

Options options_of(const Checker& checker) {
  const runtime::Call call{Access::core(checker)};
  return call->options();
}

void count_refused(Checker& checker, std::uint64_t pushed, std::uint64_t refused) {
  const runtime::Call call{Access::core(checker)};
  call->count_refused(pushed, refused);
}

bool are_alike(const Rules& a, const Rules& b) {
  const plan::Origin &x = Access::plans(a).origin, &y = Access::plans(b).origin;
  const auto spelt = [](const NamedValue& setting) { return std::pair{setting.name(), to_string(setting.value())}; };
  return x.text == y.text && x.alarms_by == y.alarms_by && std::ranges::equal(x.settings, y.settings, {}, spelt, spelt);
}

void retag(Checker& checker, const std::function<std::uint64_t(std::uint64_t)>& new_tag) {
  const runtime::Call call{Access::core(checker)};
  const state::Contents contents = call->state().contents;
  for (const std::vector<base::Element*>* elements : {&contents.live, &contents.gone}) {
    for (base::Element* element : *elements) element->tag = new_tag(element->tag);
  }
  call->timeline().retag_waiting(new_tag);
}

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

bool is_momentary(const Rules& rules, std::string_view constraint) {
  const language::Program& program = Access::program(rules);
  const language::Constraint& own = program.constraints[index_of("constraint", constraint, rules.constraints())];
  return language::is_momentary(own, program) || language::is_resolved_at_once(own, program);
}

bool drops_records(const Rules& rules, std::string_view constraint) {
  const language::Program& program = Access::program(rules);
  const std::optional<std::size_t> resolution =
      program.constraints[index_of("constraint", constraint, rules.constraints())].resolution;
  return resolution && program.resolutions[*resolution].victims != 0;
}

std::vector<TextKey> text_keys(const Rules& rules) { return language::find_text_keys(Access::program(rules)); }

bool is_managed(RecordView record) { return Access::element(record).managed; }

std::optional<Time> time_if_late(RecordView record) {
  const base::Element& element = Access::element(record);
  return element.came_late() ? std::optional{element.time} : std::nullopt;
}

std::optional<Refusal> troubling_refusal(const Checker& checker) {
  const runtime::Call call{Access::core(checker)};
  const std::optional<Refusal>& first = call->delivery().first_refusal();
  return first && (runtime::is_malformed(*first) || call->stats().steps == 0) ? first : std::nullopt;
}

}  // namespace infuse::detail
