#include "state/migration.hpp"

#include <fmt/format.h>

#include "language/equivalence.hpp"
#include "plan/plan.hpp"

#include "syntax/text.hpp"

namespace infuse::state {
namespace {

using base::Element;
using language::Program;

[[noreturn]] void refuse(const std::string& why) { throw UsageError(syntax::printable("cannot reload: " + why)); }

/// Turns the records of one type into those of its namesake.
class Conversion {
 public:
  Conversion(const RecordInfo& from, const language::Computation& old_computation, const Program& program,
             store::Stores& stores) {
    const auto to = std::ranges::find(program.records, from.name, &RecordInfo::name);
    if (to == program.records.end()) return;
    to_ = &*to;
    store_ = &stores[static_cast<std::size_t>(to - program.records.begin())];
    for (std::size_t field = 0; field < language::field_count(*to); ++field)
      sources_.push_back(source_of(language::field_at(*to, field), from));
    for (const language::Check& check : program.computations[program.type_of(*to)].checks) {
      const auto has_its_field = [&](const language::Check& old) { return sources_[check.field] == old.field; };
      const auto old = std::ranges::find_if(old_computation.checks, has_its_field);
      if (old != old_computation.checks.end()) pair_renamed_tests(*old, check);
    }
    if (const auto time = to->time_field(); time && sources_[*time] && sources_[*time] != from.time_field())
      fault_ = fmt::format("'{}' would become the time of {}", to->fields[*time].name, to->name);
  }

  /// Null if its type is gone. One that is not live is only ever shown, so it may lack anything.
  Element* operator()(const Element& old, bool is_live) {
    if (!to_) return nullptr;
    values_.clear();
    for (const std::optional<std::uint32_t> source : sources_) {
      const FieldInfo& field = language::field_at(*to_, values_.size());
      if (values_.emplace_back(source ? old.values()[*source] : Value{}).missing() && !field.optional && is_live &&
          fault_.empty())
        fault_ = fmt::format("{}.{} would be required (a '?' makes it optional)", to_->name, field.name);
    }
    if (is_live && !fault_.empty()) refuse(fault_ + ", while records from before are live");
    return store_->make_like(old, values_.data());
  }

 private:
  /// A record that waits for its verdict is not tested again. So that a failure is not lost when its test is renamed,
  /// the field's new tests take the outcomes of those that are gone, in order.
  void pair_renamed_tests(const language::Check& old, const language::Check& check) {
    const auto is_gone = [this](const language::Test& test) { return std::ranges::count(sources_, test.outcome) == 0; };
    for (const language::Test& test : check.tests) {
      const auto gone = std::ranges::find_if(old.tests, is_gone);
      if (!sources_[test.outcome] && gone != old.tests.end()) sources_[test.outcome] = gone->outcome;
    }
  }

  std::optional<std::uint32_t> source_of(const FieldInfo& field, const RecordInfo& from) {
    for (std::uint32_t source = 0; source < language::field_count(from); ++source) {
      const FieldInfo& old = language::field_at(from, source);
      if (old.name != field.name) continue;
      if (old.type == field.type) return source;
      if (source >= language::first_hidden(from)) return std::nullopt;
      fault_ = fmt::format("{}.{} would change from {} to {}", from.name, old.name, base::a_name_of(old.type),
                           base::a_name_of(field.type));
    }
    return std::nullopt;
  }

