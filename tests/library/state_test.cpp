// Snapshots, reloads and the application's clock. The property tests have them in bulk.
#include <filesystem>
#include <fstream>
#include <random>

#include <fmt/format.h>

#include "support/language.hpp"

using infuse::Checker;
using infuse::Rules;

namespace {

const std::string reading = "record Reading { at: time, room: text, celsius: real }\n";
const std::string rooms = R"(
  const limit = 30
  context Now of Reading keep last 1 per room
  context Recent of Reading keep 1min
  constraint cool: forall r in Now: r.celsius < limit
)";

infuse::Outcome read(Checker& checker, infuse::Duration time, const char* room, double celsius) {
  return checker.push("Reading", {{"at", at(time)}, {"room", room}, {"celsius", celsius}});
}

std::string saved(const Checker& checker, std::string_view bookmark = {}) {
  std::ostringstream out;
  checker.save(out, bookmark);
  return out.str();
}

infuse::Restored restored(const std::string& bytes, const infuse::Options& options = {}) {
  std::istringstream in{bytes};
  return Checker::restore(in, options);
}

std::string contents_of(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream{path, std::ios::binary}.rdbuf();
  return bytes.str();
}

/// It has something in every part of the format.
Checker with_everything() {
  const Rules rules = Rules::parse(R"(
    const limit = 99
    record Reading {
      at: time, room: text, celsius: real?, count: int, door: bool
      gap: duration = at - previous(at per room within 1h)
    }
    record Room { name: text }
    context Known of Room managed
    context Now of Reading keep last 1 per room
    context Recent of Reading keep 20s
    context Good of Reading passed keep last 2 per room keep 1min
    constraint cool: forall r in Now: r.celsius - min(g in Good: g.celsius) < limit
    constraint known: forall r in Now: exists k in Known: k.name == r.room
    constraint steady: forall a in Recent, b in Recent where a.room == b.room and a.at < b.at: abs(a.celsius - b.celsius) < 5
    resolve steady drop worst
    hold Reading 3s
    alarm hot "{r.room} is at {r.celsius}" on cool per r.room for 4s clear after 10s)",
                                   "rooms.rules");
  Checker checker{rules.with_constants({{"limit", 10}}).with_alarms_by("room", 30s),
                  {.reorder = 2s, .max_jump = 1h, .max_elements = 100}};
  checker.add("Known", {"a", 7}, {{"name", "attic"}});
  const std::vector<std::tuple<int, const char*, std::optional<double>>> readings{
      {0, "attic", 20},  {1, "hall", 35},   {2, "attic", 21},  {9, "hall", 36},   {10, "attic", std::nullopt},
      {11, "attic", 80}, {12, "attic", 22}, {12, "dräng", 50}, {14, "attic", 23}, {15, "hall", 20}};
  for (std::uint64_t tag = 100; const auto& [time, room, celsius] : readings) {
    checker.push(
        "Reading",
        {{"at", at(time * 1s)}, {"room", room}, {"celsius", celsius}, {"count", -time}, {"door", time % 2 == 0}},
        {std::nullopt, ++tag});
  }
  checker.push("Reading", {{"at", at(0s)}});
  checker.add("Known", "h", {{"name", "hall"}});
  return checker;
}

/// It has something in every part of the format that holds series.
Checker with_series() {
  Checker checker = checker_for(R"(
    record Reading per room keep 1h { at: time, room: text, celsius: real?, count: int, door: bool }
    context Now of Reading keep last 1 per room
    context Good of Reading passed keep 1min
    check Reading.celsius {
      step suspect: abs(rate(value)) < 5 and run(value) < 3
      mean: time_avg(value over 20s) < 40 or held(door) > 1min
      spike: abs(value - median(value around 3s)) < 20 and next(room within 1s) != "hall"
    }
    constraint counts: forall r in Reading: increase(r.count over 1min) < 14
    constraint alive: forall r in Now: now - r.at < 30s
    constraint few: count(g in Good: g.celsius) < 6
    resolve counts drop r)",
                                {.all_verdicts = true});
  const std::vector<std::tuple<int, const char*, std::optional<double>>> readings{
      {0, "attic", 20},  {1, "hall", 35},   {2, "attic", 21},  {9, "hall", 36}, {10, "attic", std::nullopt},
      {11, "attic", 80}, {12, "attic", 22}, {14, "attic", 23}, {15, "hall", 20}};
  for (const auto& [time, room, celsius] : readings)
    checker.push("Reading",
                 {{"at", at(time * 1s)}, {"room", room}, {"celsius", celsius}, {"count", time}, {"door", true}});
  return checker;
}

