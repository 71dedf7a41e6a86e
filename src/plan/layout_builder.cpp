#include "plan/layout_builder.hpp"

#include <numeric>

namespace infuse::plan {

LayoutBuilder::LayoutBuilder(const language::Program& program)
    : program_(program), keys_(program.records.size()), marks_(program.contexts.size()) {
  layouts_.contexts.resize(program.contexts.size());
  for (const RecordInfo& record : program.records) {
    const auto& [fields, memories] = program.computations[layouts_.types.size()];
    Layout& layout =
        layouts_.types.emplace_back(Layout{.time_field = language::time_field(record), .memories = memories});
    layout.hold = program.holds[layouts_.types.size() - 1];
    for (const auto& [term, needed] : fields)
      layout.computed.push_back({expr::Term{term}, record.computed[layout.computed.size()].type, needed});
  }
}

std::uint32_t LayoutBuilder::add_key(const Selection& selection, const expr::KeyPlan& key) {
  const std::size_t type = program_.type_of(selection.context);
  Layout& layout = layouts_.types[type];
  const auto [known, is_new] = keys_[type].try_emplace(key, layout.keys.size());
  if (is_new) {
    expr::Key compiled{key};
    layout.words += compiled.words();
    layout.keys.push_back({layout.words, std::move(compiled)});
  }
  std::vector<std::uint32_t>& needed = marks_[selection.context][selection.filter].keys;
  if (std::ranges::count(needed, known->second) == 0) needed.push_back(known->second);
  return layout.keys[known->second].offset;
}

Layouts LayoutBuilder::finish(const std::vector<std::uint32_t>& stand_ins, Steps steps) && {
  std::vector<std::vector<std::uint32_t>> by_type(layouts_.types.size());
  std::map<std::string_view, std::uint32_t> by_name;
  for (std::uint32_t context = 0; context < program_.first_view; ++context) {
    ++layouts_.contexts[stand_ins[context]].stands_for;
    if (stand_ins[context] != context) continue;
    by_type[program_.type_of(context)].push_back(context);
    by_name.emplace(program_.context_infos[context].name, context);
  }
  for (std::size_t type = 0; type < by_type.size(); ++type) {
    Layout& layout = layouts_.types[type];
    add_cohorts(layout, by_type[type], steps);
    std::vector<expr::Sieve::Route> wheres;
    for (const Cohort& cohort : std::span{layouts_.cohorts}.subspan(layout.first_cohort)) {
      for (const std::uint32_t context : cohort.contexts) {
        add_marks(layout, context);
        if (!program_.context_infos[context].managed)
          wheres.push_back({context, conjuncts(program_.contexts[context].where)});
      }
    }
    layout.wheres = expr::Sieve{std::move(wheres)};
    layout.words += static_cast<std::uint32_t>((layout.marks.size() + 63) / 64);
  }
  for (std::uint32_t context = 0; context < program_.first_view; ++context)
    layouts_.contexts[context].cohort = layouts_.contexts[stand_ins[context]].cohort;
  for (std::uint32_t rank = 0; const auto& [name, context] : by_name)
    layouts_.cohorts[layouts_.contexts[context].cohort].name_rank = rank++;
  return std::move(layouts_);
}

/// With Steps::change each context is a cohort, and they are in the order declared.
void LayoutBuilder::add_cohorts(Layout& layout, const std::vector<std::uint32_t>& contexts, Steps steps) {
  std::vector<Cohort>& cohorts = layouts_.cohorts;
  layout.first_cohort = static_cast<std::uint32_t>(cohorts.size());
  std::map<language::Window, std::size_t> by_window;
  for (const std::uint32_t context : contexts) {
    const language::Window& window = program_.contexts[context].window;
    const bool alone = program_.context_infos[context].managed || window.last || steps == Steps::change;
    const std::size_t number = alone ? cohorts.size() : by_window.try_emplace(window, cohorts.size()).first->second;
    if (number == cohorts.size()) cohorts.push_back({window});
    cohorts[number].contexts.push_back(context);
    layout.has_passed_contexts |= window.passed;
    if (window.momentary) layout.momentary_cohort = number;
    layouts_.contexts[context].cohort = static_cast<std::uint32_t>(number);
  }
  layout.cohorts = static_cast<std::uint32_t>(cohorts.size()) - layout.first_cohort;
  layout.marks.resize(layout.cohorts);
}

/// A view's marks go with those of its context.
void LayoutBuilder::add_marks(Layout& layout, std::uint32_t context) {
  layouts_.contexts[context].bit = static_cast<std::uint32_t>(layout.marks.size());
  std::vector<expr::Sieve::Route> filters;
  for (std::uint32_t own = context; own < marks_.size(); own += program_.first_view) {
    if (own != context && marks_[own].empty()) break;
    marks_[own].try_emplace({});  // which sorts first
    layouts_.contexts[own].cohort = layouts_.contexts[context].cohort;
    for (auto& [filter, mark] : marks_[own]) {
      filters.push_back({static_cast<std::uint32_t>(layout.marks.size()), {filter.begin(), filter.end()}});
      mark.context = own;
      mark.in_view = own != context;
      layout.marks.push_back(std::move(mark));
    }
  }
  layouts_.contexts[context].filters = expr::Sieve{std::move(filters)};
}

}  // namespace infuse::plan
