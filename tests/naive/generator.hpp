// Scenarios of quantifiers and guards. Its virtual functions are where more kinds of term can be put in.
#pragma once

#include <random>
#include <set>

#include "naive/terms.hpp"

namespace naive {

using Scope = std::vector<std::size_t>;
using Whole = std::int64_t;

constexpr Whole second = 1'000'000;

class Generator {
 public:
  Generator(std::uint64_t seed, Style style)
      : random_(seed),
        constants_(seed),
        guarded_(style != Style::any_formula),
        crowded_(style == Style::crowded || style == Style::long_windows),
        portable_(style == Style::portable) {}
  virtual ~Generator() = default;

  Scenario generate() && {
    scenario_.has_extern = !portable_;
    add_fields();
    const std::size_t managed_in_4 = pick<std::size_t>({0, 0, 2, 4});
    for (const char* name : {"B", "C", "A"}) add_context(name, below(4) < managed_in_4);
    // Constraints that differ in their constants alone share the most.
    alike_ = guarded_ && !crowded_ && !portable_ && one_in(8);
    const std::mt19937_64 start = random_;
    for (std::size_t i = 0, count = alike_ ? 12 : 1 + below(2); i < count; ++i) {
      if (alike_) random_ = start;
      variables_ = 0;
      scenario_.constraints.push_back(constraint());
    }
    flavour_ = guarded_ ? below(portable_ ? 2 : 4) : 0;
    now_ = one_in(2) ? 0 : 1'700'000'000 * second;
    const std::int64_t start_time = now_;
    const std::size_t call_length = pick<std::size_t>({1, 4, 100, 100});
    for (std::size_t i = 0, count = crowded_ ? 300 : 4 + below(guarded_ && !alike_ && !portable_ ? 50 : 24); i < count;
         ++i) {
      scenario_.history.push_back(action());
      scenario_.history.back().ends_call = one_in(call_length) || i + 1 == count;
    }
    scenario_.drains = portable_ || one_in(2);
    if (portable_) return std::move(scenario_);
    scenario_.step_per_change = one_in(3) && !scenario_.ranges_over_records();
    if (one_in(5)) scenario_.reorder = (1 + whole_below(4)) * second;
    if (one_in(8)) scenario_.max_jump = (2 + whole_below(4)) * second;
    if (scenario_.max_jump || scenario_.reads_now()) {
      // The model does not cover the time that first sets the clock. jumps_test.cpp and now_test.cpp do.
      Action start{Action::Kind::advance};
      start.row.cells[at] = start_time;
      scenario_.history.insert(scenario_.history.begin(), start);
    }
    if (one_in(8) && !crowded_) scenario_.max_elements = 2 + below(8);
    finish();
    return std::move(scenario_);
  }

 protected:
  virtual void add_fields() {}
  virtual void finish() {}
  virtual Field any_number() { return pick<Field>({key, count, x}); }
  virtual std::size_t any_range() { return below(3); }
  virtual Formula constraint() { return guarded_ ? join_shaped() : any_formula({}, 6); }

  std::size_t below(std::size_t bound) { return random_() % bound; }
  Whole whole_below(std::size_t bound) { return static_cast<Whole>(below(bound)); }
  bool one_in(std::size_t odds) { return below(odds) == 0; }

  template <typename T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  [[nodiscard]] std::size_t most_nested() const { return crowded_ ? 2 : 3; }

  void add_context(const char* name, bool managed) {
    Context context{name, managed};
    if (!managed && !scenario_.contexts.empty() && one_in(5)) {
      context = scenario_.contexts.back();
      context.name = name;
    } else if (!managed) {
      if (one_in(2)) context.where = one_in(3) ? both(unary(0, ""), unary(0, "")) : unary(0, "");
      if (one_in(3)) context.last = 1 + below(crowded_ ? 60 : 3);
      if (context.last && one_in(2)) context.per = pick<std::vector<Field>>({{key}, {x}, {Field::name, flag}});
      if (!one_in(context.last ? 2 : 8)) context.keep = (2 + whole_below(crowded_ ? 60 : guarded_ ? 20 : 5)) * second;
      if (!context.last && one_in(4)) context.after = second;
    }
    scenario_.contexts.push_back(std::move(context));
  }

