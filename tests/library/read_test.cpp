#include <clocale>
#include <sstream>

#include <infuse/infuse.hpp>
#include <infuse/read.hpp>

#include "support/catch.hpp"

namespace {

const infuse::Rules& limit_rules() {
  static const auto rules = infuse::Rules::parse(
      "record R { at: time, v: real, w: int? } context Now of R keep last 1 constraint limit: forall r in Now: r.v < "
      "30");
  return rules;
}

/// Each violation's id and line, each refusal, each note, and then any error.
std::vector<std::string> read_and_check(const std::string& text, const infuse::ReadOptions& options) {
  std::istringstream in{text};
  infuse::FileReader reader{limit_rules(), in, "f", options};
  infuse::Checker checker{limit_rules()};
  std::vector<std::string> seen;
  try {
    while (const auto part = reader.next()) {
      for (const infuse::Event& event : checker.apply(part->batch).events) {
        const infuse::Record record = event.violation.bindings()[0].record;
        if (event.raised()) seen.push_back(record.id() + "@" + std::to_string(record.tag()));
      }
      for (const infuse::Refusal& refusal : part->refusals)
        seen.push_back(refusal.id + refusal.field + refusal.message);
      seen.insert(seen.end(), part->notes.begin(), part->notes.end());
    }
  } catch (const infuse::ReadError& error) {
    seen.emplace_back(error.what());
    CHECK_THROWS_AS(reader.next(), infuse::ReadError);
  }
  seen.push_back("missed " + std::to_string(checker.stats().missed_contexts));
  return seen;
}

}  // namespace

TEST_CASE("a program reads what the command reads") {
  using Seen = std::vector<std::string>;
  const std::string text = "when;v\n9;31,5\n8;warm\n7;40\n";
  const std::string refusal = "2vf:3: field 'v': 'warm' is not a finite number",
                    note = "f:1: note: no column for the optional field 'w', so it is always missing";
  CHECK(read_and_check(text, {.map = {{"at", "when"}}}) == Seen{"1@2", refusal, note, "missed 1"});
  const std::string sorted =
      "f:4: note: this is the first record that is out of order, so the input was sorted by time";
  CHECK(read_and_check(text, {.map = {{"at", "when"}}, .sort = true}) ==
        Seen{refusal, note, sorted, "3@4", "1@2", "missed 0"});
  CHECK(read_and_check(R"([{"at": 1, "v": 31, "w": 0},)", {}) ==
        Seen{"1@1", "f:1: the file ends inside its array, so it may have been cut short", "missed 0"});
}

TEST_CASE("a long file comes in parts, with nothing lost between them") {
  std::string text = "at,v,w\n";
  for (int row = 1; row <= 20'000; ++row) text += std::to_string(row) + (row % 10'000 == 0 ? ",31,\n" : ",1,\n");
  for (const bool sort : {false, true})
    CHECK(read_and_check(text, {.sort = sort}) == std::vector<std::string>{"10000@10001", "20000@20001", "missed 0"});
}

TEST_CASE("a reader refuses options that do not fit, and a file that is not there") {
  std::istringstream in;
  CHECK_THROWS_AS(infuse::FileReader(limit_rules(), in, "f", {.map = {{"when", "at"}}}), infuse::UsageError);
  CHECK_THROWS_AS(infuse::FileReader(limit_rules(), in, "f", {.time_zone = "Mars/Olympus"}), infuse::UsageError);
  CHECK_THROWS_AS(infuse::FileReader(limit_rules(), "no such file"), infuse::ReadError);
  CHECK_THROWS_AS(infuse::FileReader(limit_rules(), INFUSE_SOURCE_DIR).next(), infuse::ReadError);
}

TEST_CASE("a pushed value is missing if the rules say so, and a bad optional one is refused by itself") {
  const auto rules = infuse::Rules::parse(R"(
      record R { at: time, wet: bool, battery: int? missing [255, "MM"], level: real missing 99.9 }
      constraint dry: forall r in R: not r.wet or not missing(r.battery))");
  infuse::Checker checker{rules};
  const auto push = [&](infuse::Value battery, double level) {
    return checker.push("R", {{"at", infuse::Time{}}, {"wet", true}, {"battery", battery}, {"level", level}});
  };
  CHECK(push(80, 1).events.empty());
  for (const infuse::Value nothing : {infuse::Value{255}, infuse::Value{255.0}, infuse::Value{"MM"}}) {
    const infuse::Outcome outcome = push(nothing, 1);
    CHECK(outcome.events.size() == 2);
    CHECK(outcome.refusals.empty());
  }
  const infuse::Outcome outcome = push(87.5, 1);
  REQUIRE(outcome.refusals.size() == 1);
  CHECK(outcome.refusals[0].reason == infuse::Refusal::Reason::bad_value);
  CHECK(outcome.refusals[0].id == outcome.events.at(0).violation.bindings()[0].record.id());
  CHECK(push(80, 99.9F).refusals.at(0).reason == infuse::Refusal::Reason::bad_field);
  CHECK_THROWS_AS(infuse::Batch{rules}.refuse_value("battery", "unreadable"), infuse::UsageError);
}

TEST_CASE("a reader lists a refused value, and keeps its record") {
  CHECK(read_and_check("at,v,w\n1,31,x\n", {}) ==
        std::vector<std::string>{"1@2",
                                 "1wf:2: field 'w': 'x' is not a 64-bit int; if it means no value, say so with "
                                 "--missing or in the rule file",
                                 "missed 0"});
}

TEST_CASE("the host's locale changes no time that is read or written") {
  const std::string earlier = std::setlocale(LC_ALL, nullptr);
  if (!std::setlocale(LC_ALL, "de_DE.UTF-8")) WARN("there is no German locale, so this shows little");
  const auto rules = infuse::Rules::parse(R"(record R { at: time } constraint c: forall r in R: false
                                             alarm a "{r.at:%a %d %b %I %p}" on c per r.at)");
  std::istringstream in{"at\n2026-10-03 4:00 PM\n3 Oct 2026 17:00\n"};
  infuse::FileReader reader{rules, in, "f"};
  infuse::Checker checker{rules};
  std::vector<std::string> messages;
  while (const auto part = reader.next()) {
    for (const infuse::AlarmEvent& event : checker.apply(part->batch).alarms) {
      if (event.opened()) messages.push_back(event.alarm.message());
    }
  }
  std::setlocale(LC_ALL, earlier.c_str());
  CHECK(messages == std::vector<std::string>{"Sat 03 Oct 04 PM", "Sat 03 Oct 05 PM"});
}
