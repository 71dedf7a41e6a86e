// Our own containers, each beside a standard one, under random operations.
#include <deque>
#include <map>
#include <random>

#include "aggregate/monotonic_deque.hpp"
#include "base/hash_table.hpp"
#include "base/queue.hpp"
#include "base/ring.hpp"
#include "support/catch.hpp"
#include "syntax/json.hpp"
#include "window/double_buffer.hpp"
#include "window/step_instants.hpp"

TEST_CASE("a hash table keeps its items in place, through collisions and growth") {
  struct Item {
    int key = 0;
  };
  std::mt19937 draw{1};
  infuse::base::HashTable<Item> table;
  std::map<int, const Item*> expected;
  for (int round = 0; round < 30'000; ++round) {
    const int key = static_cast<int>(draw() % 5000);
    const std::uint64_t hash = static_cast<std::uint64_t>(key / 3) * 0x9E3779B97F4A7C15;
    Item* const found = table.find(hash, [key](const Item& item) { return item.key == key; });
    const auto known = expected.find(key);
    REQUIRE(found == (known == expected.end() ? nullptr : known->second));
    if (found == nullptr) {
      Item& item = table.insert(hash);
      item.key = key;
      expected[key] = &item;
    } else if (draw() % 3 == 0) {
      table.erase(*found);
      expected.erase(known);
    }
    if (round % 997 != 0) continue;
    std::map<int, const Item*> visited;
    table.for_each([&visited](const Item& item) { REQUIRE(visited.emplace(item.key, &item).second); });
    REQUIRE((visited == expected && table.size() == expected.size()));
  }
}

TEST_CASE("a queue is a deque") {
  std::mt19937 draw{2};
  infuse::base::Queue<int> queue;
  std::deque<int> expected;
  for (int round = 0; round < 5000; ++round) {
    const auto choice = expected.empty() ? 0 : draw() % 6;
    if (choice < 3) {
      queue.push_back(round);
      expected.push_back(round);
    } else if (choice == 3) {
      queue.pop_front();
      expected.pop_front();
    } else if (choice == 4) {
      queue.pop_back();
      expected.pop_back();
    } else {
      const std::size_t place = draw() % expected.size();
      queue.erase(queue.items()[place]);
      expected.erase(expected.begin() + static_cast<std::ptrdiff_t>(place));
    }
    REQUIRE(std::ranges::equal(queue.items(), expected));
  }
}

TEST_CASE("a monotonic deque gives the least of its window, also when items come late") {
  std::mt19937 draw{3};
  infuse::aggregate::MonotonicDeque<unsigned, std::less<>> deque;
  std::map<infuse::base::TimeAndArrival, unsigned> window;
  for (std::uint64_t arrival = 100; arrival < 5000; ++arrival) {
    const std::uint64_t delay = draw() % 5 == 0 ? draw() % 20 : 0;
    const infuse::base::TimeAndArrival since{infuse::Time{infuse::Duration{arrival - delay}}, arrival};
    window[since] = static_cast<unsigned>(draw() % 50);
    deque.insert(since, window[since]);
    while (!window.empty() && (window.size() > 40 || draw() % 4 == 0)) {
      deque.erase_through(window.begin()->first);
      window.erase(window.begin());
    }
    REQUIRE((deque.best() == nullptr) == window.empty());
    if (window.empty()) continue;
    const auto least = std::ranges::min_element(window, {}, [](const auto& pair) { return pair.second; });
    REQUIRE(*deque.best() == least->second);
  }
}

TEST_CASE("what a double buffer has sealed stays as it is while more is written") {
  infuse::window::DoubleBuffer<int> buffer;
  std::span<const int> sealed;
  std::vector<int> expected;
  for (const int count : {0, 3, 100, 0, 5, 1000}) {
    std::vector<int> written;
    int openings = 0;
    for (int item = 0; item < count; ++item) {
      buffer.append(item, item % 3 != 0, [&openings] { ++openings; });
      if (item % 3 != 0) written.push_back(item);
    }
    CHECK(openings == std::min(count, 1));
    CHECK(std::ranges::equal(sealed, expected));
    sealed = buffer.seal();
    expected = written;
  }
  CHECK(std::ranges::equal(sealed, expected));
}

TEST_CASE("JSON nests, and keeps text as text") {
  using infuse::syntax::Json;
  Json object = Json::object({{"a\"", Json::array()}, {"n", -7}, {"none", std::optional<bool>{}}});
  object.add("list", Json::array(std::vector<std::string>{"\n", "\xFF"}).push(true).push(Json::object()));
  CHECK(object.text() == R"({"a\"":[],"n":-7,"none":null,"list":[)" + infuse::syntax::json_quoted("\n") + ',' +
                             infuse::syntax::json_quoted("\xFF") + ",true,{}]}");
}

TEST_CASE("a ring keeps its order as it wraps and grows") {
  std::mt19937 draw{1};
  infuse::base::Ring<int> ring;
  std::deque<int> expected;
  for (int round = 0; round < 5000; ++round) {
    if (expected.empty() || draw() % 100 < 53) {
      ring.push_back(round);
      expected.push_back(round);
    } else {
      REQUIRE(ring.front() == expected.front());
      ring.pop_front();
      expected.pop_front();
    }
  }
  std::deque<int> left;
  ring.for_each([&left](int item) { left.push_back(item); });
  CHECK(left == expected);
}

TEST_CASE("the instants of steps are those of the merged lists") {
  std::mt19937 draw{1};
  for (std::size_t round = 0; round < 400; ++round) {
    const std::size_t steps_per_time = 1 + round % 2;
    std::vector<infuse::Time> times;
    std::vector<infuse::Time> expiries;
    std::vector<infuse::Time> merged;
    for (infuse::Time time{}; time < infuse::Time{infuse::Duration{round % 9}}; time += infuse::Duration{1}) {
      const std::size_t rows = draw() % 3;
      const std::size_t expired = draw() % 2;
      times.insert(times.end(), rows, time);
      expiries.insert(expiries.end(), expired, time);
      merged.insert(merged.end(), expired + rows * steps_per_time, time);
    }

    const infuse::window::StepInstants instants{times, steps_per_time, expiries};
    REQUIRE(instants.size() == merged.size());
    for (std::size_t step = 0; step < merged.size(); ++step) {
      REQUIRE(instants[step] == merged[step]);
      REQUIRE(std::cmp_equal(instants.count_until(merged[step]),
                             std::ranges::upper_bound(merged, merged[step]) - merged.begin()));
    }
  }
}
