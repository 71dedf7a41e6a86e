// Live jobs, on clocks that the test moves. Nothing here sleeps.
#include <fmt/format.h>

#include <deque>
#include <filesystem>
#include <fstream>
#include <random>

#include "support/rules.hpp"

namespace {

using infuse::Checker;
using infuse::Duration;

constexpr Duration epoch = std::chrono::years{56};

const std::string heartbeat_rules = R"(
  record Beat { at: time, device: text, value: int }
  context Known of Beat keep last 1 per device
  context Fresh of Beat keep 10s
  constraint alive: forall d in Known: exists b in Fresh: b.device == d.device
  constraint smooth: forall a in Fresh, b in Fresh where a.device == b.device and a.at < b.at: b.value - a.value < 50
  alarm silent on alive per d.device
)";

const std::string timeout_rules = R"(
  record Beat { at: time, device: text, value: int }
  context Known of Beat keep last 1 per device keep 30d
  constraint alive: forall d in Known: now - d.at < if(d.device == "rare", 25s, 10s)
  alarm silent on alive per d.device
)";

const std::string roster_rules = R"(
  record Device { device: text }
  context Listed of Device managed
  constraint present: forall d in Listed: exists b in Fresh: b.device == d.device
  alarm absent on present per d.device
)";

/// All times are since the test began.
struct Beat {
  Duration arrives;
  Duration stamp;
  std::string device;
  int value = 0;
};

/// A queue that fills as time passes. Waiting for it moves the time.
class Feed final : public infuse::RecordStream {
 public:
  Duration now{0};
  Duration end{0};
  std::size_t most_in_a_part = 5;

  /// A device that sends once a second, with a clock that is `lead` ahead.
  void add(const std::string& device, Duration from, Duration until, Duration lead = 0s) {
    for (Duration time = from; time < until; time += 1s) add({time, time + lead, device});
  }

  void add(const Beat& beat) {
    beats_.insert(std::ranges::upper_bound(beats_, beat.arrives, {}, &Beat::arrives), beat);
  }

  Status read(infuse::StreamPart& part, Duration patience) override {
    if (now >= end) return Status::ended;
    now = std::clamp(beats_.empty() ? Duration::max() : beats_.front().arrives, now, now + patience);
    for (; !beats_.empty() && beats_.front().arrives <= now && part.batch.size() < most_in_a_part; beats_.pop_front()) {
      const Beat& beat = beats_.front();
      part.batch.push("Beat", {{"at", at(epoch + beat.stamp)}, {"device", beat.device}, {"value", beat.value}});
    }
    return part.batch.empty() ? Status::quiet : Status::more;
  }

 private:
  std::deque<Beat> beats_;
};

class Roster final : public infuse::RecordStream {
 public:
  explicit Roster(Lines devices) : devices_(std::move(devices)) {}

  Status read(infuse::StreamPart& part, Duration /*patience*/) override {
    if (devices_.empty()) return Status::ended;
    for (const std::string& device : std::exchange(devices_, {}))
      part.batch.add("Listed", device, {{"device", device}});
    return Status::more;
  }

 private:
  Lines devices_;
};

/// Each test runs once on the records' clock and once on the system's.
class LiveRun {
 public:
  Feed feed;
  Lines alarms;  ///< As in `+silent a 31`, with the second at which it was given.
  Lines violations;
  std::size_t refusals = 0;
  std::function<void(const infuse::AlarmEvent&)> on_alarm;

  explicit LiveRun(bool follows_system)
      : folder_(std::filesystem::temp_directory_path() / fmt::format("infuse-{}", std::random_device{}())),
        follows_system_(follows_system) {
    std::filesystem::create_directory(folder_);
    state_.emplace(state_path());
  }
  LiveRun(const LiveRun&) = delete;
  LiveRun& operator=(const LiveRun&) = delete;
  ~LiveRun() { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::filesystem::path state_path() const { return folder_ / "state"; }

  /// Starts a job, from the state if there is one.
  infuse::Job start(const std::string& rules = heartbeat_rules) {
    std::optional<infuse::Restored> restored = state_->restore({.threads = 1});
    Checker checker = restored ? std::move(restored->checker)
                               : checker_for(rules, {.threads = 1, .application_clock = follows_system_});
    return infuse::Job{std::move(checker),
                       {.results = sink()},
                       {.live = true,
                        .state = &*state_,
                        .system_time = [this] { return at(epoch + feed.now); },
                        .steady_time = [this] { return std::chrono::steady_clock::time_point{feed.now}; }}};
  }

  infuse::Summary run_until(Duration end, const std::function<void()>& between_parts = nullptr) {
    feed.end = end;
    return start().run(feed, between_parts);
  }

 private:
  infuse::Sink sink() {
    return {.on_event =
                [this](const infuse::Event& event) {
                  if (event.raised() && event.violation.constraint() == "smooth")
                    violations.emplace_back(event.violation["b"].get<std::string>("device"));
                },
            .on_refusal = [this](const infuse::Refusal&) { ++refusals; },
            .on_alarm =
                [this](const infuse::AlarmEvent& event) {
                  alarms.push_back(fmt::format("{}{} {} {}", event.opened() ? '+' : '-', event.alarm.info().name,
                                               event.alarm.key().front().get<std::string>(), feed.now / 1s));
                  if (on_alarm) on_alarm(event);
                }};
  }

  std::filesystem::path folder_;
  bool follows_system_;
  std::optional<infuse::StateFile> state_;
};

}  // namespace

