#include <infuse/checker.hpp>

#include "api/lookup.hpp"
#include "base/values.hpp"
#include "diagnose/explain.hpp"
#include "diagnose/warnings.hpp"
#include "partition/partitions.hpp"
#include "plan/plan.hpp"
#include "syntax/stack.hpp"

#include "syntax/text.hpp"

namespace infuse {

namespace {

std::shared_ptr<const plan::Plans> loaded(plan::Origin origin,
                                          const std::function<void(language::Program&)>& edit = nullptr) {
  syntax::Report report{origin.file_name, origin.text};
  std::shared_ptr<const plan::Plans> plans;
  syntax::with_deep_stack([&] {
    language::Program program = language::load(report, origin.settings, expr::evaluated);
    if (origin.alarms_by) language::add_alarms_by(origin.alarms_by->first, origin.alarms_by->second, program);
    if (edit) edit(program);
    plans = std::make_shared<const plan::Plans>(std::move(origin), std::move(program));
  });
  return plans;
}

}  // namespace

Rules Rules::load(const std::string& path) { return parse(syntax::read_source(path), path); }

Rules Rules::parse(std::string_view text, std::string file_name) {
  return Rules{loaded({std::move(file_name), std::string{text.substr(0, syntax::max_source_bytes + 1)}})};
}

Rules Rules::with_constants(const std::vector<NamedValue>& values) const {
  plan::Origin origin = plans_->origin;
  std::erase_if(origin.settings,
                [&](const NamedValue& old) { return std::ranges::count(values, old.name(), &NamedValue::name) > 0; });
  origin.settings.insert(origin.settings.end(), values.begin(), values.end());
  return Rules{loaded(std::move(origin))};
}

Rules Rules::with_alarms_by(std::string_view field, std::optional<Duration> clear_after) const {
  plan::Origin origin = plans_->origin;
  origin.alarms_by.emplace(field, clear_after);
  return Rules{loaded(std::move(origin))};
}

std::span<const AlarmInfo> Rules::alarms() const { return plans_->program.alarm_infos; }
std::span<const RecordInfo> Rules::records() const { return plans_->program.records; }
std::span<const ContextInfo> Rules::contexts() const {
  return std::span{plans_->program.context_infos}.first(plans_->program.declared_contexts);
}
std::span<const PredicateInfo> Rules::predicates() const { return plans_->program.predicates; }
std::span<const ConstraintInfo> Rules::constraints() const { return plans_->program.constraint_infos; }

const RecordInfo& Rules::record(std::string_view name) const {
  return records()[api::index_of("record type", name, records())];
}

const ContextInfo& Rules::context(std::string_view name) const {
  return contexts()[api::index_of("context", name, contexts())];
}

std::size_t Rules::readable_field(const RecordInfo& record, std::string_view name, Type as) {
  const std::size_t index = api::readable_index(record, name);
  if (const Type type = language::field_at(record, index).type; !detail::converts(type, as)) {
    throw UsageError(fmt::format("{}.{} is {}, not {}", record.name, name, base::a_name_of(type), base::a_name_of(as)));
  }
  return index;
}

std::string explain(const Rules& rules) {
  std::string text;
  syntax::with_deep_stack([&] { text = diagnose::explain(detail::Access::program(rules)); });
  return text;
}

std::vector<std::string> warnings(const Rules& rules) {
  std::vector<std::string> all;
  syntax::with_deep_stack([&] { all = diagnose::warnings(detail::Access::program(rules)); });
  return all;
}

std::vector<Partitioning> partitionings(const Rules& rules) {
  std::vector<Partitioning> all;
  syntax::with_deep_stack([&] { all = partition::partitionings(Access::program(rules)); });
  return all;
}

Rules Rules::with_only(std::span<const std::size_t> constraints) const {
  const auto is_unknown = [this](std::size_t place) { return place >= this->constraints().size(); };
  if (std::ranges::any_of(constraints, is_unknown) ||
      std::ranges::adjacent_find(constraints, std::greater_equal{}) != constraints.end())
    throw UsageError("with_only takes the places of some constraints, in rising order");
  const auto keep_only = [constraints](language::Program& program) { partition::keep_only(constraints, program); };
  return Rules{loaded(plans_->origin, keep_only)};
}

bool Rules::is_same_as(const Rules& other) const {
  const plan::Origin& own = plans_->origin;
  const plan::Origin& others = other.plans_->origin;
  const auto spelt = [](const NamedValue& setting) { return std::pair{setting.name(), to_string(setting.value())}; };
  return own.text == others.text && own.alarms_by == others.alarms_by &&
         std::ranges::equal(own.settings, others.settings, {}, spelt, spelt);
}

bool Rules::is_momentary(std::string_view constraint) const {
  const language::Program& program = plans_->program;
  const language::Constraint& own = program.constraints[api::index_of("constraint", constraint, constraints())];
  return language::is_momentary(own, program) || language::is_resolved_at_once(own, program);
}

const RecordInfo* Rules::tested_record(std::string_view constraint) const {
  const language::Program& program = plans_->program;
  const language::Constraint& own = program.constraints[api::index_of("constraint", constraint, constraints())];
  return own.test ? program.context_infos[own.variables.front().context].record : nullptr;
}

bool Rules::drops_records(std::string_view constraint) const {
  const language::Program& program = plans_->program;
  const language::Constraint& own = program.constraints[api::index_of("constraint", constraint, constraints())];
  return own.resolution && program.resolutions[*own.resolution].victims != 0;
}

}  // namespace infuse