std::string rest_of(Checker checker) {
  std::ostringstream text;
  for (const infuse::Alarm& alarm : checker.alarms()) text << alarm << '\n';
  text << checker.push("Reading", {{"at", at(16s)}, {"room", "attic"}, {"count", 0}, {"door", true}}) << checker.drain()
       << checker.stats();
  return text.str();
}

}  // namespace

TEST_CASE("a snapshot of each version opens, whole") {
  const std::filesystem::path path =
      fmt::format("{}/tests/snapshots/version-{}.snapshot", INFUSE_SOURCE_DIR, GENERATE(1, 2, 3));
  auto [checker, bookmark] = restored(contents_of(path));
  CHECK(bookmark == "offset 12");
  const std::string rest = rest_of(std::move(checker));
  CHECK(rest == rest_of(with_everything()));
  CHECK_THAT(rest, says("hall is at 35") && says("dropped by steady: Reading 6") && says(R"(opened hot ["dräng"])") &&
                       says("gap: 2s"));
}

TEST_CASE("a snapshot of series opens, with their windows and the records that wait for later ones") {
  const std::string rest = rest_of(
      restored(contents_of(INFUSE_SOURCE_DIR "/tests/snapshots/version-3-series.snapshot"), {.all_verdicts = true})
          .checker);
  CHECK(rest == rest_of(with_series()));
  CHECK_THAT(rest, says("dropped by counts: Reading 8") && says("raised alive") && says("celsius_spike [\"attic\"]"));
}

// Run it by its tag when the format gets a new version, and keep the file as that version's sample.
TEST_CASE("write a sample snapshot", "[.sample]") {
  std::ofstream file{"sample.snapshot", std::ios::binary};
  CHECK_NOTHROW(with_everything().save(file, "offset 12"));
  std::ofstream series{"sample-series.snapshot", std::ios::binary};
  CHECK_NOTHROW(with_series().save(series));
}

// scripts/check-toolchains runs it by its tag, on the samples that another kind of processor has written.
TEST_CASE("the sample snapshots in this folder open, whole", "[.open-sample]") {
  CHECK(rest_of(restored(contents_of("sample.snapshot")).checker) == rest_of(with_everything()));
  CHECK(rest_of(restored(contents_of("sample-series.snapshot"), {.all_verdicts = true}).checker) ==
        rest_of(with_series()));
}

TEST_CASE("every truncation and a thousand flipped bits are refused by name") {
  const std::string whole = saved(with_everything());
  for (std::size_t size = 0; size < whole.size(); ++size)
    CHECK_THROWS_WITH(restored(whole.substr(0, size)), says("cut short"));
  std::mt19937 random{1};
  for (std::size_t round = 0; round < 1'256; ++round) {
    const std::size_t bit =
        round < 256 ? round : random() % (8 * whole.size());  // all those of the frame, to begin with
    std::string flipped = whole;
    flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ 1 << bit % 8);
    CHECK_THROWS_MATCHES(restored(flipped), infuse::SnapshotError,
                         Catch::Matchers::Predicate<infuse::SnapshotError>([bit](const auto& error) {
                           return std::string_view{error.what()}.find(bit < 128 ? "not an infuse snapshot"
                                                                                : "damaged") != std::string_view::npos;
                         }));
  }
  CHECK_THROWS_WITH(restored(std::string{whole}.replace(16, 1, "\4")), says("later version, 4"));
  CHECK_THROWS_WITH(restored("at,room\n"), says("not an infuse snapshot"));
}

TEST_CASE("a snapshot is the same from every engine, and leaves the rest of its stream alone") {
  Checker joined = checker_for(reading + rooms),
          tree = checker_for(reading + rooms, {.engine = infuse::Engine::pcc, .threads = 2});
  for (Checker* checker : {&joined, &tree}) read(*checker, 0s, "attic", 31), read(*checker, 1s, "hall", 20);
  CHECK(saved(joined) == saved(tree));
  std::stringstream stream{saved(joined, std::string{"\0\1", 2}) + "more"};
  CHECK(Checker::restore(stream).bookmark.size() == 2);
  CHECK(stream.get() == 'm');

  std::ofstream closed;
  CHECK_THROWS_AS(joined.save(closed), infuse::SnapshotError);
  CHECK(!joined.holds("cool"));
}

TEST_CASE("the saved options hold unless others are given") {
  Checker checker = checker_for(reading + rooms, {.max_jump = 1min});
  read(checker, 0s, "attic", 20);
  Checker same = restored(saved(checker)).checker, looser = restored(saved(checker), {.max_jump = 1h}).checker;
  read(same, 2min, "attic", 20);
  read(looser, 2min, "attic", 20);
  CHECK(same.clock() == at(0s));
  CHECK(looser.clock() == at(2min));
}