TEST_CASE("a device that dies is reported one window later, even if all is quiet") {
  LiveRun run{GENERATE(false, true)};
  run.feed.add("a", 0s, 21s);
  run.feed.add("b", 0s, 6s);
  CHECK(run.run_until(60s).status() == infuse::Summary::Status::found);
  CHECK(run.alarms == Lines{"+silent b 15", "+silent a 30"});
}

TEST_CASE("a pause of the job's own makes no device silent and no record late") {
  LiveRun run{GENERATE(false, true)};
  for (const char* device : {"a", "b", "c"}) run.feed.add(device, 0s, 90s);
  run.feed.add({20500ms, 20500ms, "b", 99});
  const infuse::Summary summary = run.run_until(90s, [&] {
    if (run.feed.now >= 15s && run.feed.now < 16s) run.feed.now += 40s;
  });
  CHECK(run.alarms.empty());
  CHECK(!run.violations.empty());
  CHECK(summary.all_checked());
}

TEST_CASE("after a restart, a backlog is judged by its own times") {
  LiveRun run{GENERATE(false, true)};
  run.feed.add("a", 0s, 200s);
  run.feed.add("b", 0s, 200s);
  run.run_until(20s);
  run.feed.add({60500ms, 60500ms, "b", 99});
  run.feed.now = 150s;
  CHECK(run.run_until(200s).all_checked());
  CHECK(run.alarms.empty());
  CHECK(!run.violations.empty());
}

TEST_CASE("a backlog that is slow to start is waited for") {
  LiveRun run{GENERATE(false, true)};
  run.feed.add("a", 0s, 20s);
  run.run_until(20s);
  for (Duration stamp = 20s; stamp < 153s; stamp += 1s) run.feed.add({153s, stamp, "a"});
  run.feed.add("a", 153s, 200s);
  run.feed.now = 150s;
  CHECK(run.run_until(200s).all_checked());
  CHECK(run.alarms.empty());
}

TEST_CASE("with no backlog, a device gets its whole window again from the restart") {
  LiveRun run{GENERATE(false, true)};
  for (const char* device : {"prompt", "slow", "dead"}) run.feed.add(device, 0s, 20s);
  run.run_until(20s);
  run.feed.now = 150s;
  run.feed.add("prompt", 150s, 200s);
  run.feed.add("slow", 158s, 200s);
  run.run_until(200s);
  CHECK(run.alarms == Lines{"+silent dead 160"});
}

TEST_CASE("a timeout that is written with 'now' also starts again at a restart, and is each device's own") {
  LiveRun run{GENERATE(false, true)};
  for (const char* device : {"prompt", "slow", "dead", "rare"}) run.feed.add(device, 0s, 20s);
  run.feed.end = 20s;
  run.start(timeout_rules).run(run.feed);
  run.feed.now = 150s;
  run.feed.add("prompt", 150s, 200s);
  run.feed.add("slow", 158s, 200s);
  run.run_until(200s);
  CHECK(run.alarms == Lines{"+silent dead 160", "+silent rare 175"});
}

TEST_CASE("a listed device gets a whole window at the first start") {
  LiveRun run{GENERATE(false, true)};
  run.feed.add("prompt", 0s, 30s);
  run.feed.add("slow", 8s, 30s);
  run.feed.end = 30s;
  infuse::Job job = run.start(heartbeat_rules + roster_rules);
  Roster roster{{"prompt", "slow", "dead"}};
  job.load({"Listed"}, roster);
  job.run(run.feed);
  CHECK(run.alarms == Lines{"+absent dead 10"});
}

TEST_CASE("listed devices are reported even if no record ever comes") {
  LiveRun run{GENERATE(false, true)};
  run.feed.end = 30s;
  infuse::Job job = run.start(heartbeat_rules + roster_rules);
  Roster roster{{"dead"}};
  job.load({"Listed"}, roster);
  job.run(run.feed);
  CHECK(run.alarms == Lines{"+absent dead 10"});
}

TEST_CASE("one fast device makes no other look silent") {
  LiveRun run{GENERATE(false, true)};
  const Duration lead = GENERATE(Duration{2min}, Duration{1h}, Duration{std::chrono::years{1}});
  run.feed.add("a", 0s, 60s);
  run.feed.add("b", 0s, 60s);
  for (const Duration offset : {100ms, 200ms, 300ms, 400ms}) run.feed.add("fast", 5s + offset, 50s, lead);
  CHECK(run.run_until(60s).status() == infuse::Summary::Status::unchecked);
  CHECK(run.alarms.empty());
  CHECK(run.refusals == 180);
}

TEST_CASE("a whole feed that is in local time is believed") {
  LiveRun run{false};
  const Duration lead = GENERATE(Duration{2h}, Duration{-5h});
  run.feed.add("a", 0s, 60s, lead);
  run.feed.add("b", 0s, 21s, lead);
  CHECK(run.run_until(60s).all_checked());
  CHECK(run.alarms == Lines{"+silent b 30"});
}

TEST_CASE("an alarm is in the state before the sink hears of it") {
  LiveRun run{GENERATE(false, true)};
  run.feed.add("a", 0s, 6s);
  run.feed.add("a", 20s, 30s);
  std::vector<std::size_t> saved;
  run.on_alarm = [&](const infuse::AlarmEvent&) {
    std::ifstream file{run.state_path(), std::ios::binary};
    saved.push_back(Checker::restore(file).checker.alarms().size());
  };
  run.run_until(30s);
  CHECK(run.alarms == Lines{"+silent a 15", "-silent a 20"});
  CHECK(saved == std::vector<std::size_t>{1, 0});
}
