// Checks the declarations of a rule file, each kind after those that it can name.
#include "language/program.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "language/definitions.hpp"
#include "language/field_reading.hpp"
#include "language/resolutions.hpp"
#include "language/typing.hpp"

#include "syntax/text.hpp"

namespace infuse::language {
namespace {

class Loader {
 public:
  Loader(syntax::Report& report, Evaluate evaluate)
      : report_(report), tree_(parse(report)), symbols_{program_, evaluate} {
    for (Names* names : {&symbols_.records, &symbols_.contexts, &symbols_.callable_names, &symbols_.constant_names})
      names->excuse(tree_.broken);
  }

  Program load(std::span<const NamedValue> settings) && {
    std::vector<std::vector<const Node*>> computed;
    for (const Declaration* record : declared(Declaration::Kind::record, symbols_.records))
      computed.push_back(add_record(*record));
    const std::vector<const Declaration*> contexts = declared(Declaration::Kind::context, symbols_.contexts);
    for (const Declaration* context : contexts) add_context(*context);
    program_.declared_contexts = contexts.size();

    define(tree_, settings, symbols_, report_);
    add_readings();
    for (const std::vector<const Node*>& terms : computed) add_computation(terms);
    for (std::uint32_t number = 0; number < contexts.size(); ++number) feed_context(*contexts[number], number);
    Names constraint_names{"constraint"};
    for (const Declaration* constraint : declared(Declaration::Kind::constraint, constraint_names)) {
      add_constraint(*constraint);
    }
    Names alarm_names{"alarm"};
    constraint_names.excuse(tree_.broken);
    for (const Declaration* alarm : declared(Declaration::Kind::alarm, alarm_names)) {
      const std::optional<std::uint32_t> constraint = constraint_names.resolve(alarm->alarm.constraint, report_);
      if (constraint && sound_[*constraint]) add_alarm(*alarm, *constraint);
    }
    for (const auto& [resolve, constraint] : once_each(Declaration::Kind::resolve, "a 'resolve'", constraint_names)) {
      if (sound_[constraint]) add_resolution(*resolve, constraint, program_, report_);
    }
    program_.holds.resize(program_.records.size());
    for (const auto& [hold, type] : once_each(Declaration::Kind::hold, "a 'hold'", symbols_.records))
      add_hold(*hold, type, symbols_, report_);
    report_.throw_if_failed();
    keep_used_momentary_contexts();
    add_views(program_);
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

  /// It lists the declarations of a kind that names something declared already, each with the number of that.
  std::vector<std::pair<const Declaration*, std::uint32_t>> once_each(Declaration::Kind kind, std::string_view what,
                                                                      const Names& subjects) {
    std::vector<std::pair<const Declaration*, std::uint32_t>> found;
    std::map<std::uint32_t, std::size_t> offsets;
    for (const Declaration& declaration : tree_.declarations) {
      const auto subject = declaration.kind == kind ? subjects.resolve(declaration.name, report_) : std::nullopt;
      if (!subject) continue;
      if (const auto [first, is_new] = offsets.emplace(*subject, declaration.name.offset); is_new) {
        found.emplace_back(&declaration, *subject);
      } else {
        report_.error(declaration.name.offset, fmt::format("'{}' already has {}, on line {}", declaration.name.text,
                                                           what, report_.line_of(first->second)));
      }
    }
    return found;
  }

  /// Returns the terms of its computed fields, which can be checked only once all that they may call is known.
  std::vector<const Node*> add_record(const Declaration& declaration) {
    RecordInfo& record = program_.records.emplace_back(RecordInfo{std::string{declaration.name.text}});
    symbols_.fields.emplace_back(record.name + " field").excuse(tree_.broken);
    std::vector<const TypedName*>& given = given_fields_.emplace_back();
    for (const TypedName& field : declaration.members) {
      if (field.term || !add_field(field, record.fields)) continue;
      given.push_back(&field);
      if (field.optional && record.time_field() == record.fields.size() - 1)
        report_.error(field.name.offset, "a record's first time field is its time, and cannot be optional");
    }
    std::vector<const Node*> terms;
    for (const TypedName& field : declaration.members) {
      if (field.term && add_field(field, record.computed)) terms.push_back(&*field.term);
    }
    return terms;
  }

  bool add_field(const TypedName& field, std::vector<FieldInfo>& fields) {
    const bool computed = field.term.has_value();
    if (const std::optional<Type> type = find_type(field.type.text, computed)) {
      if (!symbols_.fields.back().declare(field.name, report_)) return false;
      fields.push_back({std::string{field.name.text}, *type, field.optional || computed});
      return true;
    }
    const std::string hint = syntax::did_you_mean(field.type.text, type_names(computed));
    report_.error(
        field.type.offset,
        find_type(field.type.text, true)
            ? "only a computed field can be a duration; read a number, and add a field such as 'd: duration = n * 1s'"
            : fmt::format("unknown type '{}'{}", field.type.text,
                          hint.empty() ? "; use int, real, bool, text or time" : hint));
    tree_.broken.push_back(field.name.text);
    return false;
  }

  /// They may name constants, so they come after those.
  void add_readings() {
    for (std::size_t type = 0; type < program_.records.size(); ++type) {
      RecordInfo& record = program_.records[type];
      for (std::size_t field = 0; field < record.fields.size(); ++field)
        record.reading.push_back(
            check_reading(given_fields_[type][field]->reading, record.fields[field], symbols_, report_));
    }
    for (const Declaration& declaration : tree_.declarations) {
      for (const TypedName& member : declaration.members) {
        if (member.reading.empty() || (declaration.kind == Declaration::Kind::record && !member.term)) continue;
        const Token& word = member.reading.front().word;
        report_.error(word.offset, fmt::format("'{}' says how to read a field, and {} is not read", word.text,
                                               member.term ? "a computed field" : "a parameter"));
      }
    }
  }

  void add_computation(const std::vector<const Node*>& terms) {
    const RecordInfo& record = program_.records[program_.computations.size()];
    auto& [fields, lookbacks] = program_.computations.emplace_back();
    for (const Node* term : terms) {
      const auto index = static_cast<std::uint32_t>(record.fields.size() + fields.size());
      std::optional<Expr> checked = Typing{symbols_, report_}.computed_field(*term, record, index, lookbacks);
      fields.push_back({std::move(checked).value_or(Expr{}), lookbacks.size()});
    }
  }

  void add_context(const Declaration& declaration) {
    const std::optional<std::uint32_t> number = symbols_.records.resolve(declaration.record, report_);
    RecordInfo* record = number ? &program_.records[*number] : nullptr;
    program_.context_infos.push_back({std::string{declaration.name.text}, record, declaration.managed});
    program_.contexts.emplace_back();
    if (record && !declaration.managed) record->fed = true;
    if (declaration.passed && declaration.managed)
      report_.error(declaration.passed->offset, "only a pushed record passes, so a managed context cannot be 'passed'");
  }

  void feed_context(const Declaration& declaration, std::uint32_t number) {
    const RecordInfo* const record = program_.context_infos[number].record;
    if (!record || declaration.managed) return;
    Context context{.window = window(declaration, *record)};
    if (declaration.formula)
      context.where = Typing{symbols_, report_}.where(*declaration.formula, *record).value_or(Expr{});
    program_.contexts[number] = std::move(context);
  }

  Window window(const Declaration& declaration, const RecordInfo& record) {
    using Kind = WindowClause::Kind;
    const auto count = [&](Kind kind) { return std::ranges::count(declaration.window, kind, &WindowClause::kind); };
    Window window{.passed = declaration.passed.has_value()};
    for (const WindowClause& clause : declaration.window) {
      if (&clause != &*std::ranges::find(declaration.window, clause.kind, &WindowClause::kind)) {
        report_.error(clause.offset, "the context already has a clause of this kind");
      } else if (clause.kind == Kind::keep_all) {
        if (count(Kind::keep) + count(Kind::keep_last) > 0)
          report_.error(clause.offset, "'keep all' cannot go with another 'keep'");
      } else if (clause.kind == Kind::keep_last) {
        window.last = last_count(clause.amount);
        for (const Token& field : clause.per)
          window.per.push_back(symbols_.fields_of(record).resolve(field, report_).value_or(0));
      } else if (clause.kind == Kind::keep) {
        window.keep = Typing{symbols_, report_}.age(clause.amount, record, "what follows 'keep'");
        if (window.keep == Duration::zero()) report_.error(clause.amount.token.offset, "this would keep nothing");
      } else {
        window.after =
            Typing{symbols_, report_}.age(clause.amount, record, "what follows 'after'").value_or(Duration::zero());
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

  std::size_t last_count(const Node& amount) {
    const std::optional<Expr> number = Typing{symbols_, report_}.constant_term(amount, "a count");
    if (number && number->type == Type::integer && number->whole > 0) return static_cast<std::size_t>(number->whole);
    if (number) report_.error(amount.token.offset, "'keep last' takes a whole number, 1 or more");
    return 1;
  }

  void add_constraint(const Declaration& declaration) {
    const std::optional<Expr> message =
        declaration.message ? Typing{symbols_, report_}.constant_of(Type::text, *declaration.message, "a message")
                            : std::nullopt;
    program_.constraint_infos.push_back({std::string{declaration.name.text}, message ? message->text : ""});
    std::optional<Constraint> checked = Typing{symbols_, report_}.constraint(*declaration.formula);
    sound_.push_back(checked.has_value());
    program_.constraints.push_back(std::move(checked).value_or(Constraint{}));
  }

  void add_alarm(const Declaration& declaration, std::uint32_t constraint) {
    program_.alarm_infos.push_back({std::string{declaration.name.text}, program_.constraint_infos[constraint].name,
                                    std::string{declaration.alarm.severity.value_or(Token{default_severity}).text}});
    program_.alarms.push_back(
        Typing{symbols_, report_}.alarm(declaration.alarm, declaration.message, constraint).value_or(Alarm{}));
  }

  /// A function that nothing calls must not change how its record type is pushed.
  void keep_used_momentary_contexts() {
    const std::size_t declared = program_.declared_contexts;
    const std::vector<ContextInfo> made{program_.context_infos.begin() + static_cast<std::ptrdiff_t>(declared),
                                        program_.context_infos.end()};
    program_.context_infos.resize(declared);
    std::map<std::uint32_t, std::uint32_t> places;
    const auto keep = [&](Variable& variable) {
      if (variable.context < declared) return;
      const auto [place, is_new] = places.try_emplace(variable.context, program_.context_infos.size());
      if (is_new) program_.context_infos.push_back(made[variable.context - declared]);
      variable.context = place->second;
    };
    for (Constraint& constraint : program_.constraints) std::ranges::for_each(constraint.variables, keep);
    for (Alarm& alarm : program_.alarms) std::ranges::for_each(alarm.variables, keep);
    program_.contexts.resize(program_.context_infos.size());
    for (const auto& [record, context] : symbols_.momentary_contexts)
      program_.records[record].fed |= places.contains(context);
  }

  syntax::Report& report_;
  SyntaxTree tree_;
  Program program_;
  Symbols symbols_;
  std::vector<std::vector<const TypedName*>> given_fields_;  // They stand beside each record type's `fields`.
  std::vector<bool> sound_;                                  // by constraint
};

}  // namespace

Program load(syntax::Report& report, std::span<const NamedValue> settings, Evaluate evaluate) {
  return Loader{report, evaluate}.load(settings);
}

}  // namespace infuse::language
