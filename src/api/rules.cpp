#include <infuse/checker.hpp>
#include <infuse/detail/text.hpp>

#include "api/lookup.hpp"
#include "base/values.hpp"
#include "plan/explain.hpp"
#include "plan/plan.hpp"
#include "syntax/stack.hpp"

namespace infuse {

Rules Rules::load(const std::string& path) { return parse(detail::read_source(path), path); }

Rules Rules::parse(std::string_view text, std::string file_name) {
  syntax::Report report{std::move(file_name), text};
  std::shared_ptr<const plan::Plans> plans;
  syntax::with_deep_stack([&] { plans = std::make_shared<const plan::Plans>(language::load(report)); });
  return Rules{std::move(plans)};
}

std::span<const RecordInfo> Rules::records() const { return plans_->program.records; }
std::span<const ContextInfo> Rules::contexts() const { return plans_->program.context_infos; }
std::span<const PredicateInfo> Rules::predicates() const { return plans_->program.predicates; }
std::span<const ConstraintInfo> Rules::constraints() const { return plans_->program.constraint_infos; }

const RecordInfo& Rules::record(std::string_view name) const {
  return records()[detail::index_of("record type", name, records())];
}

const ContextInfo& Rules::context(std::string_view name) const {
  return contexts()[detail::index_of("context", name, contexts())];
}

std::size_t Rules::readable_field(const RecordInfo& record, std::string_view name, Type as) {
  const std::size_t index = detail::index_of("field", name, std::span{record.fields});
  if (const Type type = record.fields[index].type; !detail::converts(type, as)) {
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
