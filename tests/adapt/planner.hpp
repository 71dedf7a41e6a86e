// A blind planner for propositional PDDL with negation, disjunction and conditional effects. It knows nothing of
// machines.
#pragma once

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

class Planner {
 public:
  explicit Planner(std::string_view domain_text) {
    const Term domain = read(domain_text);
    for (const Term& predicate : section(domain, ":predicates").items) {
      if (!atoms_.emplace(predicate.head, atoms_.size()).second) throw std::runtime_error("twice: " + predicate.head);
    }
    std::set<std::string> names;
    for (const Term& action : domain.items) {
      if (action.head != ":action") continue;
      // (:action NAME :parameters () :precondition TERM :effect TERM)
      if (!names.insert(action.items.at(0).head).second) throw std::runtime_error("twice: " + action.items[0].head);
      actions_.emplace_back(bound(action.items.at(4)), bound(action.items.at(6)));
    }
  }

  bool has_plan(std::string_view problem_text) {
    const Term problem = read(problem_text);
    Facts start(atoms_.size(), '0');
    for (const Term& fact : section(problem, ":init").items) start[atoms_.at(fact.head)] = '1';
    const Term goal = bound(section(problem, ":goal").items.at(0));
    return std::ranges::any_of(reached_from(start), [&](const Facts& facts) { return holds(goal, facts); });
  }

 private:
  using Facts = std::string;  // '0' or '1' for each atom

  struct Term {
    std::string head;
    std::vector<Term> items{};
    enum class Is { atom, all, any, negation, when } is = Is::atom;
    std::size_t atom = 0;
  };

  static void skip_space(std::string_view& text) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \n")));
    if (!text.starts_with(';')) return;
    text.remove_prefix(text.find('\n'));
    skip_space(text);
  }

  /// Consumes one term. Like any planner, it ignores case.
  static Term read(std::string_view& text) {
    skip_space(text);
    const bool is_list = text.at(0) == '(';
    text.remove_prefix(is_list ? 1 : 0);
    Term term{std::string{text.substr(0, text.find_first_of(" \n()"))}};
    text.remove_prefix(term.head.size());
    for (char& c : term.head) c = static_cast<char>(std::tolower(c));
    if (!is_list) return term;
    for (skip_space(text); text.at(0) != ')'; skip_space(text)) term.items.push_back(read(text));
    text.remove_prefix(1);
    return term;
  }

  static Term section(const Term& definition, std::string_view name) {
    const auto found = std::ranges::find(definition.items, name, &Term::head);
    return definition.items.at(static_cast<std::size_t>(found - definition.items.begin()));
  }

  /// Throws for a predicate that is not declared.
  [[nodiscard]] Term bound(Term term) const {
    static const std::map<std::string, Term::Is> operators{
        {"and", Term::Is::all}, {"or", Term::Is::any}, {"not", Term::Is::negation}, {"when", Term::Is::when}};
    if (operators.contains(term.head)) {
      term.is = operators.at(term.head);
    } else {
      term.atom = atoms_.at(term.head);
    }
    for (Term& item : term.items) item = bound(std::move(item));
    return term;
  }

  static bool holds(const Term& term, const Facts& facts) {
    if (term.is == Term::Is::atom) return facts[term.atom] == '1';
    if (term.is == Term::Is::negation) return !holds(term.items.at(0), facts);
    const bool decisive = term.is == Term::Is::any;
    for (const Term& item : term.items) {
      if (holds(item, facts) == decisive) return decisive;
    }
    return !decisive;
  }

  /// Applies the deletions of an effect, or its additions.
  static void apply(const Term& effect, bool adding, const Facts& before, Facts& after) {
    if (effect.is == Term::Is::atom && adding) after[effect.atom] = '1';
    if (effect.is == Term::Is::negation && !adding) after[effect.items.at(0).atom] = '0';
    if (effect.is == Term::Is::when && holds(effect.items.at(0), before))
      apply(effect.items.at(1), adding, before, after);
    if (effect.is != Term::Is::all) return;
    for (const Term& item : effect.items) apply(item, adding, before, after);
  }

  const std::set<Facts>& reached_from(const Facts& start) {
    std::set<Facts>& reached = reached_[start];
    if (!reached.insert(start).second) return reached;
    for (std::vector<Facts> pending{start}; !pending.empty();) {
      const Facts before = pending.back();
      pending.pop_back();
      for (const auto& [precondition, effect] : actions_) {
        if (!holds(precondition, before)) continue;
        Facts after = before;
        for (const bool adding : {false, true}) apply(effect, adding, before, after);
        if (reached.insert(after).second) pending.push_back(after);
      }
    }
    return reached;
  }

  std::map<std::string, std::size_t> atoms_;
  std::vector<std::pair<Term, Term>> actions_;
  std::map<Facts, std::set<Facts>> reached_;
};
