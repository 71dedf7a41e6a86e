// `now` by example: calendars, draining, and what is due. The property tests have its comparisons in bulk.
#include "support/language.hpp"

using infuse::Checker;
using infuse::Value;

namespace {

using namespace std::chrono;

const std::string devices = R"(
  record Device { name: text, timeout: duration }
  record Beat { at: time, device: text }
  context Devices of Device managed
  context Seen of Beat keep last 1 per device
  constraint alive: forall d in Devices, s in Seen where s.device == d.name: now - s.at < d.timeout
)";

const std::string gates = R"(
  record Gate { at: time, open: bool }
  context Gates of Gate keep last 1
  constraint shut: forall g in Gates where hour(now, "Europe/Berlin") >= 22: not g.open
)";

infuse::Outcome beat(Checker& checker, infuse::Duration time, const char* device) {
  return checker.push("Beat", {{"at", at(time)}, {"device", device}});
}

/// Each event as its sign and its time.
Lines times_of(const infuse::Outcome& outcome) {
  Lines lines;
  for (const infuse::Event& event : outcome.events)
    lines.push_back((event.raised() ? "+" : "-") + printed(Value{event.time}));
  return lines;
}

}  // namespace

TEST_CASE("each device has its own timeout, which falls due with no record") {
  Checker checker = checker_for(devices);
  checker.add("Devices", "a", {{"name", "pump"}, {"timeout", 10s}});
  checker.add("Devices", "b", {{"name", "meter"}, {"timeout", 1h}});
  beat(checker, 0s, "pump");
  beat(checker, 1s, "meter");
  CHECK(checker.next_due() == at(10s));
  CHECK(checker.advance(at(10s - 1us)).events.empty());

  const infuse::Outcome outcome = checker.advance(at(1min));
  CHECK(times_of(outcome) == Lines{"+1970-01-01T00:00:10.000Z"});
  CHECK_THAT(outcome.events.at(0).violation.reason(), says("now - s.at is 10s"));
  CHECK(checker.next_due() == at(1h + 1s));
  CHECK(brief(beat(checker, 2min, "pump")) == Lines{"-alive a 1"});
  CHECK(times_of(checker.drain()) == Lines{"+1970-01-01T00:02:10.000Z", "+1970-01-01T01:00:01.000Z"});
  CHECK(checker.next_due() == std::nullopt);
}

TEST_CASE("idle time makes no steps") {
  Checker checker = checker_for(devices, {.max_jump = infuse::Duration::max()});
  checker.add("Devices", "a", {{"name", "pump"}, {"timeout", 10s}});
  beat(checker, 0s, "pump");
  checker.advance(at(years{1'000}));
  CHECK(checker.stats().steps == 3);
}

TEST_CASE("a schedule follows its zone through a change of the clocks") {
  Checker checker = checker_for(gates);
  checker.push("Gate", {{"at", infuse::Time{sys_days{2026y / 3 / 28} + 12h}}, {"open", true}});
  CHECK(times_of(checker.advance(sys_days{2026y / 3 / 30} + 12h)) ==
        Lines{"+2026-03-28T21:00:00.000Z", "-2026-03-28T23:00:00.000Z", "+2026-03-29T20:00:00.000Z",
              "-2026-03-29T22:00:00.000Z"});
  CHECK(checker.next_due() == sys_days{2026y / 3 / 30} + 20h);
}

TEST_CASE("draining does not follow a calendar") {
  Checker checker = checker_for(gates + GENERATE("", "alarm late on shut for 1h clear after 30h"));
  checker.push("Gate", {{"at", at(21h + 30min)}, {"open", true}});
  checker.drain();
  CHECK(checker.clock() < at(days{3}));
}

TEST_CASE("until the clock is set, a test of it is unknown") {
  Checker checker = checker_for(R"(
    record Probe { calibrated: time }
    context Probes of Probe managed
    constraint fresh: forall p in Probes: now - p.calibrated < 30d)");
  CHECK(checker.add("Probes", "p", {{"calibrated", at(0s)}}).events.empty());
  CHECK(times_of(checker.advance(at(days{40}))) == Lines{"+1970-02-10T00:00:00.000Z"});
}

TEST_CASE("a duration is given as one, or as seconds") {
  Checker checker = checker_for(devices);
  CHECK(checker.add("Devices", "a", {{"name", "pump"}, {"timeout", 1.5}}).refusals.empty());
  beat(checker, 0s, "pump");
  CHECK(checker.next_due() == at(1500ms));
  CHECK_THAT(checker.add("Devices", "b", {{"name", "meter"}, {"timeout", true}}).refusals.at(0).message,
             says("timeout"));
}

TEST_CASE("any other use of 'now' is an error that says what is allowed") {
  for (const char* rules :
       {"record Q { at: time, age: duration = now - at }", "context D of R where hour(now) > 3 keep 1s",
        "constraint c: forall v in C: now + (now - v.at) > v.at",
        "constraint c: forall v in C: sqrt(seconds(now - v.at)) > 3",
        "constraint c: forall v in C: step(now - v.at) > 3s", "constraint c: avg(v in C: seconds(now - v.at)) > 3",
        R"(constraint c: true alarm a "{now}" on c)"}) {
    CAPTURE(rules);
    CHECK_THAT(faults(prelude + rules), says("'now'") && says("^"));
  }
  CHECK_THAT(faults(prelude + "constraint c: forall v in C: now - v.at > now - v.at"),
             says("as in 'now - r.at < 5min'"));
}
