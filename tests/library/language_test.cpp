#include <fmt/format.h>

#include <random>

#include "support/language.hpp"

namespace {

using infuse::Rules;

// Made before `main`, and so perhaps before any of the library's own globals.
const Rules early = Rules::parse(prelude + "constraint c: forall v in C: v.n > 0");

}  // namespace

TEST_CASE("terms and tests mean what the manual says") {
  for (
      const char* formula : {
          "1 + 2 * 3 == 7 and (1 + 2) * 3 == 9 and 7 - 2 - 1 == 4 and -v.n == -7",
          "v.n / 2 == 3.5 and -v.n % 2 == -1 and v.n % -2 == 1 and -9223372036854775808 % -1 == 0",
          "floor(-v.x) == -3 and abs(-v.x) == 2.5 and sqrt(v.n + 2) == 3 and 2.5e-3 == 0.0025",
          "min(v.n, v.x) == 2.5 and max(1, v.n, 3) == 7 and min(\"b\", v.s) == v.s",
          "9007199254740993 > 9007199254740992.0 and 9223372036854775807 < 9223372036854775808.0 and -0.0 == 0",
          R"(length(v.s) == 3 and slice(v.s, 1, -1) == "\u00f1" and slice(v.s, -9, 9) == v.s and slice(v.s, 2, 1) == "")",
          R"(starts_with(v.s, "a") and ends_with(v.s, "b") and contains(v.s, "ñ") and "Z" < "a" and "z" < "é")",
          R"("\ud83d\ude00\n" == "😀\u000a")",
          "v.at + 1.5s - v.at == 1500ms and seconds(2min) == 120 and 1d == 24 * 1h and 1h / 30min == 2 and 1ms > 250us",
          "distance(0, 0, 3, 4) == 5 and abs(meters(0, 0, 0, 1) - 111195.08) < 0.01",
          "inside(v.x, 1, [(0, 0), (4, 0), (4, 4), (0, 4)]) and not inside(5, 1, [(0, 0), (4, 0), (4, 4)])",
          "inside(1, 1, [(0, 0), (v.n, 0), (0, v.n)])",
          "v.n in [1, 7.0] and not v.n in [] and v.n in [v.gone, v.n] and v.s in [\"añb\"]",
          "v.b and v.b == true and v == v and missing(v.gone) and missing(v.n / 0) and not missing(v.n)",
          "false implies false implies false",
          "True ∨ False ∧ ¬True → v.n ∈ [7]",
          "v.gone > 0 or true",
      }) {
    CAPTURE(formula);
    CHECK(truth(formula) == "true");
  }
  for (const char* formula :
       {"v.gone == 1", "v.gone + 1 > 0", "v.n / 0 > 0", "v.n % 0 == 0", "9223372036854775807 + v.n > 0",
        "1e308 * v.n > 0", "sqrt(-v.x) >= 0", "floor(1e19 + v.x) > 0", "abs(-9223372036854775808) > 0", "v.gone in [1]",
        "v.n in [1, v.gone]", "min(v.n, v.gone) < 9"}) {
    CAPTURE(formula);
    CHECK(truth(formula) == "unknown");
  }
}

TEST_CASE("rules can be loaded before main") { CHECK(early.constraints().size() == 1); }

TEST_CASE("few words are reserved, and declarations come in any order") {
  infuse::Checker checker = checker_for(
      "\xEF\xBB\xBF"
      "constraint `too fast` \"m\": ∀ record ∈ context (distance(record, 3)) # comment\r\n"
      "predicate distance(r: last, min: real) = r.`Speed (km/h)` < min\r\n"
      "context context of last where keep and größe > 0 keep last 1 per text\r\n"
      "record last { time: time text: text, keep: bool, `Speed (km/h)`: real, größe: int }");
  CHECK(brief(checker.push("last",
                           {{"time", at(0s)}, {"text", ""}, {"keep", true}, {"Speed (km/h)", 3}, {"größe", 1}})) ==
        Lines{"+too fast 1"});
}

TEST_CASE("diagnostics show the place, a caret and a suggestion, several at a time") {
  CHECK(faults(prelude + "constraint a: forall v in C: v.n >\n"
                         "constraint b: ∀ v ∈ C: v.gnoe > 0 and v.s < 3\n"
                         "contxt D of R keep 1s\n") ==
        R"(f:2:35: expected a value
  constraint a: forall v in C: v.n >
                                    ^
f:3:26: unknown R field 'gnoe'; did you mean 'gone'?
  constraint b: ∀ v ∈ C: v.gnoe > 0 and v.s < 3
                           ^
f:3:43: '<' takes two numbers, texts, times or durations, not (text, int)
  constraint b: ∀ v ∈ C: v.gnoe > 0 and v.s < 3
                                            ^
f:4:1: expected an operator, or a record, context, const, function, predicate, constraint, check, alarm, resolve or hold; did you mean 'context'?
  contxt D of R keep 1s
  ^)");
}

