#include "partition/partition_keys.hpp"

#include <fmt/format.h>

#include <bit>
#include <utility>

namespace infuse::partition {
namespace {

using language::Expr, language::Op, language::Variables, language::only;

/// Sets of variables whose keys are equal. No two overlap.
using Ties = std::vector<Variables>;

void tie(Variables variables, Ties& ties) {
  std::erase_if(ties, [&](Variables other) { return (other & variables) != 0 && (variables |= other) != 0; });
  ties.push_back(variables);
}

Ties in_both(const Ties& a, const Ties& b) {
  Ties common;
  for (const Variables one : a) {
    for (const Variables other : b) {
      if (std::popcount(one & other) > 1) common.push_back(one & other);
    }
  }
  return common;
}

/// Some variables under one partition key.
class KeyedScope {
 public:
  KeyedScope(std::span<const language::Variable> variables, const PartitionKey& partition_key,
             const language::Program& program) {
    for (const language::Variable& variable : variables) {
      const Input input = input_of(variable.context, program);
      const auto field = partition_key.find(input);
      keyed |= field == partition_key.end() ? 0 : only(static_cast<std::uint32_t>(fields_.size()));
      pushed |= input.managed ? 0 : only(static_cast<std::uint32_t>(fields_.size()));
      fields_.push_back(field == partition_key.end() ? std::nullopt : std::optional{field->second});
    }
  }

  [[nodiscard]] bool is_key(std::uint32_t variable, std::optional<std::uint32_t> field) const {
    return field && fields_[variable] == field;
  }
  [[nodiscard]] bool is_key(const Expr& term) const {
    return term.op == Op::field && is_key(term.variable, term.index);
  }

  /// Each violation binds a keyed variable, and every other keyed variable is tied to that.
  [[nodiscard]] bool is_anchored(const Expr& formula) const {
    const auto anchored = [this](const Expr& part) { return is_anchored(part); };
    const auto binds = [this](const Expr& part) { return !is_tied(part, 0); };
    if (formula.op == Op::all) return std::ranges::all_of(formula.operands, anchored);
    if (formula.op == Op::any)
      return std::ranges::count_if(formula.operands, binds) == 1 &&
             anchored(*std::ranges::find_if(formula.operands, binds));
    if (formula.op != Op::forall) return false;
    const Expr& body = formula.operands.front();
    return fields_[formula.variable] ? is_tied(body, only(formula.variable)) : is_anchored(body);
  }

  /// For each keyed variable that it binds, only elements with the key of an outer one can matter.
  [[nodiscard]] bool is_tied(const Expr& expr, Variables outer) const {
    if ((expr.is_quantifier() || expr.op == Op::aggregate) && fields_[expr.variable]) {
      const auto ties_it = [&](Variables tied) { return (tied & only(expr.variable)) != 0 && (tied & outer) != 0; };
      if (outer == 0 || std::ranges::none_of(ties_if(expr.operands.front(), expr.op != Op::forall), ties_it))
        return false;
      outer |= only(expr.variable);
    }
    return std::ranges::all_of(expr.operands, [&](const Expr& operand) { return is_tied(operand, outer); });
  }

  Variables keyed = 0;
  Variables pushed = 0;

 private:
  /// What follows if the formula has this truth, and is not unknown.
  [[nodiscard]] Ties ties_if(const Expr& formula, bool truth) const {
    if (formula.op == (truth ? Op::exists : Op::forall)) return ties_if(formula.operands.front(), truth);
    if (formula.op == (truth ? Op::equal : Op::unequal) && !formula.negated) {
      const auto is_record = [this](const Expr& side) {
        return side.op == Op::record && (pushed & only(side.variable)) != 0;
      };
      const bool of_keys = std::ranges::all_of(formula.operands, [this](const Expr& side) { return is_key(side); });
      return of_keys || std::ranges::all_of(formula.operands, is_record) ? Ties{free_variables(formula)} : Ties{};
    }
    Ties ties;
    for (std::size_t place = 0; formula.is_connective() && place < formula.operands.size(); ++place) {
      const Ties own = ties_if(formula.operands[place], truth);
      if (place > 0 && formula.op == (truth ? Op::any : Op::all)) {
        ties = in_both(ties, own);
      } else {
        for (const Variables tied : own) tie(tied, ties);
      }
    }
    return ties;
  }

  std::vector<std::optional<std::uint32_t>> fields_;  // It is indexed by variable.
};

class KeySearch {
 public:
  KeySearch(std::span<const std::size_t> constraints, const Needs& needs, const language::Program& program)
      : constraints_(constraints), needs_(needs), program_(program) {}

  PartitionKeys run() && {
    found_.obstacle = "no equal keys tie all its records to one another";
    choose_from(needs_.inputs.begin(), std::nullopt);
    found_.any_would_do = needs_.inputs.size() == 1 && !has_refused_;
    return std::move(found_);
  }

 private:
  /// A real is left out, as values that are equal can hash apart, and a bool makes too few parts.
  void choose_from(std::set<Input>::const_iterator input, std::optional<Type> type) {
    constexpr std::size_t most_tried = 2000;
    if (input == needs_.inputs.end()) {
      if (!partition_key_.empty()) judge();
      return;
    }
    if (input->managed && ++tried_ < most_tried) choose_from(std::next(input), type);
    const std::vector<FieldInfo>& fields = record_of(*input, program_).fields;
    for (std::uint32_t field = 0; field < fields.size() && ++tried_ < most_tried; ++field) {
      const Type own = fields[field].type;
      if (own == Type::real || own == Type::boolean || own != type.value_or(own)) continue;
      partition_key_[*input] = field;
      choose_from(std::next(input), own);
      partition_key_.erase(*input);
    }
  }

