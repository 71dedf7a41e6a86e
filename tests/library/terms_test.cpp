// Aggregates, computed fields, constants and functions. The property tests have their meaning in bulk.
#include "support/language.hpp"

using infuse::Rules;

TEST_CASE("choices, maths, calendars and texts mean what the manual says") {
  for (
      const char* formula : {
          "if(v.n > 7, 1, v.n > 6, 2, 3) == 2 and if(v.gone > 0, 1, 2) == 2 and if(not v.gone > 0, 1, 2) == 2",
          "coalesce(v.gone, v.n / 0, v.n) == 7 and if(v.b, 4000000000, 0.5) * 4000000000 == 1.6e19",
          "ceil(v.x) == 3 and ceil(-v.x) == -2 and round(v.x) == 3 and round(-v.x) == -3",
          "round(0.49999999999999994) == 0",
          "log(exp(v.n - 7)) == 0 and pow(v.x, 2) == 6.25 and sin(0) == 0 and cos(0) == 1 and atan2(0, -v.n) > 3.14",
          R"(v.at == time("1970-01-01T01:00:10+01:00") and time("1970-01-01") < v.at and time("1970-01-01 00:00:10.5") > v.at)",
          "year(v.at) == 1970 and month(v.at + 31d) == 2 and day(v.at - 11s) == 31 and weekday(v.at + 3d) == 7",
          R"(hour(v.at, "Asia/Kolkata") == 5 and minute(v.at, "Asia/Kolkata") == 30 and weekday(v.at, "America/Lima") == 3)",
          R"(hour(time("2026-03-29T00:59Z"), "Europe/Berlin") == 1 and hour(time("2050-07-01"), "Europe/Berlin") == 2)",
          R"(matches(v.s, "a.b") and not matches(v.s, "a") and matches(v.s, "(?i)A\\pLB"))",
          R"(lower("AÑB") == "aÑb" and lower(if(v.b, "X", "")) != lower(if(v.b, "Y", "")))",
          "count(w in C where w != v) == 0 and sum(w in C: w.gone) == 0 and count_distinct(w in C: w.gone) == 0",
          "avg(w in C: w.n * 1s) == 7s and sum(w in C: w.n * 1s) == 7s",
          "last(w in C: w.b) and max(w in C: w.at) == v.at",
      }) {
    CAPTURE(formula);
    CHECK(truth(formula) == "true");
  }
  for (const char* formula :
       {"log(v.n - 7) < 0", "pow(-v.x, 0.5) > 0", "exp(1000 * v.n) > 0", "ceil(1e19 * v.x) > 0",
        "year(v.at + 9000 * 366d) > 0", "coalesce(v.gone, v.gone) == 1", "avg(w in C: w.gone) == 0",
        "first(w in C where w != v: w.n) == 7", R"(matches(max(w in C where false: w.s), ".*"))"}) {
    CAPTURE(formula);
    CHECK(truth(formula) == "unknown");
  }
}

TEST_CASE("a sum is right after a huge value has passed through its window") {
  const auto engine = GENERATE(infuse::Engine::automatic, infuse::Engine::pcc);
  infuse::Checker checker = checker_for(R"(
    record R { x: real, n: int } context Last of R keep last 3
    constraint reals: sum(w in Last: w.x) == 0.75 and avg(w in Last: w.x) == 0.25 and stddev(w in Last: w.x) == 0
    constraint ints: not missing(sum(w in Last: w.n)))",
                                        {.engine = engine});
  const std::int64_t most = INT64_MAX;
  for (const auto& [x, n, exact, fits] : {std::tuple{0.25, most, false, true},
                                          {1e17, most, false, false},
                                          {0.25, -most, false, true},
                                          {0.25, most, false, true},
                                          {0.25, most, true, true},
                                          {0.25, 1, true, false}}) {
    checker.push("R", {{"x", x}, {"n", n}});
    CHECK(std::pair{checker.holds("reals"), checker.holds("ints")} == std::pair{exact, fits});
  }
}

