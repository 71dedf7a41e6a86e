// Checks the declarations of a rule file, each kind after those that it can name.
#include "language/program.hpp"

#include <algorithm>
#include <deque>
#include <ranges>
#include <set>
#include <utility>

#include "language/checks.hpp"
#include "language/definitions.hpp"
#include "language/field_reading.hpp"
#include "language/resolutions.hpp"
#include "language/topics.hpp"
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
    const std::vector<const Declaration*> records = declared(Declaration::Kind::record, symbols_.records);
    computed.reserve(records.size());
    for (const Declaration* record : records) computed.push_back(add_record(*record));
    program_.computations.resize(records.size());
    const std::vector<const Declaration*> contexts = declared(Declaration::Kind::context, symbols_.contexts);
    for (const Declaration* context : contexts) add_context(*context);
    program_.declared_contexts = contexts.size();

    define(tree_, settings, symbols_, report_);
    add_readings(records);
    for (std::size_t type = 0; type < records.size(); ++type) {
      add_series(*records[type], type);
      add_computation(computed[type], type);
    }
    for (std::uint32_t number = 0; number < contexts.size(); ++number) feed_context(*contexts[number], number);
    Names constraint_names{"constraint"};
    for (const Declaration& declaration : tree_.declarations) {
      if (declaration.kind == Declaration::Kind::check) add_check(declaration, constraint_names);
      if (declaration.kind == Declaration::Kind::constraint && constraint_names.declare(declaration.name, report_)) {
        add_constraint(declaration.name.text, declaration.message);
        add_formula(Typing{symbols_, report_}.constraint(*declaration.formula));
      }
    }
    Names alarm_names{"alarm"};
    constraint_names.excuse(tree_.broken);
    for (const Declaration* alarm : declared(Declaration::Kind::alarm, alarm_names)) {
      const std::optional<std::uint32_t> constraint = constraint_names.resolve(alarm->alarm.constraint, report_);
      if (constraint && sound_[*constraint]) add_alarm(*alarm, *constraint);
    }
    add_usual_alarms(alarm_names);
    for (const auto& [resolve, constraint] : once_each(Declaration::Kind::resolve, "a 'resolve'", constraint_names)) {
      if (sound_[constraint]) add_resolution(*resolve, constraint, program_, report_);
    }
    program_.holds.resize(program_.records.size());
    for (const auto& [hold, type] : once_each(Declaration::Kind::hold, "a 'hold'", symbols_.records))
      add_hold(*hold, type, symbols_, report_);
    report_.throw_if_failed();
    name_key_fields();
    hide_failed_values(symbols_);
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
    for (std::size_t place = 0; place < field_count(record); ++place)
      record.places.emplace(field_at(record, place).name, place);
    return terms;
  }

  bool add_field(const TypedName& field, std::vector<FieldInfo>& fields) {
    const bool computed = field.term.has_value();
    if (const std::optional<Type> type = find_type(field.type.text)) {
      if (!symbols_.fields.back().declare(field.name, report_)) return false;
      fields.push_back({std::string{field.name.text}, *type, field.optional || computed});
      return true;
    }
    const std::string hint = syntax::did_you_mean(field.type.text, type_names());
    report_.error(field.type.offset,
                  fmt::format("unknown type '{}'{}", field.type.text,
                              hint.empty() ? "; use int, real, bool, text, time or duration" : hint));
    tree_.broken.push_back(field.name.text);
    return false;
  }

  /// They may name constants, so they come after those.
  void add_readings(std::span<const Declaration* const> records) {
    for (std::size_t type = 0; type < program_.records.size(); ++type) {
      RecordInfo& record = program_.records[type];
      for (const Node& topic : records[type]->topics)
        record.topics.push_back(check_topic(topic, record, symbols_, report_));
      const bool has_topics = !record.topics.empty();
      record.fed |= has_topics;
      for (std::size_t field = 0; field < record.fields.size(); ++field)
        record.reading.push_back(
            check_reading(given_fields_[type][field]->reading, record.fields[field], has_topics, symbols_, report_));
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

  void add_series(const Declaration& declaration, std::size_t type) {
    RecordInfo& record = program_.records[type];
    Computation& computation = program_.computations[type];
    for (const Token& name : declaration.series_key) {
      const std::optional<std::uint32_t> field = symbols_.fields[type].resolve(name, report_);
      if (field >= record.fields.size()) {
        report_.error(name.offset, "a series' key must be given, and cannot be a computed field");
      } else if (field) {
        computation.series_key.push_back(*field);
        record.per.push_back(record.fields[*field].name);
      }
    }

    if (!declaration.formula) return;
    computation.series_keep = Typing{symbols_, report_}.age(*declaration.formula, record, "what follows 'keep'");
    if (computation.series_keep == Duration::zero())
      report_.error(start_of(*declaration.formula).offset, "this would keep nothing");
  }

  void add_computation(const std::vector<const Node*>& terms, std::size_t type) {
    const RecordInfo& record = program_.records[type];
    std::vector<ComputedField>& fields = program_.computations[type].fields;
    std::vector<Lookback>& lookbacks = program_.computations[type].lookbacks;
    for (const Node* term : terms) {
      const auto index = static_cast<std::uint32_t>(record.fields.size() + fields.size());
      std::optional<Expr> checked = Typing{symbols_, report_}.computed_field(*term, record, index, lookbacks);
      fields.push_back({std::move(checked).value_or(Expr{}), lookbacks.size(), record.hidden.size()});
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
    if (number && number->type == Type::integer && number->whole > 0)
      return static_cast<std::size_t>(capped_count(number->whole));
    if (number) report_.error(amount.token.offset, "'keep last' takes a whole number, 1 or more");
    return 1;
  }

  void add_constraint(std::string_view name, const std::optional<Node>& message) {
    const std::optional<Expr> text =
        message ? Typing{symbols_, report_}.constant_of(Type::text, *message, "a message") : std::nullopt;
    program_.constraint_infos.push_back({std::string{name}, text ? text->text : ""});
  }

  void add_formula(std::optional<Constraint> checked) {
    sound_.push_back(checked.has_value());
    program_.constraints.push_back(std::move(checked).value_or(Constraint{}));
  }

  /// An unknown word after a test's name is more likely meant as a severity than as the name of a message.
  bool has_sound_message(const TestClause& clause) {
    if (!clause.message || clause.message->kind != Node::Kind::name) return true;
    const Token& word = clause.message->token;
    if (symbols_.constant_names.find(word.text) || symbols_.constant_names.excuses(word.text)) return true;
    report_.error(word.offset,
                  "expected 'suspect', a message in quotes, or ':'; a test that is not 'suspect' fails its value");
    return false;
  }

  void add_check(const Declaration& declaration, Names& constraint_names) {
    for (const DeclaredTest& test : tests_of(declaration, symbols_, report_)) {
      const std::string& name = test_names_.emplace_back(name_of(test, program_));
      if (!constraint_names.declare({name, test.clause->name.offset}, report_)) continue;

      // A test's fault is reported once, and not again for each of the other fields.
      const bool was_sound = !faulty_tests_.contains(test.clause);
      add_constraint(name, was_sound && has_sound_message(*test.clause) ? test.clause->message : std::nullopt);
      add_formula(was_sound ? add_test(test, symbols_, report_) : std::nullopt);
      if (!sound_.back()) faulty_tests_.insert(test.clause);
    }
  }

  void add_alarm(const Declaration& declaration, std::uint32_t constraint) {
    const std::optional<Test>& test = program_.constraints[constraint].test;
    const Token severity = declaration.alarm.severity.value_or(Token{test ? severity_of(*test) : default_severity});
    program_.alarm_infos.push_back(
        {std::string{declaration.name.text}, program_.constraint_infos[constraint].name, std::string{severity.text}});

    std::optional<Alarm> alarm = Typing{symbols_, report_}.alarm(declaration.alarm, declaration.message, constraint);
    if (alarm && test) fill_in_from_usual(*alarm, program_);
    program_.alarms.push_back(std::move(alarm).value_or(Alarm{constraint}));
  }

  void name_key_fields() {
    for (std::size_t number = 0; number < program_.alarms.size(); ++number) {
      const Alarm& alarm = program_.alarms[number];
      for (const Expr& term : alarm.key) {
        std::string& name = program_.alarm_infos[number].key_fields.emplace_back();
        if (term.op != Op::field) continue;
        const RecordInfo& record = *program_.context_infos[alarm.variables[term.variable].context].record;
        if (term.index < first_hidden(record)) name = field_at(record, term.index).name;
      }
    }
  }

  void add_usual_alarms(const Names& alarm_names) {
    std::vector<bool> has_alarm(program_.constraints.size());
    for (const Alarm& alarm : program_.alarms) has_alarm[alarm.constraint] = true;

    for (std::uint32_t number = 0; number < has_alarm.size(); ++number) {
      const std::optional<Test>& test = program_.constraints[number].test;
      if (!test || has_alarm[number]) continue;

      const std::string& name = program_.constraint_infos[number].name;
      if (const std::optional<std::size_t> offset = alarm_names.offset_of(name))
        report_.error(*offset, fmt::format("the test '{}' already has an alarm of this name", name));
      program_.alarm_infos.push_back({name, name, std::string{severity_of(*test)}});
      program_.alarms.push_back(usual_alarm(number, program_));
    }
  }

  /// A function that nothing calls must not change how its record type is pushed.
  void keep_used_momentary_contexts() {
    const std::size_t declared = program_.declared_contexts;
    const std::vector<ContextInfo> made{program_.context_infos.begin() + static_cast<std::ptrdiff_t>(declared),
                                        program_.context_infos.end()};
    const std::vector<Context> made_contexts{program_.contexts.begin() + static_cast<std::ptrdiff_t>(declared),
                                             program_.contexts.end()};
    program_.context_infos.resize(declared);
    program_.contexts.resize(declared);
    std::map<std::uint32_t, std::uint32_t> places;
    const auto keep = [&](Variable& variable) {
      if (variable.context < declared) return;
      const auto [place, is_new] = places.try_emplace(variable.context, program_.context_infos.size());
      if (is_new) {
        program_.context_infos.push_back(made[variable.context - declared]);
        program_.contexts.push_back(made_contexts[variable.context - declared]);
      }
      variable.context = place->second;
    };
    for (Constraint& constraint : program_.constraints) std::ranges::for_each(constraint.variables, keep);
    for (Alarm& alarm : program_.alarms) std::ranges::for_each(alarm.variables, keep);
    for (const auto& [range, context] : symbols_.momentary_contexts)
      program_.records[range.first].fed |= places.contains(context);
  }

  syntax::Report& report_;
  SyntaxTree tree_;
  Program program_;
  Symbols symbols_;
  std::vector<std::vector<const TypedName*>> given_fields_;  // They stand beside each record type's `fields`.
  std::deque<std::string> test_names_;                       // The name space of the constraints points into these.
  std::set<const TestClause*> faulty_tests_;
  std::vector<bool> sound_;  // by constraint
};

}  // namespace

Program load(syntax::Report& report, std::span<const NamedValue> settings, Evaluate evaluate) {
  return Loader{report, evaluate}.load(settings);
}

}  // namespace infuse::language
