// Draws a machine with Graphviz. Names have no character that needs escaping, but may be its keywords, so all are
// quoted.
#include <fmt/format.h>

#include <map>
#include <set>

#include "adapt/model.hpp"
#include "adapt/output/spelling.hpp"

#include "syntax/text.hpp"

namespace infuse::adapt {
namespace {

using Kinds = std::set<Kind>;

bool is_absence(Kind kind) {
  return kind == Kind::dead_rule || kind == Kind::dead_state || kind == Kind::unreachable_state;
}

/// Races and hazards may be intended; what else has an example is an error.
bool is_timing(Kind kind) { return kind == Kind::race || name_of(kind).ends_with("hazard"); }

/// The attributes of a node or an edge. Each fault is written out as well, so that colour is not the only sign.
std::string attributes(std::string label, const Kinds& kinds, std::string_view style) {
  std::string_view colour;
  bool dashed = false;
  for (const Kind kind : kinds) {
    label += fmt::format("\\n[{}]", name_of(kind));
    dashed |= is_absence(kind);
    if (!is_timing(kind)) colour = "#c62828";
    if (colour.empty()) colour = "#b26a00";
  }
  std::string text = fmt::format(R"(label="{}")", label);
  if (!colour.empty()) text += fmt::format(R"(, color="{0}", fontcolor="{0}")", colour);
  if (dashed) text += fmt::format(R"(, style="{}")", style);
  return text;
}

/// The user's text as part of a label, in which Graphviz would read backslashes and entities.
std::string as_label(std::string_view text) {
  constexpr std::int64_t longest = 120;
  const std::string_view shown = syntax::slice(text, 0, longest);
  std::string label;
  for (const char c : syntax::printable(shown)) {
    label += c == '&' ? "&amp;" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  }
  return shown.size() < text.size() ? label + "..." : label;
}

class Drawing {
 public:
  Drawing(const Machine& machine, std::span<const Finding> findings)
      : model_(model_of(machine)), shows_formulas_(machine.needs_running()) {
    for (const Finding& finding : findings) mark(finding);
  }

  std::string text() && {
    text_ = fmt::format("digraph \"{}\" {{\n", model_.name);
    text_ += "  node [shape=box, style=rounded, fontname=Helvetica];\n  edge [fontname=Helvetica, fontsize=10];\n";
    for (Id id = 0; id < model_.states.size(); ++id) {
      const std::string& name = model_.states[id].name;
      text_ += fmt::format("  \"{}\" [{}{}];\n", name, attributes(name, marks_[{name, {}}], "rounded,dashed"),
                           id == model_.initial_state ? ", peripheries=2" : "");
    }
    for (Id rule = 0; rule < model_.rules.size(); ++rule) draw(model_.rules[rule], model_.transitions_of(rule));
    for (std::size_t i = 0; i < model_.properties.size(); ++i) {
      const std::string& claim = model_.properties[i].text;
      text_ += fmt::format("  \"property {}\" [{}, shape=note, style=solid];\n", i + 1,
                           attributes(as_label(claim), marks_[{claim, {}}], ""));
    }
    return std::move(text_ += "}\n");
  }

 private:
  void mark(const Finding& finding) {
    if (!finding.property.empty()) marks_[{finding.property, {}}].insert(finding.kind);
    if (!finding.states.empty() && finding.kind == Kind::cycle) return mark_loop(finding);
    const std::size_t at_fault =
        std::min<std::size_t>(finding.kind == Kind::nondeterminism ? 2 : 1, finding.rules.size());
    for (const std::string& state : finding.states.empty() ? std::span{&finding.state, 1} : std::span{finding.states}) {
      if (at_fault == 0) marks_[{state, {}}].insert(finding.kind);
      for (std::size_t i = 0; i < at_fault; ++i) marks_[{state, finding.rules[i]}].insert(finding.kind);
    }
  }

  void mark_loop(const Finding& finding) {
    std::string_view state = finding.state;
    for (const std::string& name : finding.loop) {
      marks_[{state, name}].insert(Kind::cycle);
      const std::optional<Id> rule = model_.rules.find(name);
      if (rule) state = model_.states[model_.transitions[model_.transitions_of(*rule).front()].target].name;
    }
  }

  /// A rule with a `*` is one edge, from a node that stands for all its sources.
  void draw(const Rule& rule, const Ids& transitions) {
    Kinds anywhere;
    for (const Id id : transitions) {
      const std::string& from = model_.states[model_.transitions[id].source].name;
      const Kinds& kinds = marks_[{from, rule.name}];
      if (rule.wildcard.empty()) {
        draw_edge(from, id, kinds);
      } else {
        anywhere.insert(kinds.begin(), kinds.end());
      }
    }
    if (rule.wildcard.empty()) return;
    const std::string from = "sources of " + rule.name;
    text_ += fmt::format("  \"{}\" [label=\"{}\", shape=plaintext];\n", from, as_label(rule.wildcard));
    draw_edge(from, transitions.front(), anywhere);
  }

  void draw_edge(std::string_view from, Id transition, const Kinds& kinds) {
    const Rule& rule = model_.rule_of(transition);
    std::string label = fmt::format("{} ({})", rule.name, rule.priority);
    if (shows_formulas_) {
      std::vector<VariableValue> action;
      action.reserve(rule.writes.size());
      for (const Write& write : rule.writes) action.push_back(model_.quantities[write.quantity].with(write.value));
      label += "\\nwhen " + as_label(rule.condition_text);
      if (!action.empty()) label += "\\ndo " + as_label(spelt(action, "=", ", "));
    }
    text_ += fmt::format("  \"{}\" -> \"{}\" [{}];\n", from, model_.states[model_.transitions[transition].target].name,
                         attributes(std::move(label), kinds, "dashed"));
  }

  const Model& model_;
  bool shows_formulas_;                                                   // the thesis's drawings have none
  std::map<std::pair<std::string_view, std::string_view>, Kinds> marks_;  // by state and rule, state, or property
  std::string text_;
};

}  // namespace

std::string to_dot(const Machine& machine, std::span<const Finding> findings) {
  return Drawing{machine, findings}.text();
}

}  // namespace infuse::adapt
