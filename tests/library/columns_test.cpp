// The column operators against the elements, which the naive model vouches for: nothing that a checker tells may
// differ.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include <infuse/infuse.hpp>

#include "base/access.hpp"
#include "base/tuning.hpp"
#include "runtime/core.hpp"
#include "support/catch.hpp"
#include "support/chance.hpp"
#include "support/setting.hpp"
#include "support/vector_targets.hpp"

namespace {

using infuse::Checker;
using infuse::Rules;
using infuse::Value;
using infuse::detail::Access;

/// Writes rules, nearly all of which have column operators.
class RuleWriter {
 public:
  explicit RuleWriter(Chance& chance) : chance_(chance) {}

  std::string rules() {
    key_ = chance_.text({"k", "k", "g", "k, g", "x"});
    has_history_ = chance_.one_in(2);
    std::string text =
        fmt::format("record R per {} {} {{ at: time, k: text?, g: int?, x: real?, y: real, n: int, on: bool?{} }}\n",
                    key_, chance_.text({"", "", "keep 7s"}), has_history_ ? computed_fields() : "");
    text += fmt::format("context A of R {} keep {}s\n", where(), 1 + chance_.below(9));
    text += fmt::format("context B of R {} keep {}s\n", where(), 1 + chance_.below(9));
    text += fmt::format("context Now of R {} keep last 1 per {} {}\n", where(), key_, chance_.text({"", "keep 8s"}));
    text += fmt::format("context Few of R {} keep last {} per {} {}\n", where(), chance_.among({2, 3, 5, 9, 12, 40}),
                        key_, chance_.text({"", "", "keep 9s"}));
    for (int number = 0, count = 1 + chance_.below(4); number < count; ++number) text += declaration(number) + '\n';
    return text;
  }

 private:
  std::string computed_fields() {
    const std::string lookback = fmt::format("per {}{}", key_, chance_.text({"", " within 4s"}));
    return fmt::format(", p: real = {}, q: int = {}, t: text = {}",
                       chance_.text({"x - previous(x " + lookback + ")",
                                     "previous(coalesce(x, 1) + n " + lookback + ")", "step(y) * 2", "n"}),
                       chance_.text({"n - previous(n " + lookback + ")", "previous(round(p))", "n * g", "run(k)"}),
                       chance_.text({"previous(k per g)", "lower(k)", "before(k)", "if(on, k, \"off\")"}));
  }

  std::string where() { return chance_.one_in(2) ? "" : "where " + test("", 0); }

  std::string field(const std::string& of) {
    const std::string name =
        has_history_ && chance_.one_in(4) ? chance_.text({"p", "q"}) : chance_.text({"x", "x", "y", "y", "n", "g"});
    return of + name;
  }

  std::string series_term(const std::string& of) {
    const std::string argument = chance_.one_in(4) ? fmt::format("abs({})", field(of)) : field(of);
    if (chance_.one_in(2))
      return fmt::format("{}({})", chance_.text({"before", "latest", "step", "rate", "run"}), argument);
    if (chance_.one_in(5)) return fmt::format("seconds({}({} > 1))", chance_.text({"held", "since"}), argument);
    if (chance_.one_in(5))
      return fmt::format("{}({} over 5s)", chance_.text({"increase", "time_avg", "slope"}), argument);
    return fmt::format("{}({} over {})", aggregate_name(), argument,
                       chance_.text({"4s", "last 3", "last 1", "last 9"}));
  }

  std::string aggregate_name() {
    return chance_.text(
        {"count", "count_distinct", "sum", "avg", "stddev", "min", "max", "median", "mad", "first", "last"});
  }

  std::string term(const std::string& of, int depth) {
    if (depth == 0 || chance_.one_in(3)) return chance_.one_in(5) ? series_term(of) : field(of);
    const std::string a = term(of, depth - 1);
    const std::string b = chance_.one_in(3) ? constant() : term(of, depth - 1);
    switch (chance_.below(6)) {
      case 0:
        return fmt::format("{}({})", chance_.text({"abs", "-", "floor", "sqrt"}), a);
      case 1:
        return fmt::format("{}({}, {})", chance_.text({"min", "max", "coalesce"}), a, b);
      default:
        return fmt::format("({} {} {})", a, chance_.text({"+", "-", "*", "/", "%"}), b);
    }
  }

  std::string constant() { return chance_.text({"0", "1", "2", "3", "1.5", "9007199254740993", "1e308"}); }
  std::string comparison() { return chance_.text({"<", "<=", ">", ">=", "==", "!="}); }

