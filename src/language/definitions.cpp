#include "language/definitions.hpp"

#include <algorithm>
#include <array>

#include "base/values.hpp"
#include "language/constants.hpp"
#include "language/typing.hpp"

namespace infuse::language {
namespace {

using Kind = Declaration::Kind;

constexpr std::array types{Type::integer, Type::real, Type::boolean, Type::text, Type::time, Type::duration};

class Definer {
 public:
  Definer(const SyntaxTree& tree, std::span<const NamedValue> settings, Symbols& symbols, syntax::Report& report)
      : settings_(settings), symbols_(symbols), report_(report) {
    for (const Declaration& declaration : tree.declarations) {
      if (declaration.kind == Kind::constant && symbols.constant_names.declare(declaration.name, report)) {
        constants_.push_back({&declaration, constants_.size()});
      } else if ((declaration.kind == Kind::predicate || declaration.kind == Kind::function) &&
                 symbols.callable_names.declare(declaration.name, report)) {
        callables_.push_back({&declaration, callables_.size(), symbols.program.predicates.size()});
        if (declaration.kind == Kind::predicate) symbols.program.predicates.emplace_back();
      }
    }
    symbols.constants.resize(constants_.size());
    symbols.callables.resize(callables_.size());
  }

  void define_all() {
    for (const NamedValue& setting : settings_) {
      if (symbols_.constant_names.find(setting.name())) continue;
      throw UsageError(
          syntax::printable(fmt::format("the rules have no constant '{}'{}", setting.name(),
                                        syntax::did_you_mean(setting.name(), symbols_.constant_names.all()))));
    }
    for (std::vector<Definition>* definitions : {&constants_, &callables_}) {
      for (Definition& definition : *definitions) define_from(definition);
    }
  }

 private:
  struct Definition {
    enum class State : std::uint8_t { unseen, open, done };

    const Declaration* declaration;
    std::size_t number;
    std::size_t predicate = 0;
    State state = State::unseen;
  };
  using State = Definition::State;
  using Uses = std::vector<std::pair<Definition*, Token>>;

  void collect_uses(const Node& node, const Declaration& user, Uses& uses) {
    const std::string_view name = node.token.text;
    const auto is_named = [name](const TypedName& parameter) { return parameter.name.text == name; };
    if (node.kind == Node::Kind::call) {
      if (const auto number = symbols_.callable_names.find(name)) uses.emplace_back(&callables_[*number], node.token);
    } else if (const auto number = symbols_.constant_names.find(name); number && node.kind == Node::Kind::name) {
      if (std::ranges::none_of(user.members, is_named)) uses.emplace_back(&constants_[*number], node.token);
    }
    for (const Node& child : node.children) collect_uses(child, user, uses);
  }

  /// A depth-first search with a stack of its own, since a chain of uses can be long.
  void define_from(Definition& root) {
    std::vector<std::pair<Definition*, Uses>> path;
    const auto open = [&](Definition& definition) {
      definition.state = State::open;
      Uses& uses = path.emplace_back(&definition, Uses{}).second;
      if (definition.declaration->formula)
        collect_uses(*definition.declaration->formula, *definition.declaration, uses);
    };
    if (root.state == State::unseen) open(root);
    while (!path.empty()) {
      auto& [definition, uses] = path.back();
      if (uses.empty()) {
        if (definition->declaration->kind == Kind::constant) {
          define_constant(*definition);
        } else {
          define_callable(*definition);
        }
        definition->state = State::done;
        path.pop_back();
        continue;
      }
      const auto [used, at] = uses.back();
      uses.pop_back();
      if (used->state == State::open)
        report_.error(at.offset, fmt::format("'{}' is defined by itself, and recursion is not allowed", at.text));
      if (used->state == State::unseen) open(*used);
    }
  }

  void define_constant(const Definition& definition) {
    const Declaration& declaration = *definition.declaration;
    const std::optional<Expr> declared = Typing{symbols_, report_}.constant_term(*declaration.formula, "a constant");
    if (!declared) return;
    std::optional<Expr>& value = symbols_.constants[definition.number] = declared;
    for (const NamedValue& setting : settings_) {
      if (setting.name() == declaration.name.text) value = overridden(*declared, setting);
    }
  }

  std::optional<Callable> signature(const Declaration& declaration) {
    Callable checked{.is_function = declaration.kind == Kind::function};
    Names names{"parameter"};
    for (const auto& [name, type_name, optional, term, reading] : declaration.members) {
      if (optional) report_.error(type_name.offset, "only a record's field can be optional");
      if (term) report_.error(start_of(*term).offset, "only a record's field can be computed");
      if (!names.declare(name, report_)) continue;
      const std::optional<Type> type = find_type(type_name.text);
      if (type && !symbols_.records.find(type_name.text)) {
        checked.parameters.push_back({std::string{name.text}, nullptr, *type});
      } else if (const auto record = symbols_.records.resolve(type_name, report_, type_names())) {
        checked.parameters.push_back({std::string{name.text}, &symbols_.program.records[*record]});
      }
    }
    if (checked.parameters.size() > max_variables) {
      report_.error(declaration.name.offset,
                    fmt::format("this has more than the limit of {} parameters", max_variables));
      return std::nullopt;
    }
    if (checked.parameters.size() != declaration.members.size()) return std::nullopt;
    return checked;
  }

  void define_callable(const Definition& definition) {
    const Declaration& declaration = *definition.declaration;
    std::optional<Callable> callable = signature(declaration);
    if (!callable) return;
    if (declaration.formula) {
      callable->body = Typing{symbols_, report_}.body(*declaration.formula, *callable);
      if (!callable->body) return;
    }
    if (!callable->is_function) {
      callable->predicate = static_cast<std::uint32_t>(definition.predicate);
      PredicateInfo& info = symbols_.program.predicates[definition.predicate];
      info = {std::string{declaration.name.text}, {}, !declaration.formula};
      for (const auto& [name, record, type] : callable->parameters)
        info.parameters.push_back(record ? std::nullopt : std::optional{type});
    }
    symbols_.callables[definition.number] = std::move(callable);
  }

  std::span<const NamedValue> settings_;
  Symbols& symbols_;
  syntax::Report& report_;
  std::vector<Definition> constants_;
  std::vector<Definition> callables_;
};

}  // namespace

std::optional<Type> find_type(std::string_view name) {
  const auto* const type = std::ranges::find(types, name, base::name_of);
  return type == types.end() ? std::nullopt : std::optional{*type};
}

std::vector<std::string_view> type_names() {
  std::vector<std::string_view> names(types.size());
  std::ranges::transform(types, names.begin(), base::name_of);
  return names;
}

void define(const SyntaxTree& tree, std::span<const NamedValue> settings, Symbols& symbols, syntax::Report& report) {
  Definer{tree, settings, symbols, report}.define_all();
}

}  // namespace infuse::language
