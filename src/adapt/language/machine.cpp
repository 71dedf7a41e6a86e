// The two ways to a Machine. The builder writes a text and has it parsed, so both get the same checks and messages.
#include <fmt/format.h>

#include "adapt/language/tree.hpp"
#include "adapt/output/spelling.hpp"
#include "syntax/stack.hpp"

#include "syntax/text.hpp"

namespace infuse::adapt {

Machine::Machine(std::shared_ptr<const Model> model) : model_(std::move(model)) {}

Machine Machine::parse(std::string_view text, std::string file) {
  syntax::Report report{file, text};
  std::shared_ptr<Model> model;
  syntax::with_deep_stack([&] { model = std::make_shared<Model>(tree::resolve(tree::parse(report), report)); });
  model->file = std::move(file);
  return Machine{std::move(model)};
}

Machine Machine::load(const std::filesystem::path& path) { return parse(syntax::read_source(path), path.string()); }

const Model& model_of(const Machine& machine) { return *machine.model_; }

namespace {

using tree::Fragment;

/// The text, once it is known to be just what it stands for. `role` tells a diagnostic's reader which argument it is.
std::string checked(Fragment fragment, std::string_view text, std::string_view role) {
  syntax::Report report{fmt::format("<{}>", role), text};
  tree::check(fragment, report);
  const bool has_comment = text.find('#') != std::string_view::npos;  // which must not swallow what follows
  return fmt::format("{}{}", report.text(), has_comment ? "\n" : "");
}

std::string checked(Fragment fragment, const std::vector<std::string>& texts, std::string_view role,
                    std::string_view separator = ", ") {
  if (texts.empty()) return checked(fragment, "", role);
  std::string list;
  for (const std::string& text : texts) {
    if (!list.empty()) list += separator;
    list += checked(fragment, text, role);
  }
  return list;
}

}  // namespace

MachineBuilder::MachineBuilder(std::string_view name)
    : text_(fmt::format("machine {}\n", checked(Fragment::name, name, "machine"))) {}

MachineBuilder& MachineBuilder::sensor(std::string_view name, const std::vector<std::string>& variables,
                                       std::optional<std::chrono::milliseconds> period) {
  text_ += fmt::format("sensor {}{}: {}\n", checked(Fragment::name, name, "sensor"),
                       period ? " every " + spelt(*period) : "",
                       checked(Fragment::name, variables, fmt::format("variables of {}", name)));
  return *this;
}

MachineBuilder& MachineBuilder::setting(std::string_view name) {
  text_ += fmt::format("setting {}\n", checked(Fragment::name, name, "setting"));
  return *this;
}

MachineBuilder& MachineBuilder::assume(std::string_view formula) {
  text_ += fmt::format("assume {}\n", checked(Fragment::formula, formula, "assumption"));
  return *this;
}

MachineBuilder& MachineBuilder::initially(const std::vector<std::string>& literals) {
  if (literals.empty()) return *this;
  text_ += fmt::format("initially {}\n", checked(Fragment::initial_value, literals, "initially", " and "));
  return *this;
}

MachineBuilder& MachineBuilder::state(const State& state) {
  std::string line = "state " + checked(Fragment::name, state.name, "state");
  if (state.initial) line += " initial";
  if (!state.invariant.empty()) {
    line += " invariant " + checked(Fragment::formula, state.invariant, "invariant of " + state.name);
  }
  text_ += line + '\n';
  return *this;
}

MachineBuilder& MachineBuilder::rule(const Rule& rule) {
  std::string line = "rule " + checked(Fragment::name, rule.name, "rule");
  const bool from_all = rule.from.size() == 1 && rule.from.front() == "*";
  line += ": " + (from_all ? "*" : checked(Fragment::name, rule.from, "sources of " + rule.name));
  if (!rule.except.empty()) {
    if (!from_all) throw LoadError{{{.file = "<sources of " + rule.name + '>', .message = "'except' goes with '*'"}}};
    line += " except " + checked(Fragment::name, rule.except, "exceptions of " + rule.name);
  }
  line += " -> " + checked(Fragment::name, rule.to, "target of " + rule.name);
  line += " when " + checked(Fragment::formula, rule.when, "condition of " + rule.name);
  line += fmt::format(" priority {}", rule.priority);
  if (!rule.action.empty()) line += " do " + checked(Fragment::write, rule.action, "action of " + rule.name);
  text_ += line + '\n';
  return *this;
}

MachineBuilder& MachineBuilder::always(std::string_view formula) {
  text_ += fmt::format("always {}\n", checked(Fragment::formula, formula, "always"));
  return *this;
}

MachineBuilder& MachineBuilder::recoverable(std::string_view state) {
  text_ += fmt::format("recoverable {}\n", checked(Fragment::name, state, "recoverable"));
  return *this;
}

Machine MachineBuilder::build() const { return Machine::parse(text_); }

}  // namespace infuse::adapt
