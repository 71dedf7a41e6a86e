// Retiring a device.
#include "support/chance.hpp"
#include "support/language.hpp"

namespace {

/// Each rule keeps to one room, so a checker for each room is a model of one for all.
const std::string rules_by_room = R"(
  record Reading per room { at: time, room: text, celsius: real, earlier: real = previous(celsius per room) }
  check Reading.celsius { steady: abs(step(value)) < 6 }
  context Newest of Reading keep last 1 per room
  context Recent of Reading keep 20s
  constraint heard: forall r in Newest: now - r.at < 15s
  constraint cool: forall r in Newest: r.celsius < 7
  constraint near: forall a in Recent, b in Recent where a.room == b.room: a.celsius - b.celsius < 8
  constraint rising: forall r in Reading: r.celsius > r.earlier - 7
  alarm silent on heard per r.room
  alarm hot on cool per r.room for 3s clear after 5s
  alarm apart on near per a.room
  alarm fallen on rising per r.room clear after 30s
)";

void add_alarms(const infuse::Outcome& outcome, Lines& lines) {
  for (const infuse::AlarmEvent& event : outcome.alarms) {
    lines.push_back(event.alarm.name_with_key() + (event.opened() ? " opened" : " closed"));
    if (event.cause != infuse::AlarmEvent::Cause::retired) lines.back() += to_string(infuse::Value{event.time});
  }
}

}  // namespace

TEST_CASE("a retired device starts afresh, and the others go on as they would have") {
  const infuse::Rules rules = infuse::Rules::parse(rules_by_room);
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Chance chance{seed};
    infuse::Checker whole{rules};
    std::map<std::string, infuse::Checker> model;
    infuse::Time now = at(0s);
    for (int turn = 0; turn < 120; ++turn) {
      Lines found;
      Lines expected;
      now += std::chrono::seconds{1 + chance.below(4)};
      add_alarms(whole.advance(now), found);
      for (auto& [room, checker] : model) add_alarms(checker.advance(now), expected);

      const std::string room = chance.text({"attic", "hall", "cellar"});
      infuse::Checker& own = model.try_emplace(room, rules).first->second;
      if (chance.one_in(10)) {
        add_alarms(whole.retire("room", room), found);
        for (const infuse::Alarm& alarm : own.alarms()) expected.push_back(alarm.name_with_key() + " closed");
        model.erase(room);
      } else {
        const infuse::Fields reading{{"at", now}, {"room", room}, {"celsius", chance.below(10)}};
        add_alarms(whole.push("Reading", reading), found);
        add_alarms(own.push("Reading", reading), expected);
      }
      if (chance.one_in(20)) {
        std::stringstream snapshot;
        whole.save(snapshot);
        whole = infuse::Checker::restore(snapshot).checker;
      }
      std::ranges::sort(found);
      std::ranges::sort(expected);
      REQUIRE(found == expected);
    }
  }
}

TEST_CASE("a retired device is not brought back by a record that waits for its turn") {
  infuse::Options options;
  options.reorder = 10s;
  infuse::Checker checker{infuse::Rules::parse(rules_by_room), options};
  checker.push("Reading", {{"at", at(0s)}, {"room", "hall"}, {"celsius", 1}}, "first");
  checker.push("Reading", {{"at", at(1s)}, {"room", "attic"}, {"celsius", 1}}, "second");
  CHECK(checker.retire("room", "hall").refusals.at(0).id == "first");
  checker.advance(at(60s));
  REQUIRE(checker.alarms().size() == 1);
  CHECK(checker.alarms().front().name_with_key() == R"(silent ["attic"])");
}

TEST_CASE("a retired device leaves the managed contexts, and its waiting records are refused") {
  infuse::Checker checker = checker_for(R"(
    record Reading per room { at: time, room: text, celsius: real } record Room { room: text }
    check Reading.celsius { spike: abs(value - median(value around 1min)) < 5 }
    context Rooms of Room managed context Recent of Reading keep 1h
    constraint heard: forall d in Rooms: exists r in Recent: r.room == d.room)");
  checker.add("Rooms", 1, {{"room", "attic"}});
  checker.push("Reading", {{"at", at(0s)}, {"room", "hall"}, {"celsius", 20}}, "first");
  CHECK(brief(checker.retire("room", "attic")) == Lines{"-heard 1"});

  const infuse::Refusal refusal = checker.retire("room", "hall").refusals.at(0);
  CHECK(std::tuple{refusal.reason, refusal.id} == std::tuple{infuse::Refusal::Reason::retired, "first"});
  CHECK(checker.stats().live_elements == 0);
  CHECK_THROWS_WITH(checker.retire("rom", "hall"), says("did you mean 'room'"));
  CHECK_THROWS_WITH(checker.retire("room", 3), says("cannot be 3"));

  std::stringstream snapshot;
  checker.save(snapshot);
  CHECK(printed(infuse::Checker::restore(snapshot).checker.drain()).empty());
}
