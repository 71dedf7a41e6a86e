// Checks the declarations of a rule file, each kind after those that it can name.
#include "language/program.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <infuse/detail/text.hpp>

#include "base/values.hpp"
#include "language/literals.hpp"
#include "language/typing.hpp"

namespace infuse::language {
namespace {

constexpr std::array field_types{Type::integer, Type::real, Type::boolean, Type::text, Type::time};
constexpr std::array parameter_types{Type::integer, Type::real, Type::boolean, Type::text, Type::time, Type::duration};

std::optional<Type> find_type(std::string_view name, std::span<const Type> types) {
  const auto type = std::ranges::find(types, name, base::name_of);
  return type == types.end() ? std::nullopt : std::optional{*type};
}

std::vector<std::string_view> names_of(std::span<const Type> types) {
  std::vector<std::string_view> names(types.size());
  std::ranges::transform(types, names.begin(), base::name_of);
  return names;
}

void collect_calls(const Node& node, std::vector<Token>& calls) {
  if (node.kind == Node::Kind::call) calls.push_back(node.token);
  for (const Node& child : node.children) collect_calls(child, calls);
}

class Loader {
 public:
  explicit Loader(syntax::Report& report) : report_(report), tree_(parse(report)) {
    for (Names* names : {&symbols_.records, &symbols_.contexts, &symbols_.predicate_names}) names->excuse(tree_.broken);
  }

  Program load() && {
    Names constraint_names{"constraint"};
    for (const Declaration* record : declared(Declaration::Kind::record, symbols_.records)) add_record(*record);
    add_predicates(declared(Declaration::Kind::predicate, symbols_.predicate_names));
    for (const Declaration* context : declared(Declaration::Kind::context, symbols_.contexts)) add_context(*context);
    for (const Declaration* constraint : declared(Declaration::Kind::constraint, constraint_names)) {
      add_constraint(*constraint);
    }
    report_.throw_if_failed();
    return std::move(program_);
  }

 private:
  std::vector<const Declaration*> declared(Declaration::Kind kind, Names& names) {
    std::vector<const Declaration*> found;
    for (const Declaration& declaration : tree_.declarations) {
      if (declaration.kind == kind && names.declare(declaration.name, report_)) found.push_back(&declaration);
    }
    return found;
  }

  void add_record(const Declaration& declaration) {
    RecordInfo& record = program_.records.emplace_back(RecordInfo{std::string{declaration.name.text}});
    Names& fields = symbols_.fields.emplace_back(record.name + " field");
    fields.excuse(tree_.broken);
    bool timed = false;
    for (const auto& [name, type_name, optional] : declaration.members) {
      const std::optional<Type> type = find_type(type_name.text, field_types);
      if (!type) {
        const std::string hint = detail::did_you_mean(type_name.text, names_of(field_types));
        report_.error(type_name.offset, fmt::format("unknown type '{}'{}", type_name.text,
                                                    hint.empty() ? "; use int, real, bool, text or time" : hint));
        tree_.broken.push_back(name.text);
      } else if (fields.declare(name, report_)) {
        if (type == Type::time && !std::exchange(timed, true) && optional) {
          report_.error(name.offset, "a record's first time field is its time, and cannot be optional");
        }
        record.fields.push_back({std::string{name.text}, *type, optional});
      }
    }
  }