  void judge() {
    const auto input = &PartitionKey::value_type::first;
    if (!found_.usable.empty() && !std::ranges::equal(partition_key_, found_.usable.front(), {}, input, input)) return;
    const auto is_anchored = [this](std::size_t number) {
      const language::Constraint& constraint = program_.constraints[number];
      return KeyedScope{constraint.variables, partition_key_, program_}.is_anchored(constraint.formula);
    };
    const bool is_usable = std::ranges::all_of(constraints_, is_anchored) && passes(1, windows()) &&
                           passes(2, lookbacks()) && passes(3, drops()) && passes(4, alarms());
    if (is_usable) {
      found_.usable.push_back(partition_key_);
    } else {
      has_refused_ = true;
    }
  }

  /// The key that got furthest has the obstacle that is most worth knowing.
  bool passes(int stage, std::string obstacle) {
    if (obstacle.empty()) return true;
    if (stage > furthest_) {
      furthest_ = stage;
      found_.obstacle = std::move(obstacle);
    }
    return false;
  }

  [[nodiscard]] bool has_key(std::size_t type, const std::vector<std::uint32_t>& per) const {
    return std::ranges::count(per, partition_key_.at({false, type})) > 0;
  }

  [[nodiscard]] std::string windows() const {
    for (const std::uint32_t context : needs_.contexts) {
      const language::Window& window = program_.contexts[context].window;
      if (window.last && !has_key(program_.type_of(context), window.per))
        return fmt::format("the 'keep last' of {} is not 'per' a key of the whole constraint",
                           program_.context_infos[context].name);
    }
    return {};
  }

  [[nodiscard]] std::string lookbacks() const {
    for (const auto& [type, number] : needs_.lookbacks) {
      if (!has_key(type, program_.computations[type].lookbacks[number].per))
        return fmt::format("a 'previous' of {} is not 'per' a key of the whole constraint",
                           program_.records[type].name);
    }
    for (const std::size_t type : needs_.types_with_series) {
      if (!has_key(type, program_.computations[type].series_key))
        return fmt::format("the series of {} are not 'per' a key of the whole constraint", program_.records[type].name);
    }
    return {};
  }

  [[nodiscard]] std::string drops() const {
    for (const auto& [number, policy, victims] : program_.resolutions) {
      if (!std::ranges::binary_search(constraints_, number)) continue;
      const language::Constraint& constraint = program_.constraints[number];
      const KeyedScope scope{constraint.variables, partition_key_, program_};
      const bool prefers_pushed =
          policy != language::Resolution::Policy::variable && always_binds_one(constraint.formula, scope.pushed);
      if ((victims & ~scope.keyed) != 0 && !prefers_pushed) return "it may drop a managed element that all keys share";
    }
    return {};
  }

  [[nodiscard]] std::string alarms() const {
    for (const language::Alarm* alarm : needs_.alarms) {
      const KeyedScope scope{alarm->variables, partition_key_, program_};
      const std::string& name = program_.alarm_infos[static_cast<std::size_t>(alarm - program_.alarms.data())].name;
      if (!has_key(*alarm, scope)) return fmt::format("the alarm {} is not 'per' a key of the whole constraint", name);
      Variables outer = 0;
      for (std::uint32_t variable = 0; variable < alarm->variables.size(); ++variable)
        outer |= alarm->variables[variable].aggregated ? 0 : scope.keyed & only(variable);
      for (const language::Alarm::Piece& piece : alarm->message) {
        if (piece.term && !scope.is_tied(*piece.term, outer))
          return fmt::format("the message of {} has an aggregate over other keys", name);
      }
    }
    return {};
  }

  [[nodiscard]] bool has_key(const language::Alarm& alarm, const KeyedScope& scope) const {
    const language::Constraint& constraint = program_.constraints[alarm.constraint];
    Variables giving = 0;
    for (const std::uint32_t variable : language::listed(links_of(constraint))) {
      const auto is_own = [&](const Expr& term) {
        return scope.is_key(term) && term.variable == alarm.aliases[variable] && scope.is_key(variable, term.index);
      };
      const std::optional<std::uint32_t> by = alarm.by_field ? (*alarm.by_field)[variable] : std::nullopt;
      if (by && !scope.is_key(variable, by)) return false;
      giving |= by || std::ranges::any_of(alarm.key, is_own) ? only(variable) : 0;
    }
    return always_binds_one(constraint.formula, giving);
  }

  std::span<const std::size_t> constraints_;
  const Needs& needs_;
  const language::Program& program_;
  PartitionKey partition_key_;
  PartitionKeys found_;
  std::size_t tried_ = 0;
  int furthest_ = 0;
  bool has_refused_ = false;
};

}  // namespace

PartitionKeys find_partition_keys(std::span<const std::size_t> constraints, const Needs& needs,
                                  const language::Program& program) {
  return KeySearch{constraints, needs, program}.run();
}

}  // namespace infuse::partition
