// One wrong time harms only its own record, and a real gap harms none.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <random>

#include <infuse/read.hpp>

#include "support/rules.hpp"

namespace {

using infuse::Checker;
using infuse::Duration;

constexpr Duration year = std::chrono::days{365};
constexpr Duration start = 50 * year;

const std::string jump_rules = R"(
  record R { at: time, k: int, v: int, rise: int = v - previous(v per k within 9s) }
  context Now of R keep last 1 per k
  context Recent of R keep 6s
  constraint gentle: forall r in R: r.rise < 6
  constraint close: forall a in Recent, b in Recent where a.k == b.k and a.at < b.at: a.v - b.v < 7
  constraint heard: forall r in Now: exists s in Recent: s.k == r.k
  alarm silent on heard per r.k for 1s
  resolve close drop worst
  hold R 2s
)";

std::uint64_t seeds() {
  const char* const cases = std::getenv("INFUSE_CASES");
  return cases ? std::stoull(cases) / 5 : 40;
}

struct Row {
  std::string id;
  Duration time;
  int key = 0;
  int value = 0;
};

using Rows = std::vector<Row>;

/// In order of time. After each gap come at least three rows, which show that it was real.
Rows rows_with_gaps(std::mt19937& random) {
  Rows rows;
  Duration now = start;
  for (std::uint64_t stretches = 1 + random() % 3; stretches > 0; --stretches) {
    for (std::uint64_t count = 3 + random() % 12; count > 0; --count) {
      now += 1s * (random() % 4);
      rows.push_back(
          {std::to_string(rows.size()), now, static_cast<int>(random() % 3), static_cast<int>(random() % 10)});
    }
    now += year + 1s * (random() % 100'000'000);
  }
  return rows;
}

/// Plants one stray, or two in a row, before the row at this place.
Rows with_strays(Rows rows, std::size_t place, std::size_t count, Duration time) {
  for (std::size_t number = 0; number < count; ++number)
    rows.insert(rows.begin() + static_cast<std::ptrdiff_t>(place++),
                {fmt::format("stray{}", number), time + 1s * number});
  return rows;
}

struct Results {
  Lines others;
  Lines refused;

  infuse::Sink sink() {
    const auto note = [this](const auto& result) { others.push_back(printed(result)); };
    return {.on_event = note,
            .on_refusal = [this](const infuse::Refusal& refusal) { refused.push_back(refusal.id); },
            .on_alarm = note,
            .on_verdict = note};
  }
};

Results pushed_one_by_one(const Rows& rows, std::optional<Duration> max_jump = infuse::default_max_jump) {
  Results results;
  Checker checker = checker_for(jump_rules, {.max_jump = max_jump, .all_verdicts = true});
  checker.deliver_to(results.sink());
  for (const Row& row : rows) checker.push("R", {{"at", at(row.time)}, {"k", row.key}, {"v", row.value}}, row.id);
  checker.settle();
  return results;
}

Results read_from_a_file(const Rows& rows) {
  std::stringstream file;
  file << "id,at,k,v\n";
  for (const Row& row : rows)
    file << fmt::format("{},{},{},{}\n", row.id, infuse::to_string(at(row.time)), row.key, row.value);

  Results results;
  infuse::Job job{checker_for(jump_rules, {.threads = 1, .all_verdicts = true}), {.results = results.sink()}};
  infuse::FileReader reader{job.checker().rules(), file, "file", {.map = {{"@id", "id"}}, .sort = true}};
  job.run(reader);
  std::ranges::sort(results.refused);
  return results;
}

Lines ids_of_strays(std::size_t count) { return count == 1 ? Lines{"stray0"} : Lines{"stray0", "stray1"}; }

}  // namespace

TEST_CASE("real gaps, anywhere, change no result") {
  for (std::uint32_t seed = 0; seed < 2 * seeds(); ++seed) {
    INFO("seed " << seed);
    std::mt19937 random{seed};
    const Rows rows = rows_with_gaps(random);
    const Results expected = pushed_one_by_one(rows, std::nullopt);
    for (const Results& results : {pushed_one_by_one(rows), read_from_a_file(rows)}) {
      REQUIRE(results.refused.empty());
      REQUIRE(results.others == expected.others);
    }
  }
}

