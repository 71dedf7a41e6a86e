#include "plan/layout_builder.hpp"

#include <numeric>

namespace infuse::plan {

LayoutBuilder::LayoutBuilder(const language::Program& program)
    : program_(program), keys_(program.records.size()), marks_(program.contexts.size()) {
  layouts_.contexts.resize(program.contexts.size());
  for (const RecordInfo& record : program.records) {
    const auto& [fields, lookbacks] = program.computations[layouts_.types.size()];
    ElementLayout& layout =
        layouts_.types.emplace_back(ElementLayout{.time_field = record.time_field(), .lookbacks = lookbacks});
    layout.hold = program.holds[layouts_.types.size() - 1];
    for (const auto& [term, needed] : fields)
      layout.computed.push_back({expr::Term{term}, record.computed[layout.computed.size()].type, needed});
  }
}

std::uint32_t LayoutBuilder::add_key(const Selection& selection, const expr::KeyPlan& key) {
  const std::size_t type = program_.type_of(selection.context);
  ElementLayout& layout = layouts_.types[type];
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

ElementLayouts LayoutBuilder::finish(const std::vector<std::uint32_t>& stand_ins, Steps steps) && {
  std::vector<std::vector<std::uint32_t>> by_type(layouts_.types.size());
  std::map<std::string_view, std::uint32_t> by_name;
  for (std::uint32_t context = 0; context < program_.first_view; ++context) {
    ++layouts_.contexts[stand_ins[context]].stands_for;
    if (stand_ins[context] != context) continue;
    by_type[program_.type_of(context)].push_back(context);
    by_name.emplace(program_.context_infos[context].name, context);
  }
  for (std::size_t type = 0; type < by_type.size(); ++type) {
    ElementLayout& layout = layouts_.types[type];
    add_window_groups(layout, by_type[type], steps);
    std::vector<expr::ConditionTrie::Route> wheres;
    for (const WindowGroup& window_group : std::span{layouts_.window_groups}.subspan(layout.first_window_group)) {
      for (const std::uint32_t context : window_group.contexts) {
        add_marks(layout, context);
        if (!program_.context_infos[context].managed)
          wheres.push_back({context, conjuncts(program_.contexts[context].where)});
      }
    }
    layout.wheres = expr::ConditionTrie{std::move(wheres)};
    layout.words += static_cast<std::uint32_t>((layout.marks.size() + 63) / 64);
  }
  for (std::uint32_t context = 0; context < program_.first_view; ++context)
    layouts_.contexts[context].window_group = layouts_.contexts[stand_ins[context]].window_group;
  for (std::uint32_t rank = 0; const auto& [name, context] : by_name)
    layouts_.window_groups[layouts_.contexts[context].window_group].name_rank = rank++;
  return std::move(layouts_);
}

/// With Steps::change each context is a window group, and they are in the order declared.
void LayoutBuilder::add_window_groups(ElementLayout& layout, const std::vector<std::uint32_t>& contexts, Steps steps) {
  std::vector<WindowGroup>& window_groups = layouts_.window_groups;
  layout.first_window_group = static_cast<std::uint32_t>(window_groups.size());
  std::map<language::Window, std::size_t> by_window;
  for (const std::uint32_t context : contexts) {
    const language::Window& window = program_.contexts[context].window;
    const bool alone = program_.context_infos[context].managed || window.last || steps == Steps::change;
    const std::size_t number =
        alone ? window_groups.size() : by_window.try_emplace(window, window_groups.size()).first->second;
    if (number == window_groups.size()) window_groups.push_back({window});
    window_groups[number].contexts.push_back(context);
    layout.has_passed_contexts |= window.passed;
    if (window.momentary) layout.momentary_group = number;
    layouts_.contexts[context].window_group = static_cast<std::uint32_t>(number);
  }
  layout.window_groups = static_cast<std::uint32_t>(window_groups.size()) - layout.first_window_group;
  layout.marks.resize(layout.window_groups);
}

/// A view's marks go with those of its context.
void LayoutBuilder::add_marks(ElementLayout& layout, std::uint32_t context) {
  layouts_.contexts[context].bit = static_cast<std::uint32_t>(layout.marks.size());
  std::vector<expr::ConditionTrie::Route> filters;
  for (std::uint32_t own = context; own < marks_.size(); own += program_.first_view) {
    if (own != context && marks_[own].empty()) break;
    marks_[own].try_emplace({});  // which sorts first
    layouts_.contexts[own].window_group = layouts_.contexts[context].window_group;
    for (auto& [filter, mark] : marks_[own]) {
      filters.push_back({static_cast<std::uint32_t>(layout.marks.size()), {filter.begin(), filter.end()}});
      mark.context = own;
      mark.in_view = own != context;
      layout.marks.push_back(std::move(mark));
    }
  }
  layouts_.contexts[context].filters = expr::ConditionTrie{std::move(filters)};
}

}  // namespace infuse::plan
