// The structures under the aggregates, on more and wilder values than whole scenarios reach.
#include <bit>
#include <deque>
#include <random>

#include "aggregate/exact_sum.hpp"
#include "aggregate/sorted_bag.hpp"
#include "naive/history.hpp"
#include "plan/plan.hpp"
#include "support/catch.hpp"

namespace {

naive::Cell by_the_model(const char* kind, const std::deque<double>& values) {
  std::vector<naive::Row> rows;
  rows.reserve(values.size());
  naive::World world{.members = {{}}};
  for (const double value : values)
    world.members[0].push_back(&rows.emplace_back(naive::Row{{std::int64_t{0}, value}}));
  const naive::Term value{"", [](const naive::Rows& bound) { return bound[0]->cells[1]; }};
  return naive::aggregate(kind, {0, 0}, value, 0).value({{}, &world});
}

}  // namespace

TEST_CASE("sums, means and deviations are exact, whatever came and went") {
  using infuse::aggregate::Dyadic;
  std::mt19937_64 random{1};
  const auto near = [&](double value) {
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) + random() % 4);
  };
  const std::vector<std::function<double()>> kinds{
      [&] { return std::bit_cast<double>(random() % 0x7FF0'0000'0000'0000); },
      [&] { return static_cast<double>(random() % 5'000) / 100; },
      [&] { return near(0); },
      [&] { return near(0x1p-1022); },
      [&] { return near(0x1.ffffffffffffcp1023); },
      [&] { return near(1e9); },
      [&] { return std::ldexp(1, static_cast<int>(random() % 4) * 53); }};
  for (std::size_t round = 0; round < 6 * kinds.size(); ++round) {
    infuse::aggregate::ExactSum sum, squares;
    std::deque<double> window;
    const auto change = [&](double value, int times) {
      sum.add(Dyadic::of(value), times), squares.add_product(Dyadic::of(value), Dyadic::of(value), times);
    };
    for (int i = 0; i < 60; ++i) {
      const double size = kinds[random() % 20 == 0 ? 0 : round % kinds.size()]();
      change(window.emplace_back(round % 2 == 0 || random() % 2 == 0 ? size : -size), 1);
      for (; window.size() > 1 + round % 6; window.pop_front()) change(window.front(), -1);
      CAPTURE(round, window);
      REQUIRE((naive::checked(sum.divided_by(1)) == by_the_model("sum", window)));
      REQUIRE(sum.divided_by(window.size()) == naive::real(by_the_model("avg", window)));
      const double expected = naive::real(by_the_model("stddev", window));
      REQUIRE(std::abs(deviation(window.size(), sum, squares) - expected) <=
              (expected == 0 ? 0 : expected * 1e-15 + 5e-324));
    }
  }
}

TEST_CASE("a sorted bag is a sorted list, as it grows deep and shrinks again") {
  std::mt19937 random{1};
  for (const unsigned distinct : {1U, 7U, 100'000U}) {
    infuse::aggregate::SortedBag<unsigned, 8> bag;
    std::vector<unsigned> list;
    for (int i = 0; i < 12'000; ++i) {
      if (list.empty() || (random() % 4 == 0) == (i / 3'000 % 2 == 1)) {
        const auto item = static_cast<unsigned>(random() % distinct);
        bag.insert(item);
        list.insert(std::ranges::upper_bound(list, item), item);
      } else {
        const auto gone = list.begin() + static_cast<std::ptrdiff_t>(random() % list.size());
        bag.erase(*gone);
        list.erase(gone);
      }
      if (list.empty()) continue;
      const std::size_t place = random() % list.size();
      REQUIRE(std::tuple{bag.size(), bag.least(), bag.at(place), bag.greatest()} ==
              std::tuple{list.size(), list.front(), list[place], list.back()});
    }
  }
}

TEST_CASE("equal aggregates are kept once, and those of one key share a summary") {
  const auto rules = infuse::Rules::parse(R"(
    record R { at: time, k: text, j: int, x: real } context A of R keep 1s context B of R keep 1s
    constraint a: forall r in R: avg(w in A where w.k == r.k and w.j == r.j: w.x) < 1
    constraint b: forall s in R: avg(u in B where s.j == u.j and u.k == s.k: u.x) < 2 * s.x
    constraint c: forall r in R: stddev(w in A where w.k == r.k and w.j == r.j: w.x) < 1
    constraint d: forall r in R: max(w in A where w.k == r.k and w.j == r.j: w.x) < 1)");
  const auto& network =
      infuse::detail::Access::plans(rules).get(infuse::Steps::record, infuse::Engine::automatic).network;
  CHECK(std::tuple{network.aggregates.size(), network.summaries.size(), network.summaries.at(0).columns.size()} ==
        std::tuple{3, 1, 2});
}
