// Random rules and histories, in a form of their own that shares no code with the library.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace naive {

/// Missing, a whole number (also a time in microseconds, or a bool), a real, or a text.
using Cell = std::variant<std::monostate, std::int64_t, double, std::string>;

enum Field : std::uint8_t { at, key, count, x, y, name, flag, level, streak, label, rises };
constexpr std::array field_names{"at", "key", "count", "x", "y", "name", "flag", "level", "streak", "label", "rises"};
constexpr std::size_t given_fields = level;

struct Row {
  std::array<Cell, field_names.size()> cells;
  std::string id;
  std::uint64_t serial = 0;  ///< Rises through the history, and is given to the checker as the tag.
  bool managed = false;
  std::uint64_t arrival = 0;  ///< Of the model's own copy.

  /// All the rows of its series, of which it is the one at `place`. It is null for a row that has no series terms.
  std::shared_ptr<const std::vector<const Row*>> series;
  std::size_t place = 0;

  [[nodiscard]] std::int64_t time() const { return std::get<std::int64_t>(cells[at]); }
};

/// What a term can see beyond its variables.
struct World {
  /// By context. After those come the record being pushed, and the one whose look-ahead has just ended.
  std::vector<std::vector<const Row*>> members;
  std::vector<const Row*> accepted;  ///< Of the pushed rows, in order.
  std::optional<std::int64_t> clock;
};

/// By variable.
struct Rows : std::array<const Row*, 16> {
  const World* world = nullptr;
};

struct Term {
  std::string text;
  std::function<Cell(const Rows&)> value;
};

/// What makes a constraint a test of a `check`.
struct Check {
  Field field = x;
  bool is_suspect = false;
};

struct Formula {
  enum class Kind : std::uint8_t { test, negation, conjunction, disjunction, implication, forall, exists };

  Kind kind = Kind::test;
  std::string text;
  std::function<std::optional<bool>(const Rows&)> test;  ///< Nothing for unknown.
  std::size_t variable = 0;
  std::size_t context = 0;
  std::vector<Formula> parts;

  /// These two are for whole constraints. The text of a test is only what stands after its colon.
  std::optional<Check> check;
  std::optional<std::int64_t> reach;  ///< How far it looks ahead.
};

struct Context {
  std::string name;
  bool managed = false;
  std::optional<Formula> where;
  std::int64_t after = 0;
  std::optional<std::int64_t> keep;
  std::optional<std::size_t> last;
  std::vector<Field> per;
  bool passed = false;
};

/// What a `previous` looks in.
struct Memory {
  std::vector<Field> per;
  std::optional<std::int64_t> within;
};

std::string per_text(const std::vector<Field>& per);

struct Action {
  enum class Kind : std::uint8_t { push, add, remove, group, advance };

  Kind kind = Kind::push;
  Row row;  ///< For `advance`, just the time.
  std::size_t context = 0;
  std::vector<Action> group;
  bool ends_call = false;
};

struct Alarm {
  std::size_t constraint = 0;
  std::optional<Field> per;  ///< Of variable 0.
  std::optional<std::int64_t> wait;
  std::optional<std::int64_t> clear_after;
};

struct Resolution {
  std::size_t constraint = 0;
  std::string policy;
};

struct Scenario {
  std::vector<Term> computed;  ///< The fields after the given ones: all or none.
  std::vector<Memory> lookbacks;
  bool has_series_terms = false;
  std::optional<Field> series_per;
  std::optional<std::int64_t> series_keep;
  std::vector<std::string> functions;
  bool has_extern = true;
  std::vector<Context> contexts;
  std::vector<Formula> constraints;  ///< Named c0, c1...
  std::vector<Alarm> alarms;         ///< Named a0, a1...
  bool has_verdicts = false;         ///< It may still have no rule that drops anything.
  std::vector<Resolution> resolutions;
  std::optional<std::int64_t> hold;
  std::vector<Action> history;
  bool step_per_change = false;
  bool drains = false;
  bool settles = false;
  std::int64_t reorder = 0;
  std::optional<std::int64_t> max_jump;
  std::optional<std::size_t> max_elements;

  [[nodiscard]] std::string rules() const;
  [[nodiscard]] std::string name_of(std::size_t range) const {
    return range < contexts.size() ? contexts[range].name : "R";
  }
  [[nodiscard]] std::string name_of_constraint(std::size_t number) const;
  /// Whether some constraint judges each record as it arrives.
  [[nodiscard]] bool ranges_over_records() const;
  [[nodiscard]] bool reads_now() const { return rules().find("now") != std::string::npos; }
  [[nodiscard]] std::optional<std::int64_t> longest_reach() const;
};

enum class Style : std::uint8_t {
  any_formula,   ///< Any nesting of connectives and quantifiers, over a few small values.
  guarded,       ///< What a join takes, with guards of every kind, over the values at their edges.
  crowded,       ///< The same over pairs, with windows large enough for R-trees. Too large for the model.
  aggregated,    ///< All of the first two, with aggregates, computed fields and variables over the record type.
  long_windows,  ///< Aggregates over windows as large as the crowded ones.
  portable,      ///< As `aggregated`, but with no option, extern predicate, bad removal or huge value.
  series,        ///< Series terms, checks, terms that look ahead, and `now`.
};

Scenario generate(std::uint64_t seed, Style style);
void add_alarms(Scenario& scenario, std::uint64_t seed);
void add_resolution(Scenario& scenario, std::uint64_t seed);

/// The scenario's `extern predicate odd(a: R, b: R)`, which throws on a missing count.
bool odd(std::optional<std::int64_t> a, std::optional<std::int64_t> b);

}  // namespace naive