TEST_CASE("each fault has its own message") {
  const std::pair<const char*, const char*> cases[]{
      {"constraint c: forall v in Cc: v.n > 0", "2:27: unknown context 'Cc'; did you mean 'C'?"},
      {"constraint c: forall v in C: sqr(v.n) > 0", "did you mean 'sqrt'?"},
      {"constraint c: forall v in C: w.n > 0", "unknown variable 'w'"},
      {"constraint c: forall v in C: v.n", "expected a formula, but this is an int"},
      {"constraint c: forall v in C: (1 < v.n) + 1 < 3", "expected a value, but this is a formula"},
      {"constraint c: forall v in C: v > 1", "whole record"},
      {"constraint c: forall v in C: v.s % 2 == 0", "not (text, int)"},
      {"constraint c: forall v in C: v.at + v.at > v.at", "not (time, time)"},
      {"constraint c: forall v in C: v.n = 1", "write '=='"},
      {"constraint c: forall v in C: v.b && v.b", "write 'and'"},
      {"constraint c: forall v in C: exists v in C: true", "shadows"},
      {"constraint c: forall v in C: abs(1, 2) > 0", "takes 1 argument, not 2"},
      {"constraint c: forall v in C: inside(1, 2, [(1, 2)])", "at least three"},
      {"constraint c: forall v in C: v.s == \"\\q\"", "unknown escape"},
      {"constraint c: forall v in C: v.s == \"\\ud800\"", "unknown escape"},
      {"constraint c: forall v in C: v.s == \"open", "closing quote"},
      {"constraint c: 9223372036854775808 > 0", "64-bit"},
      {"constraint c: 5sec > 1s", "unknown unit 'sec'"},
      {"constraint c: true constraint c: true", "already declared, on line 2"},
      {"predicate p(a: R) = q(a) predicate q(a: R) = p(a)", "recursion"},
      {"function f(a: R) = if(exists b in C: true, 1, 0)", "cannot hold a quantifier"},
      {"predicate p(a: R, k: int) = true constraint c: forall v in C: p(v, 1.5)", "'k' is an int, but this is a real"},
      {"context D of R keep last 0", "1 or more"},
      {"context D of R keep all keep 1s", "'keep all' cannot"},
      {"context D of R after 1s keep last 2", "'after' cannot"},
      {"context D of R after 2s keep 2s", "shorter"},
      {"context D of R after 2s", "needs a 'keep'"},
      {"context D of R keep 5", "needs a unit"},
      {"context D of R keep 1s keep 2s", "already has"},
      {"record S { n: int } context D of S keep 1s", "no time field"},
      {"record S { at: time? }", "cannot be optional"},
      {"record S { n: float }", "unknown type 'float'"},
      {"# \xff", "not UTF-8"},
  };
  for (const auto& [text, message] : cases) CHECK_THAT(faults(prelude + text), says(message));
  CHECK_THROWS_WITH(Rules::load("no/such.rules"), says("no/such.rules: cannot read it"));
}

TEST_CASE("a declaration that is broken is reported once, and not again where it is used") {
  try {
    Rules::parse("record R { n: int\ncontext C of R managed\nconstraint c: forall v in C: v.n > 0");
    FAIL("it parsed");
  } catch (const infuse::LoadError& error) {
    CHECK(error.diagnostics().size() == 1);
  }
}

TEST_CASE("a formula that a syntax error cuts short gets a hint, and no type error") {
  for (const char* formula : {"v.n not in [1]", "v.n ≤ 5", "v.gone is null", "v.at - v.at < 5 min", "v.s == 'a'"}) {
    CHECK_THAT(faults(prelude + "constraint c: forall v in C: " + formula),
               says("; ") && !says("this is") && !says("not ("));
  }
}