  std::optional<Predicate> signature(const Declaration& declaration) {
    Predicate checked;
    Names names{"parameter"};
    for (const auto& [name, type_name, optional] : declaration.members) {
      if (optional) report_.error(type_name.offset, "only a record's field can be optional");
      if (!names.declare(name, report_)) continue;
      const std::optional<Type> type = find_type(type_name.text, parameter_types);
      if (type && !symbols_.records.find(type_name.text)) {
        checked.parameters.push_back({std::string{name.text}, nullptr, *type});
      } else if (const auto record = symbols_.records.resolve(type_name, report_, names_of(parameter_types))) {
        checked.parameters.push_back({std::string{name.text}, &program_.records[*record]});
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

  void add_predicate(const Declaration& declaration, std::size_t number) {
    std::optional<Predicate> predicate = signature(declaration);
    if (!predicate) return;
    if (declaration.formula) {
      predicate->body = Typing{symbols_, report_}.body(*declaration.formula, predicate->parameters);
      if (!predicate->body) return;
    }
    PredicateInfo& info = program_.predicates[number] = {std::string{declaration.name.text}, {}, !declaration.formula};
    for (const auto& [name, record, type] : predicate->parameters) {
      info.parameters.push_back(record ? std::nullopt : std::optional{type});
    }
    symbols_.predicates[number] = std::move(predicate);
  }

  /// Callees before callers, by a depth-first search with a stack of its own, since a chain of calls can be long.
  void add_predicates(const std::vector<const Declaration*>& declarations) {
    enum class State : std::uint8_t { unseen, open, done };
    std::vector<State> states(declarations.size());
    std::vector<std::pair<std::size_t, std::vector<Token>>> path;
    const auto open = [&](std::size_t number) {
      states[number] = State::open;
      path.emplace_back(number, std::vector<Token>{});
      if (declarations[number]->formula) collect_calls(*declarations[number]->formula, path.back().second);
    };
    symbols_.predicates.resize(declarations.size());
    program_.predicates.resize(declarations.size());
    for (std::size_t root = 0; root < declarations.size(); ++root) {
      if (states[root] == State::unseen) open(root);
      while (!path.empty()) {
        auto& [number, calls] = path.back();
        if (calls.empty()) {
          add_predicate(*declarations[number], number);
          states[number] = State::done;
          path.pop_back();
          continue;
        }
        const Token call = calls.back();
        calls.pop_back();
        const std::optional<std::uint32_t> callee = symbols_.predicate_names.find(call.text);
        if (callee && states[*callee] == State::unseen) {
          open(*callee);
        } else if (callee && states[*callee] == State::open) {
          report_.error(call.offset, fmt::format("'{}' calls itself, and recursion is not allowed", call.text));
        }
      }
    }
  }

  void add_context(const Declaration& declaration) {
    const std::optional<std::uint32_t> number = symbols_.records.resolve(declaration.record, report_);
    RecordInfo* record = number ? &program_.records[*number] : nullptr;
    program_.context_infos.push_back({std::string{declaration.name.text}, record, declaration.managed});
    Context& context = program_.contexts.emplace_back();
    if (!record || declaration.managed) return;
    record->fed = true;
    context.window = window(declaration, *number);
    if (declaration.formula)
      context.where = Typing{symbols_, report_}.where(*declaration.formula, *record).value_or(Expr{});
  }

  Window window(const Declaration& declaration, std::uint32_t record) {
    using Kind = WindowClause::Kind;
    const auto count = [&](Kind kind) { return std::ranges::count(declaration.window, kind, &WindowClause::kind); };
    Window window;
    for (const WindowClause& clause : declaration.window) {
      if (&clause != &*std::ranges::find(declaration.window, clause.kind, &WindowClause::kind)) {
        report_.error(clause.offset, "the context already has a clause of this kind");
      } else if (clause.kind == Kind::keep_all) {
        if (count(Kind::keep) + count(Kind::keep_last) > 0)
          report_.error(clause.offset, "'keep all' cannot go with another 'keep'");
      } else if (clause.kind == Kind::keep_last) {
        window.last = last_count(clause.amount);
        for (const Token& field : clause.per)
          window.per.push_back(symbols_.fields[record].resolve(field, report_).value_or(0));
      } else if (clause.kind == Kind::keep) {
        window.keep = duration(clause.amount, program_.records[record]);
        if (window.keep == Duration::zero()) report_.error(clause.amount.offset, "this would keep nothing");
      } else {
        window.after = duration(clause.amount, program_.records[record]).value_or(Duration::zero());
      }
    }
    const auto after = std::ranges::find(declaration.window, Kind::after, &WindowClause::kind);
    if (after == declaration.window.end()) return window;
    if (count(Kind::after) == std::ssize(declaration.window))
      report_.error(after->offset, "a context needs a 'keep' too");
    if (count(Kind::keep_last) > 0) report_.error(after->offset, "'after' cannot go with 'keep last'");
    if (window.keep && window.after >= *window.keep) {
      report_.error(after->offset, "'after' must be shorter than 'keep', since both count from the record's time");
    }
    return window;
  }

  std::optional<Duration> duration(const Token& amount, const RecordInfo& record) {
    const std::optional<Expr> number = read_number(amount, false, report_);
    if (!number) return std::nullopt;
    if (number->type != Type::duration) {
      report_.error(amount.offset, fmt::format("a duration needs a unit, as in {}s", amount.text));
      return std::nullopt;
    }
    if (!time_field(record))
      report_.error(amount.offset, fmt::format("'{}' has no time field to count this from", record.name));
    return Duration{number->whole};
  }

  std::size_t last_count(const Token& amount) {
    const std::optional<Expr> number = read_number(amount, false, report_);
    if (number && number->type == Type::integer && number->whole > 0) return static_cast<std::size_t>(number->whole);
    if (number) report_.error(amount.offset, "'keep last' takes a whole number, 1 or more");
    return 1;
  }

  void add_constraint(const Declaration& declaration) {
    const std::optional<std::string> message = declaration.message ? read_string(*declaration.message, report_) : "";
    program_.constraint_infos.push_back({std::string{declaration.name.text}, message.value_or("")});
    program_.constraints.push_back(Typing{symbols_, report_}.constraint(*declaration.formula).value_or(Constraint{}));
  }

  syntax::Report& report_;
  SyntaxTree tree_;
  Program program_;
  Symbols symbols_{program_};
};

}  // namespace

std::optional<std::uint32_t> time_field(const RecordInfo& record) {
  const auto field = std::ranges::find(record.fields, Type::time, &FieldInfo::type);
  if (field == record.fields.end()) return std::nullopt;
  return static_cast<std::uint32_t>(field - record.fields.begin());
}

Program load(syntax::Report& report) { return Loader{report}.load(); }

}  // namespace infuse::language