TEST_CASE("a variable over a record type judges each record once, however late") {
  const Rules rules = Rules::parse(
      "record R { at: time } record Other { n: int } context C of R keep 1s constraint c: forall r in R: false");
  infuse::Checker checker{rules};
  CHECK(brief(checker.push("R", {{"at", at(1h)}})) == Lines{"+c 1", "-c 1"});
  const infuse::Outcome late = checker.push("R", {{"at", at(0s)}});
  CHECK(std::tuple{brief(late), late.refusals.size()} == std::tuple{Lines{"+c 2", "-c 2"}, 0});
  CHECK(late.events.at(0).violation.bindings().at(0).context == "R");
  CHECK(std::tuple{rules.contexts().size(), rules.record("Other").fed} == std::tuple{1, false});
  CHECK_THROWS_WITH((infuse::Checker{rules, {.steps = infuse::Steps::change}}), says("record type R"));
}

TEST_CASE("a function that nothing calls changes nothing") {
  const Rules rules = Rules::parse(R"(
    record R { at: time } record S { at: time } context C of R keep 1s
    function f() = count(w in R) constraint c: forall s in S: false)");
  infuse::Checker checker{rules};
  CHECK(brief(checker.push("S", {{"at", at(1h)}})) == Lines{"+c 1", "-c 1"});
  CHECK(checker.push("R", {{"at", at(0s)}}).refusals.size() == 1);
}

TEST_CASE("a computed field is read like any other, and is never given") {
  const Rules rules = Rules::parse(R"(
    record R { earlier: time = previous(at), at: time, s: text, gap: duration = (at - earlier) / 2, was: text = previous(lower(s)) }
    constraint c: forall r in R: missing(r.gap))");
  std::optional<infuse::Record> record;
  {
    infuse::Checker checker{rules};
    checker.push("R", {{"at", at(0s)}, {"s", "A Text That Is Not Short"}});
    record = checker.push("R", {{"at", at(3s)}, {"s", "b"}}, "id").events.at(0).violation["r"];
    CHECK(checker.clock() == at(3s));
    CHECK_THAT(checker.push("R", {{"at", at(4s)}, {"s", ""}, {"gap", 1s}}).refusals.at(0).message, says("computed"));
  }
  CHECK(record->get(rules.field<infuse::Duration>("R", "gap")) == 1500ms);
  CHECK(record->get<std::string>("was") == "a text that is not short");
  CHECK_THAT(printed(*record),
             says(R"(R id {at: 1970-01-01T00:00:03.000Z, s: "b", earlier: 1970)") && says("gap: 1500ms"));
  CHECK(std::pair{record->values().size(), record->info().computed.size()} ==
        std::pair<std::size_t, std::size_t>{2, 3});
}

TEST_CASE("a constant stands wherever a literal may, and can be overridden") {
  const Rules rules = Rules::parse(R"(
    const span = 2 * half  const half = 1s  const few = 2  const limit = twice(2)  const why = "Too many"  const on = true
    const since = time("1970-01-01")  const share = 1  const k = 5  const late = 0s
    function twice(limit: int) = 2 * limit
    record R { at: time, k: int, before: int = previous(k within span) }
    context C of R where k > 0 and on keep span keep last few
    context D of R after late keep span
    constraint c why: forall r in R where r.at >= since: quantile(w in C: w.k, share) + r.before <= limit)");
  const auto raised = [](const Rules& variant) {
    infuse::Checker checker{variant};
    checker.push("R", {{"at", at(0s)}, {"k", 1}});
    return !checker.push("R", {{"at", at(1s)}, {"k", 4}}).events.empty();
  };
  CHECK(std::pair{raised(rules), rules.constraints()[0].message} == std::pair<bool, std::string>{true, "Too many"});
  for (const infuse::NamedValue& value : infuse::Fields{{"limit", 5},
                                                        {"limit", "5.5"},
                                                        {"half", 500ms},
                                                        {"span", "1s"},
                                                        {"on", "false"},
                                                        {"share", 0.5},
                                                        {"since", "1971-01-01"},
                                                        {"since", at(2s)}}) {
    CAPTURE(value.name());
    CHECK(!raised(rules.with_constants({value})));
    CHECK(!raised(rules.with_constants({value}).with_constants({{"why", "Other"}})));
  }
  CHECK_THROWS_WITH(rules.with_constants({{"limt", 1}}), says("did you mean 'limit'?"));
  CHECK_THROWS_WITH(rules.with_constants({{"span", 5}}), says("takes a duration"));
  CHECK_THROWS_WITH(rules.with_constants({{"limit", "nan"}}), says("takes a number"));
  CHECK_THROWS_AS(rules.with_constants({{"few", 0}}), infuse::LoadError);
}

