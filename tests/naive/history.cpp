#include "naive/history.hpp"

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <boost/multiprecision/cpp_int.hpp>
#include <set>

namespace naive {
namespace {

using Big = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

/// It has 64 bits, and the range for a square. On 32-bit ARM, a `long double` has neither.
using Extended = std::conditional_t<std::numeric_limits<long double>::digits >= 64, long double,
                                    boost::multiprecision::cpp_bin_float_double_extended>;
using std::ldexp;
using std::sqrt;

using Cells = std::vector<Cell>;

bool is_less(const Cell& a, const Cell& b) { return order(a, b) < 0; }

/// The sums of some numbers and of their squares, in units of 2 to the `exponent`.
struct Totals {
  explicit Totals(const Cells& values) {
    std::vector<std::pair<Big, int>> terms;
    for (const Cell& value : values) {
      int own = 53;
      const double fraction = value.index() == 2 ? std::frexp(real(value), &own) : 0;
      terms.emplace_back(value.index() == 2 ? std::llround(std::ldexp(fraction, 53)) : std::get<std::int64_t>(value),
                         own - 53);
      exponent = std::min(exponent, own - 53);
    }
    for (const auto& [whole, own] : terms) {
      const Big scaled = whole * (Big{1} << (own - exponent));
      sum += scaled;
      squares += scaled * scaled;
    }
  }

  int exponent = 0;
  Big sum;
  Big squares;
};

/// To 64 bits, of which the last says whether any were lost. So rounding that to a double rounds once.
Extended quotient(const Big& top, const Big& bottom, int exponent) {
  if (top == 0) return 0;
  const Big scaled = abs(top) << 200, whole = scaled / bottom;
  const unsigned lost = msb(whole) - 63;
  const Big kept = whole >> lost;
  const std::uint64_t bits = static_cast<std::uint64_t>(kept) | ((kept << lost) * bottom == scaled ? 0 : 1);
  return ldexp(static_cast<Extended>(bits), exponent - 200 + static_cast<int>(lost)) * top.sign();
}

Cell quantile(Cells values, double share) {
  std::ranges::sort(values, is_less);
  const double place = share * static_cast<double>(values.size() - 1);
  const Cell &low = values[static_cast<std::size_t>(place)], &high = values[static_cast<std::size_t>(std::ceil(place))];
  const double gap = low.index() == 1 && high.index() == 1
                         ? static_cast<double>(Wide{std::get<std::int64_t>(high)} - std::get<std::int64_t>(low))
                         : real(high) - real(low);
  return checked(real(low) + gap * (place - std::floor(place)));
}

Cell median_distance(const Cells& values) {
  const Cell middle = quantile(values, 0.5);
  if (is_missing(middle)) return {};
  Cells distances;
  for (const Cell& value : values) distances.emplace_back(std::abs(real(value) - real(middle)));
  return quantile(distances, 0.5);
}

}  // namespace

Cell aggregate_of(const std::string& kind, const Cells& values, double share) {
  if (kind == "count") return std::ssize(values);
  if (kind == "count_distinct")
    return std::ssize(std::set<Cell, decltype(&is_less)>{values.begin(), values.end(), is_less});
  if (values.empty()) return kind == "sum" ? Cell{std::int64_t{0}} : Cell{};
  if (kind == "first" || kind == "last") return kind == "first" ? values.front() : values.back();
  if (kind == "min" || kind == "max")
    return kind == "min" ? std::ranges::min(values, is_less) : std::ranges::max(values, is_less);
  if (kind == "median" || kind == "quantile") return quantile(values, kind == "median" ? 0.5 : share);
  if (kind == "mad") return median_distance(values);
  const auto [exponent, sum, squares] = Totals{values};
  const Big count = values.size();
  if (kind == "stddev")
    return static_cast<double>(sqrt(quotient(count * squares - sum * sum, count * count, 2 * exponent)));
  if (kind == "sum" && std::ranges::all_of(values, [](const Cell& value) { return value.index() == 1; }))
    return sum >= INT64_MIN && sum <= INT64_MAX ? Cell{static_cast<std::int64_t>(sum)} : Cell{};
  return checked(static_cast<double>(quotient(sum, kind == "sum" ? 1 : count, exponent)));
}

std::optional<bool> truth(const Formula& formula, const Rows& rows) {
  using Kind = Formula::Kind;
  if (formula.kind == Kind::test) return formula.test(rows);
  std::optional<bool> left = truth(formula.parts[0], rows);
  if (left && (formula.kind == Kind::negation || formula.kind == Kind::implication)) left = !*left;
  if (formula.kind == Kind::negation) return left;
  const std::optional<bool> right = truth(formula.parts[1], rows);
  const bool deciding = formula.kind != Kind::conjunction;
  if (left == deciding || right == deciding) return deciding;
  return left && right ? std::optional{!deciding} : std::nullopt;
}

Term choice(const Formula& condition, const Term& then, const Term& otherwise) {
  return {fmt::format("if({}, {}, {})", condition.text, then.text, otherwise.text),
          [=](const Rows& rows) { return (truth(condition, rows).value_or(false) ? then : otherwise).value(rows); }};
}

Term coalesce(const Term& first, const Term& second) {
  return {fmt::format("coalesce({}, {})", first.text, second.text), [=](const Rows& rows) {
            const Cell cell = first.value(rows);
            return is_missing(cell) ? second.value(rows) : cell;
          }};
}

Term lower(const Term& term) {
  const auto meaning = [](const Cell& cell) {
    std::string text = std::get<std::string>(cell);
    std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
    return Cell{text};
  };
  return apply("lower({})", meaning, term);
}

Term aggregate(const std::string& kind, const Range& range, const std::optional<Term>& term, double share) {
  std::string text = fmt::format("{}(v{} in {}{}{}{})", kind, range.variable, range.context_name,
                                 range.where ? " where " + range.where->text : "", term ? ": " + term->text : "",
                                 kind == "quantile" ? fmt::format(", {}", share) : "");
  return {std::move(text), [=](Rows rows) {
            std::vector<const Row*> members = rows.world->members[range.context];
            std::ranges::sort(members, {}, [&](const Row* row) { return std::pair{row->time(), row->arrival}; });
            Cells values;
            for (const Row* row : members) {
              rows[range.variable] = row;
              if (range.where && !truth(*range.where, rows).value_or(false)) continue;
              if (Cell value = term ? term->value(rows) : Cell{0.0}; !is_missing(value))
                values.push_back(std::move(value));
            }
            return aggregate_of(kind, values, share);
          }};
}

const Row* recall(const Memory& memory, const Row& row, const World& world) {
  const auto last = std::find_if(world.accepted.rbegin(), world.accepted.rend(), [&](const Row* earlier) {
    return std::ranges::all_of(memory.per, [&](Field field) { return earlier->cells[field] == row.cells[field]; });
  });
  if (row.managed || last == world.accepted.rend()) return nullptr;
  return !memory.within || world.clock < (*last)->time() + *memory.within ? *last : nullptr;
}

Term previous(const Term& term, const Memory& memory) {
  std::string text = fmt::format("previous({}{}{})", term.text, per_text(memory.per),
                                 memory.within ? fmt::format(" within {}us", *memory.within) : "");
  return {std::move(text), [=](Rows rows) {
            rows[0] = recall(memory, *rows[0], *rows.world);
            return rows[0] ? term.value(rows) : Cell{};
          }};
}

}  // namespace naive
