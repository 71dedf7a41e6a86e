// Rules often differ in a constant alone. Such comparisons form a family, in which the weakest holds whenever any does.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>

#include "base/values.hpp"
#include "expr/term.hpp"

namespace infuse::expr {

/// `subject op limit`, where the limit is a constant.
struct Threshold {
  language::Expr subject;
  language::Op op;
  Term limit;

  /// Nothing for any other condition. `==` counts only if asked for.
  static std::optional<Threshold> of(const language::Expr& condition, bool or_equality = false) {
    if (!condition.is_ordering() && !(or_equality && condition.op == language::Op::equal)) return std::nullopt;
    const bool limit_first = is_constant(condition.operands[0]);
    const language::Expr &subject = condition.operands[limit_first ? 1 : 0],
                         &limit = condition.operands[limit_first ? 0 : 1];
    if (is_constant(subject) || !is_constant(limit)) return std::nullopt;
    Threshold threshold{subject, limit_first ? mirrored(condition.op) : condition.op, Term{limit}};
    return threshold.value().missing() ? std::nullopt : std::optional{std::move(threshold)};
  }

  using Family = std::pair<language::Expr, language::Op>;
  [[nodiscard]] Family family() const { return {subject, op}; }
  [[nodiscard]] Value value() const { return limit.constant(); }

  /// Than another of its family.
  [[nodiscard]] bool is_weaker(const Threshold& other) const {
    const std::partial_ordering order = base::compare(value(), other.value());
    return is_at_most(op) ? order > 0 : order < 0;
  }
};

class Families {
 public:
  void add(const language::Expr& condition) {
    const std::optional<Threshold> threshold = Threshold::of(condition);
    if (!threshold) return;
    Members& members = families_.try_emplace(threshold->family(), Members{*threshold, condition}).first->second;
    members.all.insert(condition);
    if (threshold->is_weaker(members.weakest))
      std::tie(members.weakest, members.weakest_condition) = std::tie(*threshold, condition);
  }

  /// The weakest of the condition's family, if that has `size` members or more. Otherwise the condition itself.
  [[nodiscard]] const language::Expr& weakest(const language::Expr& condition, std::size_t size = 1) const {
    const std::optional<Threshold> threshold = Threshold::of(condition);
    const auto family = threshold ? families_.find(threshold->family()) : families_.end();
    return family != families_.end() && family->second.all.size() >= size ? family->second.weakest_condition
                                                                          : condition;
  }

 private:
  struct Members {
    Threshold weakest;
    language::Expr weakest_condition;
    std::set<language::Expr> all;
  };

  std::map<Threshold::Family, Members> families_;
};

}  // namespace infuse::expr