TEST_CASE("a function's real parameter is a real, and its aggregates capture no variable") {
  infuse::Checker checker = checker_for(R"(
    record R { n: int } context C of R keep all
    function square(x: real) = x * x
    function above(x: real) = count(w in C where w.n > x)
    constraint big: forall r in R: square(r.n) < 1e19
    constraint nested: forall w in R: above(above(w.n - 2) + avg(u in C where u != w: u.n)) != 1)");
  CHECK(brief(checker.push("R", {{"n", 1}})).empty());
  CHECK(brief(checker.push("R", {{"n", 4'000'000'000}})) == Lines{"+big 2", "+nested 2", "-big 2", "-nested 2"});
}

TEST_CASE("what people try first gets one fault, with the right form") {
  const std::string rule = "constraint c: forall v in C: ";
  const std::pair<std::string, const char*> cases[]{
      {rule + "now() - v.at < 30s", "with no parentheses"},
      {rule + "v.x between 1 and 5", "write 'low <= x <= high'"},
      {rule + "between(v.x, 1, 5)", "write 'low <= x <= high'"},
      {rule + "if v.b then v.n > 0", "'condition implies formula'"},
      {rule + "(if (v.b) then 1 else 2) > 0", "write 'if(condition, x, y)'"},
      {"context D of R keep 5 minutes", "write '5min'"},
      {rule + "v.b // why", "a comment starts with '#'"},
      {"record S { x: real, y = 2 * x }", "'y: real = 2 * x'"},
      {rule + "count(w in C within 5min) > 1", "its context's 'keep'"},
      {"// why", "a comment starts with '#'"},
      {rule + "v.b;", "leave the ';' out"},
      {"record S { a: int; b: int }", "leave the ';' out"},
      {rule + "v.x ^ 2 > 1", "write 'pow(x, 2)'"},
      {rule + "v.x ** 2 > 1", "write 'pow(x, 2)'"},
      {rule + "avg(v.x) > 1", "'avg(w in CONTEXT where ...: w.x)'"},
      {rule + "max(v.x) > 1", "'max(w in CONTEXT where ...: w.x)'"},
      {rule + "mean(w in C: w.x) > 1", "write 'avg("},
      {rule + "v.at > \"2026-01-01\"", "write 'time(\""},
      {rule + "v.at - v.at > 5", "give the number a unit"},
      {rule + "x > 1", "write 'v.x'"},
      {rule + "forall w in C: v < w", "before(r.x)"},
      {rule + "v.x > previous(v.x)", "only in a record's computed field"},
      {rule + "count(w in C: w.x > 1) > 1", "write 'count(w in C where ...)'"},
      {rule + "quantile(w in C: w.x, 95) > 1", "0.95"},
      {"constraint c: forall v in C where v.b, w in C: true", "'where' comes last"},
  };
  for (const auto& [text, message] : cases) CHECK_THAT(faults(prelude + text), says(message) && !says("\nf:"));
}

TEST_CASE("each fault in a term has its own message") {
  const std::string rule = "constraint c: forall v in C: ";
  const std::pair<std::string, const char*> cases[]{
      {rule + "sum(w in C: w.s) > 1", "'sum' takes numbers or durations, but this is a text"},
      {rule + "avg(w in C) > 1", "needs a value"},
      {rule + "avg(v in C: v.x) > 1", "shadows"},
      {rule + "count(w in C where exists u in C: true) > 1", "an aggregate cannot hold a quantifier"},
      {rule + "quantile(w in C: w.x, v.x) > 1", "must be made of literals and constants"},
      {rule + "median(w in C: w.x, 0.5) > 1", "only 'quantile'"},
      {rule + "if(v.b, 1) > 1", "one more for otherwise"},
      {rule + "if(v.b, 1, v.s) > 1", "not (int, text)"},
      {rule + "if(exists w in C: true, 1, 2) > 1", "'if' cannot hold a quantifier"},
      {rule + "hour(v.at, \"Europe/Berln\") > 1", "no zone \"Europe/Berln\""},
      {rule + "hour(v.at, \"../zoneinfo/UTC\") > 1", "no zone"},
      {rule + "hour(v.at, v.s) > 1", "a time zone must be made of literals and constants"},
      {rule + "v.at > time(\"2026-02-30\")", "ISO 8601"},
      {rule + "v.at > time(\"2026-02-03-05\")", "ISO 8601"},
      {rule + "v.at > time(\"2026-02-0316:00\")", "ISO 8601"},
      {rule + "matches(v.s, \"(\")", "no RE2 pattern: missing )"},
      {rule + "abs(v.x per n) > 1", "takes 1 argument"},
      {"context D of R where count(w in C) > 1 keep 1s", "a context's 'where' cannot hold an aggregate"},
      {"function f() = count(w in C) record S { a: int = f() }",
       "a computed field cannot hold an aggregate, and 'f' has one"},
      {"function f(x: int) = x > 1", "declare a predicate"},
      {"function f(x: int = 1) = x", "only a record's field can be computed"},
      {"record S { a: int = b, b: int = 1 }", "move it above"},
      {"record S { a: int = a + 1 }", "write 'previous(a)'"},
      {"function f(s: S) = s.a record S { a: int = f(this) }", "not computed yet"},
      {"record S { a: int = previous(a per a) }", "not computed yet"},
      {"record S { a: int = previous(previous(a)) }", "cannot hold another"},
      {"record S { a: int = previous(a within 1s) }", "no time field"},
      {"record S { x: real, a: int = x }", "'a' is an int, but this is a real; write 'round(...)'"},
      {"const a = b const b = a", "defined by itself"},
      {"const a = 1 / 0", "has no value"},
      {"const a = count(w in C)", "must be made of literals and constants"},
      {"const a = -1s context D of R keep a", "from 0s"},
      {"const span = 1s context D of R keep spam", "unknown constant 'spam'; did you mean 'span'?"},
  };
  for (const auto& [text, message] : cases) CHECK_THAT(faults(prelude + text), says(message) && !says("\nf:"));
  CHECK(faults(prelude + "constraint c: quantile(w in C: w.x, 0.5) > 1 or forall v in C: v.b") == "no fault");
}

TEST_CASE("terms past a limit are refused, and those within it load quickly") {
  const std::string head = prelude + "constraint c: forall v in C: ";
  std::string deep = "function f(x: int) = x" + repeated(" + 1", 400) + ' ', wide = head + "true",
              lookbacks = "record S { at: time";
  for (int i = 0; i < 64; ++i) {
    wide += fmt::format(" and count(w{} in C) > 0", i);
    lookbacks += fmt::format(", f{}: time = previous(at within {}s)", i, i + 1);
  }
  CHECK_THAT(faults(deep + head + repeated("f(", 150) + "1" + repeated(")", 150) + " > 0"),
             says("deeper than the limit"));
  CHECK_THAT(faults(wide), says("limit of 64 variables"));
  CHECK_THAT(faults(lookbacks + '}'), says("limit of 63"));
  CHECK_THAT(faults(head + "matches(v.s, \"" + repeated("a", 10'001) + "\")"), says("limit of 10000 bytes"));
  CHECK_THAT(faults(head + repeated("matches(v.s, \".{1000}\") or ", 100) + "true"), says("larger than the limit"));
  CHECK(truth(repeated("count(w in C) > 0 and ", 500) + "true") == "true");
  CHECK(truth(repeated("v.n > if(", 40) + "true" + repeated(", 1, 9)", 40)) == "true");
  CHECK(truth(repeated("2 + 5 > if(", 40) + "true" + repeated(", 1, 9)", 40)) == "true");
}

TEST_CASE("explain shows each aggregate's plan, and warns where it must scan") {
  const auto explained = [](const std::string& rules) { return infuse::explain(Rules::parse(prelude + rules)); };
  CHECK_THAT(
      explained("constraint c: forall r in R: max(w in C where w.s == r.s and w != r: w.x) > 1"),
      says("max(w in C where w.s == r.s and w != r: w.x): kept up for each w.s") && says("O(1)") && !says("warning"));
  CHECK_THAT(explained("context Now of R keep last 1 per s keep 1h constraint c: forall r in Now: median(w in C where "
                       "w.s == r.s: w.x) > 1"),
             says("O(log n)") && says("find r by a hash index on r.s") && !says("warning"));
  CHECK_THAT(explained("constraint c: forall r in R: count(w in C where w.s == r.s and w.x > r.x) > 1"),
             says("must scan what it finds each time, because w.x > r.x"));
  CHECK_THAT(explained("constraint c: forall r in C: avg(w in C: w.x) > r.x"), says("looks again at every r in C"));
  CHECK_THAT(explained("constraint c: forall r in C: avg(w in R: w.x) > r.x"),
             says("has only the record being pushed"));
  CHECK_THAT(explained("record S { k: int, p: int = previous(k per k) } constraint c: forall s in S: s.p > 0"),
             says("'previous' keeps a S of every key"));
}
