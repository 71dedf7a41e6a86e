#include "plan/layout_builder.hpp"

#include <numeric>

namespace infuse::plan {

namespace {

void add_series(const RecordInfo& record, const language::Computation& computation, ElementLayout& layout) {
  layout.series_key = computation.series_key;
  layout.series_keep = computation.series_keep;
  layout.reach = computation.reach().value_or(Duration::zero());

  for (std::size_t place = 0; place < computation.hidden.size(); ++place) {
    const language::Expr& term = computation.hidden[place];
    if (!is_series(term.op)) continue;
    layout.series_terms.push_back({static_cast<std::uint32_t>(language::first_hidden(record) + place),
                                   record.hidden[place].name, term, expr::Term{term.operands.front()}});
    layout.has_later_texts |= looks_ahead(term.op) && term.type == Type::text;
  }
  if (layout.has_later_texts) layout.words = 1;
}

ElementLayout layout_of(std::size_t type, const language::Program& program) {
  const RecordInfo& record = program.records[type];
  const language::Computation& computation = program.computations[type];
  ElementLayout layout{
      .time_field = record.time_field(), .lookbacks = computation.lookbacks, .hold = program.holds[type]};

  for (const auto& [term, lookbacks, hidden] : computation.fields)
    layout.computed.push_back({expr::Term{term}, record.computed[layout.computed.size()].type, lookbacks, hidden});
  add_series(record, computation, layout);
  layout.is_finished_in_turn = !layout.computed.empty() || !layout.series_terms.empty();

  std::ranges::copy_if(computation.checks, std::back_inserter(layout.passed_checks),
                       [](const language::Check& check) { return check.passed_value.has_value(); });
  return layout;
}

}  // namespace

LayoutBuilder::LayoutBuilder(const language::Program& program)
    : program_(program), keys_(program.records.size()), marks_(program.contexts.size()) {
  layouts_.contexts.resize(program.contexts.size());
  for (std::size_t type = 0; type < program.records.size(); ++type) layouts_.types.push_back(layout_of(type, program));

  for (const language::Constraint& constraint : program.constraints) {
    if (!constraint.test) continue;
    const std::uint32_t context = constraint.variables.front().context;
    layouts_.types[program.type_of(context)].tests.push_back(
        {*constraint.test, program.contexts[context].window.looks_ahead, constraint.resolution.has_value()});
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
    std::vector<expr::ConditionTrie::Route> passed_wheres;
    for (const WindowGroup& window_group : std::span{layouts_.window_groups}.subspan(layout.first_window_group)) {
      for (const std::uint32_t context : window_group.contexts) {
        add_marks(layout, context);
        if (program_.context_infos[context].managed || window_group.window.looks_ahead) continue;
        const bool awaits_flags = window_group.window.passed && !layout.passed_checks.empty();
        (awaits_flags ? passed_wheres : wheres).push_back({context, conjuncts(program_.contexts[context].where)});
      }
    }
    layout.wheres = expr::ConditionTrie{std::move(wheres)};
    layout.passed_wheres = expr::ConditionTrie{std::move(passed_wheres)};
    layout.words += static_cast<std::uint32_t>((layout.marks.size() + 63) / 64);
  }
  for (std::uint32_t context = 0; context < program_.first_view; ++context)
    layouts_.contexts[context].window_group = layouts_.contexts[stand_ins[context]].window_group;
  for (std::uint32_t rank = 0; const auto& [name, context] : by_name)
    layouts_.window_groups[layouts_.contexts[context].window_group].name_rank = rank++;
  mark_deadlines();
  return std::move(layouts_);
}

/// An `after` on a context that only aggregates read is an offset, and leaves nothing unchecked.
void LayoutBuilder::mark_deadlines() {
  for (const language::Constraint& constraint : program_.constraints) {
    for (const std::uint32_t variable : language::listed(links_of(constraint))) {
      WindowGroup& window_group =
          layouts_.window_groups[layouts_.contexts[constraint.variables[variable].context].window_group];
      window_group.is_deadline = window_group.window.after > Duration::zero();
    }
  }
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
    if (window.momentary) (window.looks_ahead ? layout.look_ahead_group : layout.momentary_group) = number;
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
      mark.filter.assign(filter.begin(), filter.end());
      mark.in_view = own != context;
      layout.marks.push_back(std::move(mark));
    }
  }
  layouts_.contexts[context].filters = expr::ConditionTrie{std::move(filters)};
}

}  // namespace infuse::plan