  static Term field(std::size_t variable, Field which, const char* prefix = nullptr) {
    return {(prefix ? prefix : fmt::format("v{}.", variable)) + field_names[which],
            [=](const Rows& rows) { return rows[variable]->cells[which]; }};
  }

  Term small_number() {
    if (alike_) {
      const double number = static_cast<double>(constants_() % 24) / 8;
      return literal(fmt::format("{:.3f}", number), number);
    }
    const Whole number = whole_below(3);
    return one_in(4) ? literal("0.5", 0.5) : literal(std::to_string(number), number);
  }

  std::string any_sign() { return pick<std::string>({"==", "!=", "<", "<=", ">", ">="}); }
  std::string at_most() { return one_in(6) ? any_sign() : pick<std::string>({"<", "<="}); }

  /// No generated point is on its edge.
  static Formula in_triangle(const Term& p, const Term& q, Whole size) {
    return {.text = fmt::format("inside({0}, {1}, [(-0.1, -0.1), ({2}.2, -0.1), (-0.1, {2}.2)])", p.text, q.text, size),
            .test = [=](const Rows& rows) -> std::optional<bool> {
              const Cell a = p.value(rows), b = q.value(rows);
              if (is_missing(a) || is_missing(b)) return std::nullopt;
              return real(a) > -0.1 && real(b) > -0.1 && real(a) + real(b) < static_cast<double>(size) + 0.1;
            }};
  }

  Formula unary(std::size_t v, const char* prefix = nullptr) {
    const Term own = field(v, any_number(), prefix);
    switch (below(8)) {
      case 7:
        return in_triangle(field(v, x, prefix), field(v, y, prefix), 1 + whole_below(3));
      case 0:
        return is_missing(own);
      case 1:
        return {.text = field(v, flag, prefix).text, .test = compare(field(v, flag), "==", literal("", Whole{1})).test};
      case 2:
        return compare(field(v, name, prefix), "==", literal("\"a\"", "a"));
      case 3:
        return {.text = own.text + " in [2, 0.0]", .test = [own](const Rows& rows) -> std::optional<bool> {
                  const Cell cell = own.value(rows);
                  return is_missing(cell) ? std::nullopt : std::optional{real(cell) == 2 || real(cell) == 0};
                }};
      case 4:
        return compare(own, "==", small_number());
      default:
        const std::string sign = any_sign();
        return compare(own, sign, small_number());
    }
  }