  const RecordInfo* to_ = nullptr;
  store::Store* store_ = nullptr;
  std::vector<std::optional<std::uint32_t>> sources_;  // It is indexed by field.
  std::string fault_;
  std::vector<Value> values_;
};

void convert_records(Contents& contents, const Program& from, const Program& to, store::Stores& stores) {
  std::vector<Conversion> conversions;
  conversions.reserve(from.records.size());
  for (const RecordInfo& record : from.records)
    conversions.emplace_back(record, from.computations[from.type_of(record)], to, stores);
  const auto converted = [&](const Element* old, bool is_live) {
    return conversions[static_cast<std::size_t>(old->record - from.records.data())](*old, is_live);
  };
  const auto require = [&](Element* old) {
    if (std::ranges::count(to.records, old->record->name, &RecordInfo::name) == 0)
      refuse(fmt::format("the record type {} is gone, while some of it wait to be checked or for a verdict",
                         old->record->name));
    return old;
  };
  for (const Contents::Hold& hold : contents.holds) require(Contents::find(contents.live, hold.arrival));
  for (const series::SavedWait& wait : contents.look_aheads) require(Contents::find(contents.live, wait.arrival));
  for (auto& [time, record, group] : contents.waiting) {
    if (record) record = converted(require(record), true);
    for (auto& [context, id, tag, added] : group) {
      if (!language::is_same_context(context, from, to))
        refuse(fmt::format("the context {} has changed or is gone, while a change to it waits to be checked", context));
      if (added) added = converted(added, true);
    }
  }
  for (std::vector<Element*>* records : {&contents.suspects, &contents.far_behind}) {
    for (Element*& record : *records) {
      record = converted(require(record), true);
      if (!record->record->time_field())
        refuse(fmt::format("{} would lose its time, while one of them waits to be checked", record->record->name));
    }
  }
  for (Element*& element : contents.live) element = converted(element, true);
  for (Element*& element : contents.gone) element = converted(element, false);
  std::erase(contents.live, nullptr);
  std::erase(contents.gone, nullptr);
}

/// The series terms that have no history under the old rules.
void add_new_series_terms(const Contents& contents, const Program& program, std::vector<std::string>& names) {
  for (std::size_t type = 0; type < program.records.size(); ++type) {
    const RecordInfo& record = program.records[type];
    const language::Computation& computation = program.computations[type];
    const auto name_of = [&record](std::uint32_t field) { return record.fields[field].name; };
    const auto saved = std::ranges::find(contents.series, record.name, &series::SavedTable::record);
    const bool has_same_key =
        saved != contents.series.end() && std::ranges::equal(saved->key, computation.series_key, {}, {}, name_of);

    for (std::size_t place = 0; place < record.hidden.size(); ++place) {
      const std::string& name = record.hidden[place].name;
      if (is_series(computation.hidden[place].op) && !(has_same_key && std::ranges::count(saved->terms, name) > 0))
        names.push_back(name);
    }
  }
}

bool is_disputed(std::string_view constraint, const Program& program) {
  return std::ranges::any_of(program.resolutions, [&](const language::Resolution& resolution) {
    return resolution.policy == language::Resolution::Policy::worst &&
           program.constraint_infos[resolution.constraint].name == constraint;
  });
}

}  // namespace

std::vector<std::string> migrate(State& state, const Rules& old_rules, const Rules& new_rules, store::Stores& stores) {
  const Program &from = detail::Access::program(old_rules), &to = detail::Access::program(new_rules);
  convert_records(state.contents, from, to, stores);

  std::vector<std::string> partial;
  for (const ContextInfo& context : new_rules.contexts()) {
    if (language::is_same_context(context.name, from, to)) continue;
    const auto members = state.contents.members.extract(context.name);
    std::erase(state.contents.filled, context.name);
    const auto old = std::ranges::find(old_rules.contexts(), context.name, &ContextInfo::name);
    if (context.managed && members && !members.mapped().empty() && old->managed)
      refuse(fmt::format("{} would change from {} to {}, while it has elements", context.name, old->record->name,
                         context.record->name));
    if (!context.managed || old != old_rules.contexts().end()) partial.push_back(context.name);
  }

  add_new_series_terms(state.contents, to, partial);

  std::map<std::string, bool> is_same;
  for (const ConstraintInfo& constraint : old_rules.constraints())
    is_same[constraint.name] = language::is_same_constraint(constraint.name, from, to);
  std::erase_if(state.disputes, [&](const Cause& dispute) {
    return !is_same[dispute.constraint] || !is_disputed(dispute.constraint, to);
  });
  std::erase_if(state.alarms, [&](const auto& alarm) { return !language::has_same_keys(alarm.first, from, to); });
  for (auto& [name, keys] : state.alarms) {
    const auto alarm = std::ranges::find(new_rules.alarms(), name, &AlarmInfo::name);
    if (is_same[alarm->constraint]) continue;
    for (KeyState& key : keys) key.reasons.clear();
  }
  return partial;
}

}  // namespace infuse::state