TEST_CASE("input past a limit is refused, and names the limit") {
  const std::string head = prelude + "constraint c: forall v in C: ";
  CHECK(faults(head + repeated("(", 150) + "v.b" + repeated(")", 150)) == "no fault");
  CHECK(faults(head + repeated("v.n == 1 or ", 5'000) + "v.b") == "no fault");
  for (const char* opener : {"(", "not ", "- ", "true implies ", "abs(", "["}) {
    CHECK_THAT(faults(head + repeated(opener, 50'000)), says("limit of 200 levels"));
  }
  CHECK_THAT(faults(head + repeated("1 + ", 50'000) + "1 > 0"), says("limit of 500 operations"));
  CHECK_THAT(faults(repeated("record R {}", 10'001)), says("limit of 10000 declarations"));
  CHECK_THAT(faults(std::string(5 << 20, ' ')), says("limit of 4 MiB"));

  std::string doubling = prelude + "predicate p0(k: int) = k > 0\n", deepening = doubling;
  for (int i = 1; i < 600; ++i) {
    doubling += fmt::format("predicate p{}(k: int) = p{}(k + k)\n", i, i - 1);
    deepening += fmt::format("predicate p{}(k: int) = p{}(-k)\n", i, i - 1);
  }
  CHECK_THAT(faults(doubling), says("larger than the limit"));
  CHECK_THAT(faults(deepening), says("deeper than the limit"));
}

TEST_CASE("a constant polygon holds just the points that the same corners do when they are computed") {
  std::mt19937 random{1};
  for (const double scale : {1.0, 1e-7, 1e-13, 1e150}) {
    const auto coordinate = [&](std::uint32_t places) {
      return (scale < 1 ? 100 : 0) + scale * static_cast<double>(random() % places) / (places - 1.0);
    };
    for (int round = 0; round < 8; ++round) {
      std::string constant, computed;
      for (int corner = 0; corner < 3 + round; ++corner) {
        const double x = coordinate(8), y = coordinate(8);
        constant += fmt::format("({}, {}), ", x, y);
        computed += fmt::format("({} + p.zero, {}), ", x, y);
      }
      infuse::Checker checker = checker_for(fmt::format(R"(
        record P {{ x: real, y: real, zero: real }} context C of P keep last 1
        constraint fast: forall p in C: inside(p.x, p.y, [{}])
        constraint slow: forall p in C: inside(p.x, p.y, [{}]))",
                                                        constant, computed));
      bool agree = true;
      for (int point = 0; point < 600; ++point) {
        checker.push("P", {{"x", coordinate(113) - scale / 16}, {"y", coordinate(57)}, {"zero", 0}});
        agree = agree && checker.holds("fast") == checker.holds("slow");
      }
      CAPTURE(constant);
      CHECK(agree);
    }
  }
}

TEST_CASE("explain names the indexes, and warns of what it cannot help", "[no-sanitizer]") {
  const auto explained = [](const std::string& rules) { return infuse::explain(Rules::parse(prelude + rules)); };
  const std::string pair = "constraint c: forall a in C, b in C: ";
  CHECK_THAT(explained(pair + "a.n == b.n and a.s == b.s implies a.b"), says("a hash index on b.n, b.s"));
  CHECK_THAT(explained(pair + "abs(a.x - b.x) > 2 or a.b"), says("an ordered index on b.x (a band)"));
  CHECK_THAT(explained(pair + "a.s != b.s or meters(a.x, a.n, b.x, b.n) > 9"),
             says("great-circle grid on b.x, b.n for each b.s"));
  CHECK_THAT(explained(pair + "a.x * b.x < 9"),
             says("may have to scan C for b, because no index answers a.x * b.x >= 9"));
  CHECK_THAT(explained(pair + "contains(a.s, b.s)"), says("must scan C for b"));
  CHECK_THAT(explained(pair + "a.n == b.n implies contains(a.s, b.s)"),
             says("warning: a key that many records of C share"));
  CHECK_THAT(explained(pair + "a.n == b.n implies abs(a.x - b.x) < 1"),
             says("threads share it by a.n") && says("n^2 violations") && !says("warning"));
  CHECK_THAT(explained("context D of R keep all context E of R keep last 1 per n"),
             says("D keeps all, so memory grows") && says("E keeps every key for good"));
  CHECK_THAT(explained("extern predicate p(a: R, b: R) " + pair + "p(a, b)"),
             says("c: infuse") && says("extern predicate"));
  CHECK_THAT(explained("context L of R keep last 1 constraint c: forall a in C: exists b in L: b.n > a.n"),
             says("outlive their witnesses"));
  std::string wide = "forall v0 in C";
  for (int i = 1; i < 20; ++i) wide += fmt::format(", v{} in C", i);
  wide += ": false";
  for (int i = 1; i < 20; ++i) wide += fmt::format(" or v{}.n != v{}.n", i - 1, i);
  std::string many_wide;
  for (int i = 0; i < 60; ++i) many_wide += fmt::format("constraint c{}: {}\n", i, wide);
  CHECK_THAT(explained(many_wide), says("c0: indexed join") && says("c59: infuse") && says("too large to plan"));
  CHECK_THAT(explained("constraint c: true"), says("no constraint uses the context C"));
  const std::string covered = "constraint c: forall a in D: exists b in C: a.n == b.n context D of R keep ";
  CHECK_THAT(explained(covered + "2s"), says("C (keep 1s) expires before D (keep 2s)"));
  CHECK_THAT(explained(covered + "1s"), !says("warning"));
}

TEST_CASE("any word but the nine reserved ones can be a name") {
  for (const std::string word : {"count", "if", "previous", "const", "function", "where", "per", "within", "sum",
                                 "time", "lower", "alarm", "on", "matches", "hour"}) {
    std::string rules = R"(
      record @ { at: time, @: int } record Flag { @: bool }
      context Flags of Flag where @ keep last 1 per @
      context @ of @ where @ in [1, 2] and @ (@) keep 1s
      predicate @(@: int) = @ > 1
      predicate plain(@: bool) = @
      constraint @: forall @ in @ (not @(@.@) and plain(true)))";
    for (std::size_t at = 0; (at = rules.find('@', at)) != std::string::npos;) rules.replace(at, 1, word);
    CAPTURE(rules);
    Checker checker = checker_for(rules);
    CHECK(brief(checker.push(word, {{"at", at(0s)}, {word, 1}})).empty());
    CHECK(brief(checker.push(word, {{"at", at(0s)}, {word, 2}})) == Lines{"+" + word + " 2"});
  }
}
