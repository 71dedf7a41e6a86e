#include <atomic>
#include <future>
#include <numeric>
#include <thread>

#include <infuse/service.hpp>

#include "support/rules.hpp"

using infuse::Checker;
using infuse::Service;
using infuse::ServiceOptions;

namespace {

const std::string numbers = "const limit = 0 record N { n: int } constraint small: forall r in N: r.n < limit";

infuse::Sink on_raising(const std::function<void(int)>& take) {
  return {.on_event = [take](const infuse::Event& event) {
    if (event.raised()) take(event.violation["r"].get<int>("n"));
  }};
}

}  // namespace

TEST_CASE("a service takes all that many threads push, in each one's order, through reloads and saves") {
  constexpr int threads = 4, each = 500;
  std::vector<std::vector<int>> seen(threads);
  Service service{
      checker_for(numbers), on_raising([&](int n) { seen[n / each].push_back(n % each); }), {.capacity = 8}};
  std::atomic<int> taken = 0;
  std::vector<std::thread> pushers;
  pushers.reserve(threads);
  for (int thread = 0; thread < threads; ++thread) {
    pushers.emplace_back([&, thread] {
      for (int i = 0; i < each; ++i) taken += service.push("N", {{"n", thread * each + i}}) ? 1 : 0;
    });
  }
  for (int round = 0; round < 5; ++round) {
    service.reload(infuse::Rules::parse(numbers).with_constants({{"limit", -round}}));
    std::ostringstream snapshot;
    service.call([&](const Checker& checker) { checker.save(snapshot); });
  }
  for (std::thread& pusher : pushers) pusher.join();
  service.stop();
  std::vector<int> in_order(each);
  std::iota(in_order.begin(), in_order.end(), 0);
  CHECK(seen == std::vector(threads, in_order));
  CHECK(!service.push("N", {{"n", 1}}));
  CHECK(service.call(&Checker::stats).records == static_cast<std::uint64_t>(taken));
}

TEST_CASE("a full queue refuses or blocks, and a stop frees those that it blocks") {
  const auto when_full = GENERATE(ServiceOptions::WhenFull::refuse, ServiceOptions::WhenFull::block);
  std::promise<void> entered, released;
  Service service{checker_for(numbers), {}, {.capacity = 2, .when_full = when_full}};
  REQUIRE(service.post([&](Checker&) { entered.set_value(), released.get_future().wait(), service.stop(); }));
  entered.get_future().wait();
  CHECK((service.push("N", {{"n", 1}}) && service.push("N", {{"n", 2}})));
  auto third = std::async(std::launch::async, [&] { return service.push("N", {{"n", 3}}); });
  if (when_full == ServiceOptions::WhenFull::block) CHECK(third.wait_for(20ms) == std::future_status::timeout);
  if (when_full == ServiceOptions::WhenFull::refuse) third.wait();
  released.set_value();
  CHECK(!third.get());
  CHECK(service.call(&Checker::stats).records == 2);
}

TEST_CASE("a service wakes when something is due") {
  const bool application_clock = GENERATE(false, true);
  std::promise<void> overdue;
  Service service{
      checker_for("record R { at: time } context Old of R after 30ms keep 1h constraint c: forall r in Old: false",
                  {.application_clock = application_clock}),
      {.on_event = [&](const infuse::Event&) { overdue.set_value(); }}};
  CHECK(service.push(
      "R",
      {{"at", application_clock ? std::chrono::floor<infuse::Duration>(std::chrono::system_clock::now()) : at(0s)}}));
  CHECK(overdue.get_future().wait_for(1min) == std::future_status::ready);
}

TEST_CASE("a sink that throws or calls back in loses nothing and hangs nothing") {
  std::vector<int> seen;
  std::promise<void> done;
  std::optional<Service> service;
  const auto take = [&](int n) {
    seen.push_back(n);
    for (int next = 1; n == 0 && next <= 3; ++next) static_cast<void>(service->push("N", {{"n", next}}));
    if (n == 1) service->call(&Checker::stats);
    if (n == 2) throw 7;
    if (n == 3) done.set_value();
  };
  service.emplace(checker_for(numbers), on_raising(take), ServiceOptions{.capacity = 1});
  CHECK(service->push("N", {{"n", 0}}));
  done.get_future().wait();
  CHECK_THROWS_AS(service->stop(), infuse::UsageError);
  CHECK(seen == std::vector{0, 1, 2, 3});
}

TEST_CASE("a sink may destroy its service") {
  const auto gone = std::make_shared<std::promise<void>>();
  std::promise<void> pushed;
  std::optional<Service> service;
  service.emplace(checker_for(numbers),
                  on_raising([&, gone](int) { pushed.get_future().wait(), service.reset(), gone->set_value(); }));
  CHECK(service->push("N", {{"n", 0}}));
  pushed.set_value();
  CHECK(gone->get_future().wait_for(1min) == std::future_status::ready);
}

TEST_CASE("an unknown name is refused, and a failed checker closes its service") {
  Lines troubles;
  std::promise<void> failed;
  Service service{
      checker_for(numbers, {.max_violations = 0}),
      {.on_refusal = [&](const infuse::Refusal& refusal) { troubles.push_back(refusal.id + ' ' + refusal.message); }},
      {.on_exception = [&](const std::exception_ptr&) { failed.set_value(); }}};
  CHECK(service.push("M", {}, "x"));
  CHECK(service.call(&Checker::stats).refused == 1);
  CHECK(service.push("N", {{"n", 0}}));
  failed.get_future().wait();
  CHECK_THROWS_AS(service.call(&Checker::stats), infuse::UsageError);
  CHECK(!service.push("N", {{"n", -1}}));
  CHECK_THAT(troubles.at(0), says("x unknown record type 'M'"));
}

TEST_CASE("a service loses no result that its sink has no function for") {
  Service refusing{checker_for(numbers), on_raising([](int) {})};
  CHECK(refusing.push("Unknown", {{"n", 1}}));
  CHECK_THROWS_WITH(refusing.stop(), says("on_refusal"));

  Service alarming{checker_for(numbers + " alarm large on small"), on_raising([](int) {})};
  CHECK(alarming.push("N", {{"n", 1}}));
  CHECK(alarming.stop().alarms.at(0).opened());
}