TEST_CASE("a state file is one process's, and stays whole") {
  namespace fs = std::filesystem;
  const fs::path folder = fs::temp_directory_path() / ("infuse-" + std::to_string(std::random_device{}())),
                 path = folder / "state";
  CHECK_THROWS_WITH(infuse::StateFile{path}, says("No such file"));
  fs::create_directory(folder);
  const infuse::StateFile file{path};
  CHECK_THROWS_WITH(infuse::StateFile{path}, says("in use"));
  CHECK(!file.restore());
  file.save(with_everything(), "first");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);

  fs::create_symlink("/dev/full", folder / "state.new");
  CHECK_THROWS_WITH(file.save(with_everything(), "second"), says("No space left"));
  CHECK(file.restore()->bookmark == "first");
  file.save(with_everything(), "third");
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));

  std::ofstream{path, std::ios::app} << "x";
  CHECK_THROWS_WITH(file.restore(), says("state: the snapshot is damaged"));
  fs::remove_all(folder);
}

TEST_CASE("a state file stays where it was made, when the process changes its folder") {
  namespace fs = std::filesystem;
  const fs::path before = fs::current_path();
  const fs::path folder = fs::temp_directory_path() / ("infuse-" + std::to_string(std::random_device{}()));
  fs::create_directories(folder / "other");
  fs::current_path(folder);
  const infuse::StateFile file{"state"};
  fs::current_path("other");
  file.save(with_everything());
  fs::current_path(before);
  CHECK(fs::exists(folder / "state"));
  CHECK(fs::is_empty(folder / "other"));
  fs::remove_all(folder);
}

TEST_CASE("a suspect stays one through a snapshot") {
  Checker checker = checker_for(reading + rooms);
  for (const auto time : {0s, 1s, 2s}) read(checker, time, "attic", 20);
  read(checker, std::chrono::years{9}, "attic", 31);
  Checker stray = restored(saved(checker)).checker;
  CHECK(stray.clock() == at(2s));
  CHECK(read(stray, 3s, "attic", 20).refusals.size() == 1);
  Checker gap = restored(saved(checker)).checker;
  read(gap, std::chrono::years{9} + 1s, "hall", 20);
  CHECK(brief(read(gap, std::chrono::years{9} + 2s, "hall", 20)) == Lines{"+cool 4"});
}

TEST_CASE("a reload raises what is new and clears what is gone, in one step") {
  Checker checker = checker_for(reading + rooms + "constraint old: forall r in Recent: r.celsius > 26");
  const infuse::Violation attic = read(checker, 0s, "attic", 31).events.at(0).violation;
  read(checker, 1s, "hall", 25);
  const Rules stricter = Rules::parse(
      "record Reading { wet: bool?, room: text, at: time, celsius: real, twice: real = 2 * celsius }" + rooms);
  const infuse::Outcome outcome = checker.reload(stricter.with_constants({{"limit", 22}}));
  CHECK(brief(outcome) == Lines{"-old 2", "+cool 2"});
  CHECK(std::tuple{outcome.events[0].step, outcome.events[1].step, checker.stats().steps} == std::tuple{3, 3, 3});
  CHECK((outcome.events[1].violation["r"]["twice"].missing() && outcome.partial_contexts.empty()));
  CHECK(read(checker, 2s, "attic", 20).events.at(0).violation == attic);
  CHECK(printed(checker.stats().constraints.at(0)).starts_with("cool: 2 raised, 1 cleared"));
}