  Formula guard(std::size_t a, std::size_t b) {
    const auto number = [this](std::size_t v) { return field(v, any_number()); };
    const Term p = number(a), q = number(b), limit = small_number();
    const Term span = pick<Term>({literal("0s", Whole{0}), literal("1s", second), literal("3s", 3 * second)});
    const std::string sign = any_sign(), upper = at_most();
    switch (below(guarded_ ? 23 : 6)) {
      case 0:
        return compare(field(a, key), "==", field(b, key));
      case 1:
        return compare(field(a, name), one_in(4) ? sign : "==", field(b, name));
      case 2:
        return compare(p, "==", q);
      case 3:
        return compare(p, sign, q);
      case 4:
        return identity(a, b, one_in(2));
      case 5:
        return portable_ ? identity(a, b, false) : extern_call(a, b);
      case 6:
        return compare(abs(p - q), upper, limit);
      case 7:
        return compare(limit, sign, abs(field(a, count) - field(b, count)));
      case 8:
        return compare(p + limit, sign, q);
      case 9:
        return compare(p - q, sign, one_in(2) ? limit : field(a, y));
      case 10:
        return compare(abs(field(a, at) - field(b, at)), upper, span);
      case 11:
        return both(compare(field(a, at), upper, field(b, at)), compare(field(b, at), "<=", field(a, at) + span));
      case 12:
        return compare(seconds(abs(field(a, at) - field(b, at))), upper, limit);
      case 13:
        return compare(p * limit, "==", q / limit);
      case 14:
      case 15:
        return compare(between("distance", distance, a, b), upper, limit);
      case 16:
        return both(compare(field(a, x), upper, field(b, y)), compare(field(b, x), "<", field(a, y)));
      case 17:
        return both(compare(abs(field(a, x) - field(b, x)), upper, limit),
                    compare(abs(field(a, y) - field(b, y)), "<=", small_number()));
      case 18:
        return compare(between("distance", distance, a, b), sign, field(b, count));
      case 19:
        return compare(between("meters", meters, a, b), sign, field(b, count) * literal("60000", Whole{60'000}));
      case 20:
        return compare(one_in(2) ? p * q : p / q, sign, limit);
      case 21:
        return compare(pick<Term>({lesser(p, q), floor(p - q), sqrt(p + q), (p - q) * (p - q)}), sign, limit);
      default:
        return compare(between("meters", meters, a, b), upper,
                       pick<Term>({literal("0", 0.0), literal("500", 500.0), literal("3e7", 3e7)}));
    }
  }

  static Term between(const char* function, auto meaning, std::size_t a, std::size_t b) {
    return apply(function + std::string{"({}, {}, {}, {})"}, meaning, field(a, x), field(a, y), field(b, x),
                 field(b, y));
  }

  static Formula identity(std::size_t a, std::size_t b, bool same) {
    return {.text = fmt::format("v{} {} v{}", a, same ? "==" : "!=", b), .test = [=](const Rows& rows) {
              return same == (rows[a]->managed && rows[b]->managed ? rows[a]->id == rows[b]->id
                                                                   : rows[a]->serial == rows[b]->serial);
            }};
  }

  static Formula extern_call(std::size_t a, std::size_t b) {
    return {.text = fmt::format("odd(v{}, v{})", a, b), .test = [=](const Rows& rows) -> std::optional<bool> {
              const auto *p = std::get_if<Whole>(&rows[a]->cells[count]),
                         *q = std::get_if<Whole>(&rows[b]->cells[count]);
              return p && q ? std::optional{odd(*p, *q)} : std::nullopt;
            }};
  }

  virtual Formula test(const Scope& scope) {
    if (scope.empty())
      return one_in(2) ? compare(small_number(), "<", literal("1", 1.0))
                       : Formula{.text = "true", .test = [](const Rows&) { return true; }};
    const std::size_t a = one_in(3) ? pick(scope) : scope.back(), b = pick(scope);
    return a == b ? unary(a) : one_in(2) ? guard(a, b) : guard(b, a);
  }

  /// `body` is given the scope with the new variable.
  Formula quantify(bool universal, Scope scope, const std::function<Formula(const Scope&)>& body) {
    const std::size_t variable = variables_++, context = any_range();
    scope.push_back(variable);
    Formula inner = body(scope);
    const bool with_where =
        inner.kind == (universal ? Formula::Kind::implication : Formula::Kind::conjunction) && one_in(2);
    std::string text = fmt::format(
        "{} v{} in {}{}: {}", universal ? "forall" : "exists", variable, scenario_.name_of(context),
        with_where ? fmt::format(" where ({})", inner.parts[0].text) : "", (with_where ? inner.parts[1] : inner).text);
    return {universal ? Formula::Kind::forall : Formula::Kind::exists,
            std::move(text),
            {},
            variable,
            context,
            {std::move(inner)}};
  }

  Formula any_connective(const std::function<Formula()>& part) {
    Formula left = part();
    return pick<Formula (*)(Formula, Formula)>({both, either, implies})(std::move(left), part());
  }

  Formula any_formula(const Scope& scope, int depth) {
    const bool can_quantify = scope.size() < 3 && variables_ < 5;
    if (depth == 0 || (!scope.empty() && one_in(can_quantify ? 5 : 2))) return test(scope);
    if (one_in(6)) return negated(any_formula(scope, depth - 1));
    if (!can_quantify || one_in(3)) return any_connective([&] { return any_formula(scope, depth - 1); });
    return quantify(!one_in(3), scope, [&](const Scope& inner) { return any_formula(inner, depth - 1); });
  }

  /// One guard or a few, between the newest variable and those before it.
  Formula guards(const Scope& scope) {
    if (scope.size() == 1) return unary(scope.back());
    const std::size_t other = scope[below(scope.size() - 1)];
    Formula first = one_in(2) ? guard(scope.back(), other) : guard(other, scope.back());
    if (!one_in(3)) return first;
    return (one_in(4) ? either : both)(std::move(first), one_in(4) ? unary(scope.back()) : guards(scope));
  }

  Formula block(const Scope& scope) {
    Formula exists = quantify(false, scope, [this](const Scope& inner) {
      Formula guarded = guards(inner);
      if (one_in(6)) guarded = both(std::move(guarded), test(inner));
      return inner.size() < most_nested() && one_in(4) ? both(std::move(guarded), block(inner)) : guarded;
    });
    return one_in(3) ? negated(std::move(exists)) : exists;
  }

  Formula join_body(const Scope& scope, int depth) {
    if (scope.size() < most_nested() && variables_ < (crowded_ ? 2U : 4U) && !one_in(scope.size() == 1 ? 6 : 2)) {
      if (depth > 0 && one_in(4)) return any_connective([&] { return join_body(scope, depth - 1); });
      if (one_in(2)) return block(scope);
      return quantify(true, scope, [&](const Scope& inner) {
        Formula guarded = guards(inner);
        return implies(std::move(guarded), join_body(inner, depth));
      });
    }
    return test(scope);
  }

  Formula join_shaped() {
    if (one_in(12)) return block({});
    return quantify(true, {}, [this](const Scope& scope) { return join_body(scope, 2); });
  }

  Row row() {
    constexpr Whole big = Whole{1} << 53, most = std::numeric_limits<Whole>::max();
    const auto whole = [&] {
      return flavour_ == 2 && one_in(2) ? pick<Whole>({big, big + 1, big + 2, most, most - 1, -most - 1})
                                        : whole_below(crowded_ && one_in(2) ? 12 : 3);
    };
    const auto real = [&](bool latitude) {
      if (flavour_ == 1) return static_cast<double>(whole_below(17) - 8) / 4 + pick<double>({0, 0, 1e-16, -2e-16});
      if (flavour_ == 2)
        return pick<double>({-0.0, 0, 1, 0x1p53, 0x1p53 + 2, 0x1p63, -0x1p63, 1e-200, 1e300, 1.7e308, -1.7e308});
      if (flavour_ == 3 && latitude) return pick<double>({0, 0.004, 89.999, 90, 90.002, -89.999});
      if (flavour_ == 3) return pick<double>({0, 0.004, 179.999, 180, -179.999, 360, 1e18});
      return static_cast<double>(whole_below(crowded_ ? 30 : 5)) / 2;
    };
    Row made{{now_, whole(), whole(), real(false), real(true), pick<std::string>({"a", "b", "A", "a Rather long name"}),
              whole_below(2)}};
    if (crowded_ && one_in(2)) made.cells[name] = fmt::format("a{}", below(30));
    for (std::size_t i = key; i < given_fields; ++i) {
      if (one_in(12)) made.cells[i] = {};
    }
    made.serial = ++serials_;
    return made;
  }

  Action change(std::size_t context) {
    Action action{Action::Kind::add, row(), context};
    action.row.managed = true;
    action.row.id = fmt::format("e{}", below(crowded_ ? 60 : guarded_ ? 14 : 4));
    const std::pair place{context, action.row.id};
    if (present_.contains(place) ? !one_in(3) : one_in(40) && !portable_) action.kind = Action::Kind::remove;
    if (!present_.insert(place).second && action.kind == Action::Kind::remove) present_.erase(place);
    return action;
  }

  Action action() {
    const std::size_t context = below(3);
    if (scenario_.contexts[context].managed) {
      if (!one_in(6)) return change(context);
      Action group{Action::Kind::group};
      for (std::size_t i = below(5); i > 0; --i) {
        if (const std::size_t other = below(3); scenario_.contexts[other].managed) group.group.push_back(change(other));
      }
      return group;
    }
    now_ += whole_below(3) * second / (guarded_ ? 2 : 1);
    Action action{one_in(10) ? Action::Kind::advance : Action::Kind::push, row()};
    if (one_in(6)) action.row.cells[at] = now_ - whole_below(6) * second;
    if (one_in(40)) action.row.cells[at] = now_ + whole_below(8) * second;
    return action;
  }

  std::mt19937_64 random_;
  std::mt19937_64 constants_;
  bool guarded_;
  bool crowded_;
  bool portable_;
  bool alike_ = false;
  Scenario scenario_;
  std::size_t variables_ = 0;
  std::size_t flavour_ = 0;  // of the values: small, at cells' edges, huge, or at the poles and the date line
  Whole now_ = 0;
  std::uint64_t serials_ = 0;
  std::set<std::pair<std::size_t, std::string>> present_;  // roughly, so that a few removals are refused
};

}  // namespace naive
