#include <infuse/checker.hpp>
#include <infuse/detail/text.hpp>

#include "api/lookup.hpp"
#include "base/values.hpp"
#include "plan/explain.hpp"
#include "plan/plan.hpp"
#include "syntax/stack.hpp"

namespace infuse {

namespace {

std::shared_ptr<const plan::Plans> loaded(std::string file_name, std::string_view text,
                                          std::vector<NamedValue> settings) {
  syntax::Report report{file_name, text};
  std::shared_ptr<const plan::Plans> plans;
  syntax::with_deep_stack([&] {
    language::Program program = language::load(report, settings, expr::evaluated);
    plans = std::make_shared<const plan::Plans>(
        plan::Origin{std::move(file_name), std::string{text}, std::move(settings)}, std::move(program));
  });
  return plans;
}

}  // namespace

Rules Rules::load(const std::string& path) { return parse(detail::read_source(path), path); }
Rules Rules::parse(std::string_view text, std::string file_name) {
  return Rules{loaded(std::move(file_name), text, {})};
}

Rules Rules::with_constants(const std::vector<NamedValue>& values) const {
  std::vector<NamedValue> settings = plans_->origin.settings;
  std::erase_if(settings,
                [&](const NamedValue& old) { return std::ranges::count(values, old.name(), &NamedValue::name) > 0; });
  settings.insert(settings.end(), values.begin(), values.end());
  return Rules{loaded(plans_->origin.file_name, plans_->origin.text, std::move(settings))};
}

std::span<const RecordInfo> Rules::records() const { return plans_->program.records; }
std::span<const ContextInfo> Rules::contexts() const {
  return std::span{plans_->program.context_infos}.first(plans_->program.declared_contexts);
}
std::span<const PredicateInfo> Rules::predicates() const { return plans_->program.predicates; }
std::span<const ConstraintInfo> Rules::constraints() const { return plans_->program.constraint_infos; }

const RecordInfo& Rules::record(std::string_view name) const {
  return records()[detail::index_of("record type", name, records())];
}

const ContextInfo& Rules::context(std::string_view name) const {
  return contexts()[detail::index_of("context", name, contexts())];
}

std::size_t Rules::readable_field(const RecordInfo& record, std::string_view name, Type as) {
  const std::size_t index = detail::readable_index(record, name);
  if (const Type type = language::field_at(record, index).type; !detail::converts(type, as)) {
    throw UsageError(fmt::format("{}.{} is {}, not {}", record.name, name, base::a_name_of(type), base::a_name_of(as)));
  }
  return index;
}

std::string explain(const Rules& rules) {
  std::string text;
  syntax::with_deep_stack([&] { text = plan::explain(detail::Access::program(rules)); });
  return text;
}

}  // namespace infuse
