#include "language/text_keys.hpp"

#include <functional>

#include "language/program.hpp"

namespace infuse::language {
namespace {

class TextKeyFinder {
 public:
  explicit TextKeyFinder(const Program& program) : program_(program) {}

  std::vector<TextKey> find() && {
    for (std::uint32_t context = 0; context < program_.contexts.size(); ++context) {
      const RecordInfo& record = program_.records[program_.type_of(context)];
      add_fields(record, program_.contexts[context].window.per);
      search(program_.contexts[context].where, always(record));
    }
    for (std::size_t type = 0; type < program_.records.size(); ++type) {
      const RecordInfo& record = program_.records[type];
      add_fields(record, program_.computations[type].series_key);
      for (const Expr& term : program_.computations[type].hidden) search(term, always(record));
      for (const Lookback& lookback : program_.computations[type].lookbacks) add_fields(record, lookback.per);
      for (const ComputedField& field : program_.computations[type].fields) search(field.term, always(record));
    }
    for (const Constraint& constraint : program_.constraints) search(constraint.formula, among(constraint.variables));
    for (const Alarm& alarm : program_.alarms) {
      for (const Expr& key : alarm.key) add_terms({&key, 1}, among(alarm.variables));
    }
    if (!program_.alarms_by.empty()) add({.fields = {program_.alarms_by}});
    return std::move(keys_);
  }

 private:
  /// Gives the record type of a variable.
  using RecordOf = std::function<const RecordInfo*(std::uint32_t variable)>;

  static RecordOf always(const RecordInfo& record) {
    return [&record](std::uint32_t) { return &record; };
  }

  [[nodiscard]] RecordOf among(const std::vector<Variable>& variables) const {
    return [this, &variables](std::uint32_t variable) {
      return program_.context_infos[variables[variable].context].record;
    };
  }

  static bool is_given_text(const RecordInfo& record, std::size_t field) {
    return field < record.fields.size() && record.fields[field].type == Type::text;
  }

  /// Keys that share a field become one.
  void add(TextKey key) {
    if (key.fields.empty()) return;
    for (auto other = keys_.begin(); other != keys_.end();) {
      if (std::ranges::none_of(key.fields, [&](const std::string& field) { return other->fields.contains(field); })) {
        ++other;
        continue;
      }
      key.fields.swap(other->fields);
      key.literals.swap(other->literals);
      key.fields.merge(other->fields);
      key.literals.merge(other->literals);
      other = keys_.erase(other);
    }
    keys_.push_back(std::move(key));
  }

  void add_fields(const RecordInfo& record, const std::vector<std::uint32_t>& fields) {
    for (const std::uint32_t field : fields) {
      if (is_given_text(record, field)) add({.fields = {record.fields[field].name}});
    }
  }

  void add_terms(std::span<const Expr> terms, const RecordOf& record_of) {
    TextKey key;
    for (const Expr& term : terms) {
      if (term.op == Op::constant && term.type == Type::text) key.literals.insert(term.text);
      if (term.op == Op::field && is_given_text(*record_of(term.variable), term.index))
        key.fields.insert(record_of(term.variable)->fields[term.index].name);
    }
    add(std::move(key));
  }

  void search(const Expr& expr, const RecordOf& record_of) {
    if (expr.op == Op::equal || expr.op == Op::unequal || expr.op == Op::one_of) add_terms(expr.operands, record_of);
    for (const Expr& operand : expr.operands) search(operand, record_of);
  }

  const Program& program_;
  std::vector<TextKey> keys_;
};

}  // namespace

std::vector<TextKey> find_text_keys(const Program& program) { return TextKeyFinder{program}.find(); }

}  // namespace infuse::language