TEST_CASE("stray times in a stream are refused, and change no other record's results") {
  for (std::uint32_t seed = 0; seed < seeds(); ++seed) {
    std::mt19937 random{seed};
    const Rows rows = rows_with_gaps(random);
    const Results expected = pushed_one_by_one(rows, std::nullopt);
    for (std::size_t place = 1; place <= rows.size(); ++place) {
      // At the very end of a stream, two times that agree cannot be told from a real gap.
      const std::size_t count = place == rows.size() ? 1 : 1 + random() % 2;
      INFO("seed " << seed << ", " << count << " at " << place);
      const Results results = pushed_one_by_one(with_strays(rows, place, count, start + 100 * year));
      REQUIRE(results.refused == ids_of_strays(count));
      REQUIRE(results.others == expected.others);
    }
  }
}

TEST_CASE("stray times in a file, ahead or behind, are refused, and change no other record's results") {
  for (std::uint32_t seed = 0; seed < seeds(); ++seed) {
    std::mt19937 random{seed};
    const Rows rows = rows_with_gaps(random);
    const Results expected = pushed_one_by_one(rows, std::nullopt);
    for (std::size_t place = 0; place <= rows.size(); ++place) {
      // A time that is in order at the file's edge may be that of a real gap, so the edges get the other kind.
      const bool is_ahead = place == 0 || (place < rows.size() && random() % 2 == 0);
      const std::size_t count = 1 + random() % 2;
      INFO("seed " << seed << ", " << count << (is_ahead ? " ahead at " : " behind at ") << place);
      const Results results = read_from_a_file(with_strays(rows, place, count, start + (is_ahead ? 100 : -40) * year));
      REQUIRE(results.refused == ids_of_strays(count));
      REQUIRE(results.others == expected.others);
    }
  }
}

TEST_CASE("a stray that starts a stream does not keep the records after it from being checked") {
  for (std::uint32_t seed = 0; seed < seeds(); ++seed) {
    INFO("seed " << seed);
    std::mt19937 random{seed};
    const Rows rows = rows_with_gaps(random);
    const Lines expected = pushed_one_by_one(rows, std::nullopt).others;
    Lines results = pushed_one_by_one(with_strays(rows, 0, 1 + seed % 2, start + 100 * year)).others;
    std::erase_if(results, [](const std::string& line) { return line.find("stray") != std::string::npos; });
    REQUIRE(results == expected);
  }
}

TEST_CASE("yearly data is believed, to its last record") {
  Rows rows;
  for (int number = 0; number < 8; ++number) {
    rows.push_back({std::to_string(number), start + number * year, 0, number});
    INFO(rows.size() << " rows");
    for (const Results& results : {pushed_one_by_one(rows), read_from_a_file(rows)}) {
      CHECK(results.refused.empty());
      CHECK(results.others == pushed_one_by_one(rows, std::nullopt).others);
    }
  }
}

TEST_CASE("a clock that is wrong can be set back, and keeps what is not ahead") {
  Checker checker = checker_for(
      "record R { at: time, k: int, v: int } context Now of R keep last 1 per k context Recent of R keep 1min "
      "constraint low: forall r in Now: r.v < 5 "
      "constraint close: forall a in Recent, b in Recent where a.at < b.at: b.v - a.v < 3",
      {.max_jump = std::nullopt});
  const auto push = [&](Duration time, int key, int value) {
    return brief(checker.push("R", {{"at", at(time)}, {"k", key}, {"v", value}}));
  };
  CHECK(push(start, 1, 9) == Lines{"+low 1"});
  CHECK(push(start + 36 * year, 2, 9) == Lines{"+low 2"});
  CHECK(brief(checker.rewind(at(start + 1h))) == Lines{"-low 2"});
  CHECK(checker.clock() == at(start + 1h));
  CHECK(push(start + 2h, 3, 0).empty());
  CHECK(push(start + 2h + 1s, 3, 4) == Lines{"+close 3 4"});
  CHECK(!checker.holds("low"));
}