  std::string test(const std::string& of, int depth) {
    if (depth > 0 && chance_.one_in(3))
      return fmt::format("({} {} {})", test(of, depth - 1), chance_.text({"and", "or", "implies"}),
                         test(of, depth - 1));
    if (!chance_.one_in(4))
      return fmt::format("{} {} {}", term(of, depth + 1), comparison(),
                         chance_.one_in(3) ? term(of, depth) : constant());
    return chance_.text({"", "not "}) +
           chance_.text({of + "on", "missing(" + of + "x)", of + "k " + comparison() + " \"b\"", of + "n in [1, 2]",
                         "inside(" + of + "x, " + of + "y, [(0, 0), (4, 0.5), (1, 4)])", "minute(" + of + "at) == 0"});
  }

  [[nodiscard]] std::string same_key(const std::string& a, const std::string& b) const {
    return key_ == "k, g" ? fmt::format("{0}.k == {1}.k and {1}.g == {0}.g", a, b)
                          : fmt::format("{0}.{2} == {1}.{2}", a, b, key_);
  }

  std::string aggregate() {
    if (chance_.one_in(4)) {
      return fmt::format("{}(w in Few where {}{}{})", chance_.text({"min", "max", "median"}), same_key("w", "r"),
                         chance_.text({"", " and w != r"}), chance_.text({": w.x", ": w.y"}));
    }
    if (chance_.one_in(8))
      return fmt::format("count(w in Few where {}{})", same_key("w", "r"), chance_.text({"", " and w != r"}));
    return fmt::format("{}(w in {} where {}{}{}: {})", aggregate_name(), chance_.text({"A", "Few", "Few", "Now"}),
                       same_key("w", "r"), chance_.text({"", " and w != r"}),
                       chance_.one_in(3) ? " and " + test("w.", 0) : "", term("w.", 1));
  }

  std::string pair_test() {
    return chance_.text({"abs(a.y - b.y) < 3", "a.n <= b.n + 1", "a == b or a.x != b.x", "a.at <= b.at",
                         "a.k == b.k or a.on", "a.n * b.y < 9"});
  }

  std::string formula() {
    const std::string window = chance_.text({"A", "B"});
    const std::string filter = chance_.one_in(2) ? "" : " where " + test("a.", 0);
    switch (chance_.below(9)) {
      case 0:
        return "forall a in R: " + test("a.", 2);
      case 1:
      case 2:
        return fmt::format("forall r in R: {} {} {}", aggregate(), comparison(),
                           chance_.one_in(2) ? aggregate() : term("r.", 1));
      case 3:
        return fmt::format("forall a in {}{}: {}", chance_.text({"A", "Now"}), filter, test("a.", 1));
      case 4:
        return fmt::format("forall a in Now: {}",
                           chance_.text({"now - a.at < 3s", "now - a.at <= 2s", "1s > now - a.at"}));
      case 5:
        return fmt::format("forall a in {}{}: exists b in {}: {}{}", chance_.text({"A", "Now"}), filter, window,
                           same_key("a", "b"), chance_.one_in(2) ? "" : " and " + test("b.", 0));
      case 6:
        return fmt::format("forall a in A{}: not exists b in {}: {} and {}", filter, window, same_key("a", "b"),
                           test("b.", 0));
      case 7:
        return fmt::format("forall a in A, b in {} where {}: {}", window, same_key("a", "b"), pair_test());
      default:
        return fmt::format("forall a in A, b in {} where distance(a.x, a.y, b.x, b.y) <= {}: {}", window,
                           chance_.text({"1", "0.5", "2.5"}), pair_test());
    }
  }

  std::string declaration(int number) {
    if (chance_.one_in(4))
      return fmt::format("check R.{} {{ t{} {}: value < 3 {} {} }}", chance_.text({"x", "n"}), number,
                         chance_.text({"", "suspect"}), chance_.text({"or", "and"}), test("", 1));
    const std::string own = formula();
    std::string text = fmt::format("constraint c{}: {}", number, own);
    if (chance_.one_in(2)) return text;
    return fmt::format("{} alarm a{} \"at {{{}.y}}\" on c{} per {}.k {}", text, number, own[7], number, own[7],
                       chance_.text({"", "for 2s", "clear after 3s"}));
  }

  Chance& chance_;
  std::string key_;
  bool has_history_ = false;
};

/// Makes calls that are mostly records in order, with a few of every other kind.
class Feed {
 public:
  explicit Feed(std::uint64_t seed)
      : chance_(seed), has_new_keys_(chance_.one_in(4)), is_ever_late_(chance_.one_in(2)) {}

