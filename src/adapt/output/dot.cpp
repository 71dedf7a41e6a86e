// Draws a machine with Graphviz. Names have no character that needs escaping, but may be its keywords, so all are
// quoted.
#include <fmt/format.h>

#include <map>
#include <set>

#include "adapt/model.hpp"

namespace infuse::adapt {
namespace {

using Kinds = std::set<Kind>;

bool is_absence(Kind kind) {
  return kind == Kind::dead_rule || kind == Kind::dead_state || kind == Kind::unreachable_state;
}

/// Races and hazards may be intended; what else has an example is an error.
bool is_timing(Kind kind) { return kind == Kind::race || kind >= Kind::hold_hazard; }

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

}  // namespace

std::string to_dot(const Machine& machine, std::span<const Finding> findings) {
  const Model& model = model_of(machine);
  std::map<std::pair<std::string_view, std::string_view>, Kinds> marks;  // by state and rule, or state alone
  for (const Finding& finding : findings) {
    marks[{finding.state, finding.rules.empty() ? std::string_view{} : finding.rules.front()}].insert(finding.kind);
    if (finding.kind == Kind::nondeterminism && finding.rules.size() > 1) {
      marks[{finding.state, finding.rules[1]}].insert(finding.kind);
    }
  }
  std::string text = fmt::format("digraph \"{}\" {{\n", model.name);
  text += "  node [shape=box, style=rounded, fontname=Helvetica];\n  edge [fontname=Helvetica, fontsize=10];\n";
  for (Id id = 0; id < model.states.size(); ++id) {
    const std::string& name = model.states[id].name;
    text += fmt::format("  \"{}\" [{}{}];\n", name, attributes(name, marks[{name, {}}], "rounded,dashed"),
                        id == model.initial_state ? ", peripheries=2" : "");
  }
  for (const auto [id, source, target] : model.transitions) {
    const Rule& rule = model.rules[id];
    const std::string& from = model.states[source].name;
    text +=
        fmt::format("  \"{}\" -> \"{}\" [{}];\n", from, model.states[target].name,
                    attributes(fmt::format("{} ({})", rule.name, rule.priority), marks[{from, rule.name}], "dashed"));
  }
  return text += "}\n";
}

}  // namespace infuse::adapt
