// What the command and Python use, and any other program can too.
#include <cmath>

#include <infuse/json.hpp>
#include <infuse/report.hpp>

#include "support/rules.hpp"

TEST_CASE("columns give the results of their rows") {
  const infuse::Rules rules = infuse::Rules::parse(R"(
    record R { at: time, key: text, v: real?, absent: int? } context Now of R keep last 2 per key
    constraint near: forall a in Now, b in Now where a.key == b.key: a.v - b.v < 5)");
  const infuse::RecordInfo& record = rules.record("R");
  std::vector<infuse::Time> times;
  std::vector<std::string> keys;
  std::vector<std::optional<float>> values;
  std::vector<infuse::Label> labels;
  infuse::Batch by_rows{rules};
  for (int row = 0; row < 700; ++row) {
    times.push_back(at(std::chrono::seconds{row}));
    keys.push_back(std::to_string(row % 3));
    values.push_back(row % 13 == 0 ? std::nullopt : std::optional{static_cast<float>(row * 7 % 11)});
    labels.emplace_back(row + 1);
    by_rows.push("R", {{"at", times.back()}, {"key", keys.back()}, {"v", values.back()}});
  }
  const Lines expected = brief(infuse::Checker{rules}.apply(by_rows));
  REQUIRE(expected.size() > 100);
  CHECK(brief(infuse::Checker{rules}.apply(infuse::Batch{rules}.push_columns(record, {times, keys, values, {}}))) ==
        expected);
  CHECK(brief(infuse::Checker{rules}.apply(
            infuse::Batch{rules}.push_columns(record, {times, keys, values, {}}, labels))) == expected);

  infuse::Batch batch{rules};
  CHECK_THROWS_AS(batch.push_columns(record, {times, keys}), infuse::UsageError);
  CHECK_THROWS_AS(batch.push_columns(record, {times, keys, std::span{values}.first(5), {}}), infuse::UsageError);
  CHECK_THROWS_AS(batch.push_columns(record, {times, keys, values, {}}, std::span{labels}.first(5)),
                  infuse::UsageError);
  CHECK(batch.empty());
}

TEST_CASE("a column can say which of its values are missing") {
  const infuse::Rules rules = infuse::Rules::parse(
      "record R { v: real?, s: text?, n: int } constraint c: forall r in R: not missing(r.v) and not missing(r.s)");
  const infuse::RecordInfo& record = rules.record("R");
  const std::vector<double> values{1, std::nan(""), 3, 4};
  const std::vector<std::string_view> texts{"a", "b", "c", "d"};
  const std::vector<std::int64_t> counts{1, 2, 3, 4};
  const std::vector<std::uint8_t> second{0, 1, 0, 0};
  const std::vector<std::uint8_t> third{0, 0, 1, 0};
  const std::vector<std::uint8_t> fourth{0, 0, 0, 1};

  const auto blamed = [&rules](const infuse::Batch& batch) {
    const infuse::Outcome outcome = infuse::Checker{rules}.apply(batch);
    std::string ids;
    for (const infuse::Event& event : outcome.events)
      ids += event.raised() ? event.violation.bindings()[0].record.id() : "";
    for (const infuse::Refusal& refusal : outcome.refusals) ids += " and " + refusal.id + " is refused";
    return ids;
  };
  CHECK(blamed(infuse::Batch{rules}.push_columns(record, {{values, second}, {texts, third}, counts})) == "23");
  CHECK(blamed(infuse::Batch{rules}.push_columns(record, {{values, second}, texts, {counts, fourth}})) ==
        "2 and 4 is refused");
  CHECK_THROWS_AS(infuse::Batch{rules}.push_columns(record, {{values, std::span{second}.first(3)}, texts, counts}),
                  infuse::UsageError);
}

TEST_CASE("a program can write JSON and the report") {
  infuse::Checker checker{
      infuse::Rules::parse("record R { at: time, s: text } constraint c: forall r in R: false alarm a on c per r.s")};
  infuse::Report report{checker};
  const infuse::Outcome outcome = checker.push("R", {{"at", at(0s)}, {"s", "</script>\x1b"}}, {"x", 7});
  const infuse::Outcome refused = checker.push("R", {{"at", at(0s)}});
  report.note(outcome);
  report.note(refused);
  const auto locate = [](std::uint64_t tag) { return infuse::Location{"feed", tag}; };
  CHECK(to_json(outcome.alarms.at(0), {true, locate}).find(R"("id":"x","file":"feed","line":7,)") != std::string::npos);
  CHECK(to_json(outcome.alarms.at(0)).find(R"("key":["</script>\u001b"])") != std::string::npos);
  CHECK(to_json(refused.refusals.at(0)).starts_with(R"({"event":"refused","id":"2","reason":"bad_field","field":"s")"));

  const std::string page = report.page(checker, {.stats = checker.stats()});
  CHECK(page.find("record 2: refused") != std::string::npos);
  CHECK(page.find(R"("allChecked":false)") != std::string::npos);
  CHECK(page.find(R"("key":"\u003c/script>)") != std::string::npos);
  CHECK_THROWS_AS(report.page(checker, {}), infuse::UsageError);
}

TEST_CASE("rules say how they split") {
  const infuse::Rules rules = infuse::Rules::parse(R"(record R { at: time, key: text, v: real } context W of R keep 1min
    constraint same_key: forall a in W, b in W where a.key == b.key: a.v - b.v < 5 constraint any: forall a in W, b in W: a.v - b.v < 9)");
  const std::vector<infuse::Partitioning> all = infuse::partitionings(rules);
  REQUIRE(all.size() == 2);
  for (const infuse::Partitioning& own : all) {
    const infuse::Rules part = rules.with_only(own.constraints);
    REQUIRE(part.constraints().size() == 1);
    CHECK((own.by == infuse::Partitioning::By::key) == (part.constraints()[0].name == "same_key"));
  }
  CHECK_THROWS_AS(rules.with_only(std::vector<std::size_t>{2}), infuse::UsageError);
}