  infuse::Batch batch(const Rules& rules) {
    infuse::Batch batch{rules};
    for (int count = chance_.among({1, 1, 2, 7, 30}); count > 0; --count) {
      seconds_ += chance_.among({0, 0, 1, 1, 1, 2}) + (chance_.one_in(60) ? 12 : 0);
      if (chance_.one_in(25)) {
        batch.advance(time(seconds_));
      } else {
        push(batch);
      }
    }
    return batch;
  }

 private:
  static infuse::Time time(int seconds) { return infuse::Time{std::chrono::seconds{seconds}}; }
  Value unless_missing(Value value) { return chance_.one_in(8) ? Value{} : value; }
  double real() {
    return chance_.one_in(30) ? chance_.among({-0.0, 1e308, -1e308, 9007199254740992.0}) : chance_.below(9) / 2.0;
  }
  std::int64_t whole() {
    return chance_.one_in(30) ? chance_.among<std::int64_t>({INT64_MAX, INT64_MIN, 9007199254740993})
                              : chance_.below(5);
  }

  void push(infuse::Batch& batch) {
    std::string key = chance_.text({"a", "b", "", "a key of 16 byte", "a key that is much longer than that"});
    if (has_new_keys_) key += std::to_string(seconds_ / 6);
    const int lateness = is_ever_late_ && chance_.one_in(40) ? chance_.among({1, 3, 20, -40'000'000}) : 0;
    const Value x = chance_.one_in(50) ? Value{"no number"} : unless_missing(real());
    const Value y = chance_.one_in(50) ? Value{} : Value{real()};
    const std::string id = fmt::format("id {}", ++tag_);
    batch.push("R",
               {{"at", time(seconds_ - lateness)},
                {"k", unless_missing(key)},
                {"g", unless_missing(chance_.below(2))},
                {"x", x},
                {"y", y},
                {"n", whole()},
                {"on", unless_missing(chance_.one_in(2))}},
               {chance_.among<Value>({{}, {}, id, 7}), tag_});
  }

  Chance chance_;
  bool has_new_keys_;
  bool is_ever_late_;
  int seconds_ = 100;
  std::uint64_t tag_ = 0;
};

std::string described(const infuse::Outcome& outcome) {
  std::ostringstream text;
  text << outcome;
  for (const infuse::Event& event : outcome.events) text << event.step << ' ';
  for (const infuse::AlarmEvent& event : outcome.alarms) text << event.step << ' ';
  for (const infuse::Refusal& refusal : outcome.refusals) text << refusal.index.value_or(0) << ' ';
  for (const infuse::Verdict& verdict : outcome.verdicts) {
    text << verdict.step << ' ' << verdict.record.tag() << ' ' << verdict.passed_unchecked();
    for (const infuse::FieldFlag& flag : verdict.flags())
      text << ' ' << static_cast<int>(flag.flag) << flag.tests.size();
  }
  return text.str();
}

std::string described(const Checker& checker) {
  std::ostringstream text;
  const infuse::runtime::Call call{Access::core(checker)};
  const infuse::TooLate& late = call->timeline().fed().too_late();
  text << call->stats() << late.records << ' ' << late.mover.value_or(0) << '\n';
  for (const infuse::Violation& violation : call->violations()) text << violation << '\n';
  for (const infuse::Alarm& alarm : call->delivery().alarms().open()) text << alarm << '\n';
  for (const infuse::Undecided& own : call->coverage().undecided(call->rules().constraints())) {
    for (const auto& [field, records] : own.lacking)
      text << own.constraint << own.decided_nothing << field << records << '\n';
  }
  return text.str();
}

bool is_in_columns(const Checker& checker) {
  return infuse::runtime::Call { Access::core(checker) } -> is_in_columns();
}

void save_and_restore(Checker& checker, const infuse::Options& options, const infuse::base::Tuning& tuning) {
  std::stringstream snapshot;
  checker.save(snapshot);
  checker = Access::restore<Checker>(snapshot, options, tuning).checker;
}

}  // namespace

