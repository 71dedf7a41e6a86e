// Records, violations and alarms, as the application reads them.
#include <array>

#include <infuse/outcome.hpp>

#include "alarm/episode.hpp"
#include "api/lookup.hpp"
#include "base/element.hpp"
#include "base/values.hpp"
#include "language/flags.hpp"
#include "plan/plan.hpp"

namespace infuse {
namespace {

std::uint64_t arrival(const Binding& binding) { return detail::Access::element(binding.record).arrival; }

std::span<const language::Check> checks_of(const Record& record) {
  if (record.is_managed()) return {};
  const language::Program& program = detail::Access::program(detail::Access::rules(record));
  return program.computations[program.type_of(record.info())].checks;
}

}  // namespace

bool Verdict::passed_unchecked() const { return passed() && detail::Access::element(record).is_unscreened(); }

std::vector<FieldFlag> Verdict::flags() const {
  const Value* const values = detail::Access::element(record).values();
  std::vector<FieldFlag> all;
  all.reserve(checks_of(record).size());
  for (const language::Check& check : checks_of(record)) {
    FieldFlag& own =
        all.emplace_back(FieldFlag{language::field_at(record.info(), check.field).name, flag_of(check, values)});
    for (const language::Test& test : check.tests) {
      if (was_false(test, values)) own.tests.emplace_back(test.name);
    }
  }
  return all;
}

Value Verdict::clean_value(std::string_view field) const {
  const Value* const values = detail::Access::element(record).values();
  const std::size_t index = api::readable_index(record.info(), field);
  const std::span<const language::Check> checks = checks_of(record);
  const auto check = std::ranges::find(checks, index, &language::Check::field);
  return check != checks.end() && flag_of(*check, values) == Flag::fail ? Value{} : values[index];
}

std::string_view name_of(AlarmEvent::Cause cause) {
  constexpr std::array<std::string_view, 4> names{"recovered", "expired", "reloaded", "retired"};
  return names.at(static_cast<std::size_t>(cause));
}

std::string_view name_of(Refusal::Reason reason) {
  constexpr std::array<std::string_view, 9> names{
      "bad_field",      "bad_id",    "too_late",    "too_far_ahead", "too_many_elements",
      "too_far_behind", "bad_value", "bad_message", "retired"};
  return names.at(static_cast<std::size_t>(reason));
}

std::string RecordView::id() const { return base::id_text(element_->id); }
std::uint64_t RecordView::tag() const { return element_->tag; }
const RecordInfo& RecordView::info() const { return *element_->record; }
std::span<const Value> RecordView::values() const { return {element_->values(), info().fields.size()}; }

std::optional<Time> RecordView::time() const {
  const std::optional<std::size_t> field = info().time_field();
  return field ? values()[*field].get<std::optional<Time>>() : std::nullopt;
}

std::optional<Time> RecordView::time_if_late() const {
  return element_->came_late() ? std::optional{element_->time} : std::nullopt;
}

bool RecordView::is_managed() const { return element_->managed; }

Value RecordView::operator[](std::string_view field) const {
  return element_->values()[api::readable_index(info(), field)];
}

Value RecordView::at(const RecordInfo* record, std::size_t index) const {
  if (record == element_->record) return element_->values()[index];
  if (element_->is_inherited() && record->name == info().name) return (*this)[language::field_at(*record, index).name];
  throw UsageError(fmt::format("this handle is not for a field of these rules' {}", info().name));
}

Record::Record(const base::Element& element, const Rules& rules) : RecordView(element), rules_(rules) {
  element.share();
}
Record::Record(const Record& other) noexcept : RecordView(other), rules_(other.rules_) { element_->share(); }
Record::~Record() { element_->release(); }

Record& Record::operator=(const Record& other) noexcept {
  Record copy = other;
  std::swap(element_, copy.element_);
  rules_ = copy.rules_;
  return *this;
}

std::optional<Record> Violation::find(std::string_view variable) const {
  const auto binding = std::ranges::find(bindings_, variable, &Binding::variable);
  return binding == bindings_.end() ? std::nullopt : std::optional{binding->record};
}

const Record& Violation::operator[](std::string_view variable) const {
  const auto binding = std::ranges::find(bindings_, variable, &Binding::variable);
  if (binding == bindings_.end()) {
    throw UsageError(
        fmt::format("this violation of {} does not bind '{}'; find() asks safely", constraint(), variable));
  }
  return binding->record;
}

std::string Violation::reason() const {
  const plan::Plans& plans = detail::Access::plans(rules_);
  const auto constraint = static_cast<std::size_t>(info_ - plans.program.constraint_infos.data());
  const std::vector<language::Variable>& variables = plans.program.constraints[constraint].variables;
  expr::Scope scope;
  language::Variables bound = 0;
  for (std::uint32_t number = 0; const Binding& binding : bindings_) {
    while (variables[number].name.data() != binding.variable.data()) ++number;
    scope.bound[number] = &detail::Access::element(binding.record);
    bound |= language::only(number);
  }
  return plans.reasons(constraint).of(scope, bound, static_cast<const reason::Readings*>(readings_.get()));
}

bool Violation::operator==(const Violation& other) const {
  // Sibling quantifiers can share a name, so within one rule file a variable is told by the address of its name.
  const bool same_rules = info_ == other.info_;
  return constraint() == other.constraint() &&
         std::ranges::equal(bindings_, other.bindings_, [&](const Binding& a, const Binding& b) {
           const bool same_variable = same_rules ? a.variable.data() == b.variable.data() : a.variable == b.variable;
           return same_variable && base::is_same(detail::Access::element(a.record), detail::Access::element(b.record));
         });
}

std::size_t Violation::hash() const noexcept {
  std::uint64_t hash = base::hash(0, constraint());
  for (const Binding& binding : bindings_) hash = base::mix(hash, arrival(binding));
  return hash;
}

const AlarmInfo& Alarm::info() const { return episode_->info; }
std::span<const Value> Alarm::key() const { return episode_->key; }
std::optional<Time> Alarm::since() const { return episode_->since; }
const std::string& Alarm::message() const { return episode_->message; }
const Violation& Alarm::violation() const { return episode_->violation; }

}  // namespace infuse
