#include "plan/meetings.hpp"

#include <map>
#include <set>

namespace infuse::plan {
namespace {

/// The quantifiers and aggregates of one constraint, and which of their fields must be equal for a binding to matter.
class EqualFields {
 public:
  /// One quantifier or aggregate. Aggregates can share a variable, so a variable's number would not do.
  struct Range {
    std::uint32_t context;
    bool is_aggregate;
  };

  explicit EqualFields(const language::Constraint& constraint) : constraint_(constraint) { visit(constraint.formula); }

  [[nodiscard]] const std::vector<Range>& ranges() const { return ranges_; }

  /// Pairs of a field of the first range and an equal field of the second.
  [[nodiscard]] std::map<std::uint32_t, std::uint32_t> between(std::size_t first, std::size_t second) const {
    std::map<std::uint32_t, std::uint32_t> pairs;
    for (const auto& [one, one_class] : class_of_) {
      for (const auto& [other, other_class] : class_of_) {
        const bool is_wanted = one.first == first && other.first == second && (first != second || one == other);
        if (is_wanted && one_class == other_class) pairs.emplace(one.second, other.second);
      }
    }
    return pairs;
  }

 private:
  using Expr = language::Expr;
  using Op = language::Op;
  using Field = std::pair<std::size_t, std::uint32_t>;  // A range and one of its fields.

  /// `chain` has the variables of the like quantifiers directly around this expression.
  void visit(const Expr& expr, language::Variables chain = 0) {
    if (!expr.is_quantifier() && expr.op != Op::aggregate) {
      for (const Expr& operand : expr.operands) visit(operand);
      return;
    }
    range_of_[expr.variable] = ranges_.size();
    ranges_.push_back({constraint_.variables[expr.variable].context, expr.op == Op::aggregate});
    chain |= language::only(expr.variable);
    const Expr& body = expr.operands.front();
    if (body.op == expr.op) return visit(body, chain);

    const bool is_universal = expr.op == Op::forall;
    const bool is_list = body.op == (is_universal ? Op::any : Op::all);
    for (const Expr& test : is_list ? std::span{body.operands} : std::span{&body, 1}) {
      if (test.op == (is_universal ? Op::unequal : Op::equal) && (free_variables(test) & chain) != 0)
        equate(test.operands[0], test.operands[1]);
    }
    for (const Expr& operand : expr.operands) visit(operand);
  }

  void equate(const Expr& left, const Expr& right) {
    if (left.op != Op::field || right.op != Op::field) return;
    const auto class_number = [this](const Expr& field) {
      return class_of_.try_emplace({range_of_.at(field.variable), field.index}, class_of_.size()).first->second;
    };
    const std::size_t kept = class_number(left);
    const std::size_t merged = class_number(right);
    for (auto& [field, number] : class_of_) {
      if (number == merged) number = kept;
    }
  }

  const language::Constraint& constraint_;
  std::vector<Range> ranges_;
  std::map<std::uint32_t, std::size_t> range_of_;  // For each variable, the range that bound it last.
  std::map<Field, std::size_t> class_of_;
};

class MeetingPlanner {
 public:
  MeetingPlanner(const language::Program& program, ElementLayouts& layouts) : program_(program), layouts_(layouts) {}

  void add(const language::Constraint& constraint) {
    // The pairs of a huge constraint would take too long to list, so its ranges are taken to have no keys.
    constexpr std::size_t most_ranges_with_keys = 16;
    const EqualFields equal{constraint};
    const std::vector<EqualFields::Range>& ranges = equal.ranges();
    const bool is_resolved = constraint.resolution || constraint.test;
    if (is_resolved) note_screening(constraint);
    if (ranges.size() > most_ranges_with_keys) {
      for (const language::Variable& own : constraint.variables) {
        for (const language::Variable& other : constraint.variables) add(own.context, other.context, {}, is_resolved);
      }
      return;
    }
    for (std::size_t own = 0; own < ranges.size(); ++own) {
      for (std::size_t other = 0; other < ranges.size(); ++other) {
        // The elements of one aggregate meet each other, in its value.
        if (own != other || ranges[own].is_aggregate)
          add(ranges[own].context, ranges[other].context, equal.between(other, own), is_resolved);
      }
    }
  }

 private:
  void add(std::uint32_t own, std::uint32_t other, const std::map<std::uint32_t, std::uint32_t>& equal_fields,
           bool is_resolved) {
    if (program_.context_infos[own].managed || program_.context_infos[other].managed) return;
    if (program_.contexts[own].window.momentary && program_.contexts[other].window.momentary) return;
    Meeting meeting{.is_resolved = is_resolved};
    std::vector<std::uint32_t> others_key;
    for (const auto& [others_field, own_field] : equal_fields) {
      others_key.push_back(others_field);
      meeting.key.push_back(own_field);
    }
    meeting.log = log_of(layouts_.contexts[other].window_group, others_key);
    if (known_.emplace(layouts_.contexts[own].window_group, meeting).second)
      window_group_of(own).meetings.push_back(meeting);
  }

  std::uint32_t log_of(std::uint32_t window_group, const std::vector<std::uint32_t>& key) {
    const auto [log, is_new] = logs_.try_emplace({window_group, key}, layouts_.departure_logs.size());
    if (!is_new) return log->second;
    const ContextInfo& context = program_.context_infos[layouts_.window_groups[window_group].contexts.front()];
    std::string name = context.name;
    for (const std::uint32_t field : key) name += '\n' + language::field_at(*context.record, field).name;
    layouts_.departure_logs.push_back({name, key});
    layouts_.window_groups[window_group].departure_logs.push_back(log->second);
    return log->second;
  }

  void note_screening(const language::Constraint& constraint) {
    for (const std::uint32_t variable : language::listed(links_of(constraint))) {
      const std::uint32_t context = constraint.variables[variable].context;
      if (program_.contexts[context].window.passed) continue;
      window_group_of(context).is_screened = true;
      const std::size_t given_fields = program_.context_infos[context].record->fields.size();
      layouts_.types[program_.type_of(context)].is_screened_by_history |=
          reads_field_from(constraint.formula, variable, given_fields) ||
          reads_field_from(program_.contexts[context].where, 0, given_fields);
    }
  }

  static bool reads_field_from(const language::Expr& expr, std::uint32_t variable, std::size_t first) {
    if (expr.op == language::Op::field) return expr.variable == variable && expr.index >= first;
    return std::ranges::any_of(expr.operands,
                               [&](const language::Expr& part) { return reads_field_from(part, variable, first); });
  }

  WindowGroup& window_group_of(std::uint32_t context) {
    return layouts_.window_groups[layouts_.contexts[context].window_group];
  }

  const language::Program& program_;
  ElementLayouts& layouts_;
  std::map<std::pair<std::uint32_t, std::vector<std::uint32_t>>, std::uint32_t>
      logs_;                                           // They are found by window group and key.
  std::set<std::pair<std::uint32_t, Meeting>> known_;  // Each is paired with its window group.
};

}  // namespace

void add_meetings(const language::Program& program, ElementLayouts& layouts) {
  MeetingPlanner planner{program, layouts};
  for (const language::Constraint& constraint : program.constraints) planner.add(constraint);
}

}  // namespace infuse::plan