TEST_CASE("columns give what elements give, in batches of any size and across saves") {
  const std::size_t cases = setting("INFUSE_CASES", 800);
  std::size_t calls = 0;
  std::size_t calls_in_columns = 0;
  std::map<std::string, std::size_t> operators;
  for (std::uint64_t first = setting("INFUSE_SEED", 1), seed = first; seed < first + cases; ++seed) {
    Chance chance{seed};
    const VectorTargetInTurn target{seed};
    const std::string text = RuleWriter{chance}.rules();
    INFO("INFUSE_SEED=" << seed << '\n' << text);
    const Rules rules = chance.one_in(5) ? Rules::parse(text).with_alarms_by("g") : Rules::parse(text);
    const infuse::Options options{.threads = 1, .all_violations = chance.one_in(2), .all_verdicts = chance.one_in(3)};
    const infuse::base::Tuning never{.records_before_columns = SIZE_MAX / 2};
    const infuse::base::Tuning at_once{.inputs_per_slice = 3,
                                       .rows_per_batch = chance.among<std::size_t>({1, 2, 7, 512}),
                                       .spare_rows = chance.among<std::size_t>({0, 0, 1024}),
                                       .records_before_columns = 0};
    Checker elements = Access::make<Checker>(rules, options, never);
    Checker columns = Access::make<Checker>(rules, options, at_once);

    Feed feed{~seed};
    std::size_t own_calls_in_columns = 0;
    for (int call = 0; call < 30; ++call) {
      CAPTURE(call);
      Feed twin = feed;
      REQUIRE(described(columns.apply(feed.batch(columns.rules()))) ==
              described(elements.apply(twin.batch(elements.rules()))));
      own_calls_in_columns += is_in_columns(columns) ? 1 : 0;

      // Under `now`, the elements may say that something is due when nothing is.
      if (text.find("now") == std::string::npos) REQUIRE(columns.next_due() == elements.next_due());
      if (chance.one_in(5)) REQUIRE(described(columns) == described(elements));
      if (!chance.one_in(15)) continue;
      save_and_restore(columns, options, at_once);
      save_and_restore(elements, options, never);
    }
    REQUIRE(described(columns.drain()) == described(elements.drain()));
    REQUIRE(described(columns) == described(elements));
    REQUIRE(columns.clock() == elements.clock());
    REQUIRE_FALSE(is_in_columns(elements));

    calls += 30;
    calls_in_columns += own_calls_in_columns;
    for (const char* part :
         {"check R", "(w in", "now -", ": exists", "not exists", "distance", "previous", " over ", "a in Now"})
      operators[part] += own_calls_in_columns > 0 && text.find(part) != std::string::npos ? 1 : 0;
  }

  CHECK(calls_in_columns > calls / 2);
  for (const auto& [part, count] : operators) {
    CAPTURE(part);
    CHECK(count > cases / 20);
  }
}

TEST_CASE("a verdict's followers are the records that would have had the same flags") {
  const Rules rules = Rules::parse(R"(
    record R per k { at: time, k: text, x: real?, n: int? }
    check R.x { range: value < 9, step suspect: abs(step(value)) < 8, given: not missing(value) or n > 0 }
    check R.n { usual: value <= median(value over last 3) + 8 })");
  const auto flags_of_each_record = [](const infuse::Outcome& outcome) {
    std::vector<std::string> lines;
    for (const infuse::Verdict& verdict : outcome.verdicts) {
      for (std::uint32_t later = 0; later <= verdict.followers; ++later) {
        const std::string id = verdict.record.id();
        lines.push_back(fmt::format("{} {}", later == 0 ? id : std::to_string(std::stoll(id) + later),
                                    verdict.record.tag() + later));
        for (const infuse::FieldFlag& flag : verdict.flags())
          lines.back() += fmt::format(" {}{}", static_cast<int>(flag.flag), fmt::join(flag.tests, ","));
      }
    }
    return lines;
  };

  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    Chance chance{seed};
    const VectorTargetInTurn target{seed};
    infuse::Batch batch{rules};
    std::uint64_t tag = 0;
    for (int row = 0; row < 600; ++row) {
      const auto value = [&chance] { return chance.one_in(30) ? Value{} : Value{chance.one_in(30) ? 20 : 1}; };
      tag += chance.one_in(40) ? 2 : 1;
      const Value id = chance.one_in(40) ? chance.among<Value>({"text", INT64_MAX, INT64_MIN, 7}) : Value{};
      batch.push("R",
                 {{"at", infuse::Time{std::chrono::seconds{row}}},
                  {"k", row % 2 == 0 ? "a" : "b"},
                  {"x", value()},
                  {"n", value()}},
                 {id, tag});
    }
    const infuse::base::Tuning tuning{.rows_per_batch = chance.among<std::size_t>({7, 512}),
                                      .records_before_columns = 0};
    const infuse::Outcome grouped =
        Access::make<Checker>(rules, infuse::Options{.all_verdicts = true, .group_verdicts = true}, tuning)
            .apply(batch);
    REQUIRE(flags_of_each_record(grouped) == flags_of_each_record(Checker{rules, {.all_verdicts = true}}.apply(batch)));
    CHECK(grouped.verdicts.size() < 450);
  }
}
