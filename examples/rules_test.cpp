// A unit test of an application's rules. Time is whatever the test says it is, so nothing sleeps.
#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#endif

#include <infuse/catch2.hpp>

using namespace std::chrono_literals;

constexpr auto rules = R"(
  record Order { at: time, number: int }
  record Payment { at: time, order: int }
  context Due of Order after 15min keep 16min
  context Paid of Payment keep 16min
  constraint paid_in_time: forall o in Due: exists p in Paid: p.order == o.number
)";

TEST_CASE("an order must be paid within a quarter of an hour") {
  infuse::Checker checker{infuse::Rules::parse(rules)};
  const infuse::Time start{};
  checker.push("Order", {{"at", start}, {"number", 1}}, "first");
  checker.push("Order", {{"at", start}, {"number", 2}}, "second");
  checker.push("Payment", {{"at", start + 5min}, {"order", 1}});
  CHECK_THAT(checker, infuse::holds("paid_in_time"));

  checker.advance(start + 15min);
  CHECK_THAT(checker, infuse::violated_by("paid_in_time", {{"second"}}));
}
