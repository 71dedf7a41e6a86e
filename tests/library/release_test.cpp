// A program as one could be written against release f264f75. It must compile and pass unchanged with every later one.
#include "support/rules.hpp"

using namespace infuse;

namespace {

struct Reading {
  Time at;
  double celsius;
};

const char* const text = R"(
  record Reading { at: time, celsius: real } record Limit { most: real }
  context Now of Reading keep 10s context Limits of Limit managed
  extern predicate known(r: Reading)
  constraint cool "Too hot": forall r in Now, l in Limits: r.celsius <= l.most
  constraint sure: forall r in Now: known(r))";

Checker make_checker() {
  Predicates predicates;
  predicates.define("known", [](RecordView r) {
    return r.get<double>("celsius") < 99 ? true : throw std::runtime_error("off the scale");
  });
  return Checker{Rules::parse(text),
                 Options{Engine::automatic, Schedule::immediate, 1, Steps::record, 0s, std::nullopt, 100, predicates}};
}

}  // namespace

TEST_CASE("results come apart in structured bindings") {
  Checker checker = make_checker();
  checker.add("Limits", "max", {{"most", 90}});
  const Source<Reading> source =
      checker.source<Reading>("Reading", field("at", &Reading::at), field("celsius", &Reading::celsius));
  const auto [events, refusals, errors] = source.push(std::vector<Reading>{{at(20s), 100}, {at(0s), 1}});

  const auto& [kind, step, time, violation] = events.at(0);
  CHECK(std::tuple{kind, step, time} == std::tuple{Event::Kind::raised, 2, at(20s)});
  const auto& [variable, context, record] = violation.bindings().at(1);
  CHECK(std::tuple{variable, context, record.id()} == std::tuple{"l", "Limits", "max"});
  const auto& [reason, index, id, tag, bad_field, why] = refusals.at(0);
  CHECK(std::tuple{reason, index, id, tag, bad_field, why.empty()} ==
        std::tuple{Refusal::Reason::too_late, 1, "2", 0, "", false});
  const auto& [constraint, predicate, records, message] = errors.at(0);
  CHECK(std::tuple{constraint, predicate, records.size(), message} == std::tuple{"sure", "known", 1, "off the scale"});

  auto [all, steps, late, missed, refused, live, constraints] = checker.stats();
  CHECK(std::tuple{all, steps, late, missed, refused, live} == std::tuple{3, 2, 1, 1, 1, 2});
  const auto& [name, raised, cleared, own_steps, tasks] = constraints.at(0);
  CHECK(std::tuple{name, raised, cleared, own_steps, tasks} == std::tuple{"cool", 1, 0, 2, 2});
}

TEST_CASE("results are aggregates, and calls have one address each") {
  const Outcome none{{}, {}, {}};
  const Stats stats{1, 2, 3, 4, 5, 6, {}};
  CHECK((none.events.empty() && stats.live_elements == 6));

  Checker checker = make_checker();
  const std::tuple calls{&Checker::push,  &Checker::add,      &Checker::remove,
                         &Checker::apply, &Checker::catch_up, &Checker::drain};
  Batch batch{checker.rules()};
  batch.add("Limits", {7, 42}, {{"most", 0}}).push("Reading", {{"at", at(0s)}, {"celsius", 1}}).advance(at(1s));
  CHECK(brief((checker.*std::get<3>(calls))(batch)) == Lines{"+cool 1 7"});
  CHECK(brief((checker.*std::get<5>(calls))()) == Lines{"-cool 1 7"});
}

TEST_CASE("rules come apart in structured bindings, and are loaded by calls with one address each") {
  Rules (*const parse)(std::string_view, std::string) = &Rules::parse;
  const auto load = &Rules::load;
  CHECK_THROWS_AS(load("no/such.rules"), LoadError);
  const Rules rules = parse(text, "rules");
  const auto& [name, fields, fed] = rules.records().front();
  const auto& [field_name, type, optional] = fields.at(1);
  CHECK(std::tuple{name, fed, field_name, type, optional} == std::tuple{"Reading", true, "celsius", Type::real, false});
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

TEST_CASE("options come apart in a structured binding") {
  Options options{.threads = 3};
  auto& [engine, schedule, threads, steps, reorder, max_jump, max_elements, predicates] = options;
  max_elements = threads;
  CHECK(options.max_elements == 3U);
}