TEST_CASE("a new or changed context starts from the live records, and is named") {
  Checker checker = checker_for(reading + rooms);
  for (const auto time : {0s, 50s, 70s}) read(checker, time, "attic", 20);
  const infuse::Outcome outcome = checker.reload(Rules::parse(reading + R"(
    context Now of Reading keep last 1 per room
    context Recent of Reading keep 1h
    context Zones of Reading managed
    constraint none: forall r in Recent: false)"));
  CHECK(brief(outcome) == Lines{"+none 2", "+none 3"});
  CHECK(outcome.partial_contexts == Lines{"Recent"});
  checker.reload(Rules::parse("record Other { n: int }"));
  CHECK(checker.stats().live_elements == 0);
}

TEST_CASE("a reload that fails changes nothing") {
  Checker checker = checker_for(reading + rooms + "hold Reading 5s", {.max_violations = 1});
  read(checker, 0s, "attic", 31);
  read(checker, 1s, "hall", 25);
  const std::string before = saved(checker);
  for (const auto& [rules, words] : std::vector<std::pair<std::string, std::string>>{
           {"record Reading { at: time, room: text, celsius: real, wet: bool }" + rooms,
            "Reading.wet would be required"},
           {"record Reading { at: time, room: text, celsius: int }" + rooms,
            "Reading.celsius would change from a real to an int"},
           {"record Other { at: time }", "wait to be checked or for a verdict"},
           {reading + rooms + "constraint more: forall r in Now: false", "would pass the limit"},
           {reading + rooms + "extern predicate p(r: Reading)", "not defined"}}) {
    CHECK_THROWS_WITH(checker.reload(Rules::parse(rules)), says(words));
    CHECK(saved(checker) == before);
  }
}

TEST_CASE("an alarm goes on through a reload if its constraint and its key do") {
  Checker checker = checker_for(reading + rooms + "alarm hot on cool per r.room for 1min alarm any on cool");
  read(checker, 0s, "attic", 31);
  read(checker, 50s, "hall", 32);
  read(checker, 70s, "hall", 33);
  Lines seen;
  checker.deliver_to({.on_alarm = [&](const infuse::AlarmEvent& event) {
    seen.push_back(fmt::format("{}{} {}", event.opened() ? '+' : '-', event.alarm.name_with_key(),
                               infuse::to_string(*event.time - at(0s))));
  }});
  checker.reload(Rules::parse(
      reading + rooms + "alarm hot on cool per r.room for 40s severity critical alarm any on cool per r.celsius"));
  CHECK(checker.alarms().at(0).info().severity == "critical");
  checker.advance(at(2min));
  CHECK(seen == Lines{"-any 70s", "+any [31] 70s", "+any [33] 70s", R"(+hot ["hall"] 90s)"});
}

TEST_CASE("verdicts stand through a reload, and a new resolve acts at once") {
  const std::string judged =
      reading + rooms + "context Good of Reading passed keep 1h constraint good: forall g in Good: false ";
  Checker checker = checker_for(judged + "hold Reading 5s", {.all_verdicts = true});
  const infuse::Record first = read(checker, 0s, "attic", 31).events.at(0).violation["r"];
  read(checker, 6s, "hall", 32);
  read(checker, 7s, "shed", 20);
  const infuse::Outcome outcome = checker.reload(Rules::parse(judged + "resolve cool drop r"));
  CHECK(brief(outcome) == Lines{"-cool 1", "-good 1", "-cool 2"});
  CHECK(printed(checker.drop(first)).empty());
  CHECK(checker.settle().verdicts.at(0).record.id() == "3");
}

TEST_CASE("sources and field handles go on through a reload while they fit") {
  struct Sample {
    infuse::Time at;
    double celsius;
  };
  const std::string rest = "context C of R keep 1s extern predicate hot(r: R) constraint c: forall r in C: not hot(r)";
  const Rules rules = Rules::parse("record R { at: time, celsius: real }" + rest);
  infuse::Options options;
  options.predicates.define(
      "hot", [celsius = rules.field<double>("R", "celsius")](infuse::RecordView r) { return r.get(celsius) > 30; });
  Checker checker{rules, options};
  const auto source =
      checker.source<Sample>("R", infuse::field("at", &Sample::at), infuse::field("celsius", &Sample::celsius));
  checker.reload(Rules::parse("record R { wet: bool?, celsius: real, at: time }" + rest));
  CHECK(brief(source.push({at(0s), 31})) == Lines{"+c 1"});
  CHECK(!restored(saved(checker), options).checker.holds("c"));
  checker.drain();
  checker.reload(Rules::parse("record R { wet: bool, celsius: real, at: time }" + rest));
  CHECK_THROWS_WITH(source.push({at(5s), 31}), says("'wet' is not bound"));
}

TEST_CASE("under the application's clock, no record moves it") {
  Checker checker = checker_for(reading + rooms, {.application_clock = true});
  CHECK(printed(read(checker, 24h, "wrong", 31)).empty());
  CHECK(printed(read(checker, 30s, "ahead", 31)).empty());
  CHECK(checker.advance(at(0s)).refusals.at(0).id == "1");
  CHECK_THAT(read(checker, 61s, "wrong", 31).refusals.at(0).message, says("more than 1min after the clock"));
  CHECK(brief(read(checker, 0s, "attic", 31)) == Lines{"+cool 4"});
  CHECK(std::pair{checker.clock(), checker.next_due()} == std::pair{std::optional{at(0s)}, std::optional{at(30s)}});
  CHECK(checker.advance(at(40s)).events.at(0).time == at(30s));

  read(checker, 90s, "last", 31);
  SECTION("not even at the end") {
    CHECK(brief(checker.catch_up()) == Lines{"+cool 5"});
    CHECK(checker.clock() == at(40s));
  }
  SECTION("but draining waits for it") { CHECK(checker.drain().events.at(0).time == at(90s)); }
}
