// The paper's RQ5: records arrive at their own times, sped up, through a bounded queue that drops them when it is full.
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "experiments.hpp"

namespace bench {
namespace {

class DroppingQueue {
 public:
  explicit DroppingQueue(std::size_t capacity) : capacity_(capacity) {}

  void offer(std::size_t index) {
    const std::scoped_lock lock{mutex_};
    if (waiting_.size() < capacity_) waiting_.push_back(index);
    ready_.notify_one();
  }

  void close() {
    const std::scoped_lock lock{mutex_};
    closed_ = true;
    ready_.notify_one();
  }

  /// All that is waiting, which is checked as one call. Empty at the end.
  std::vector<std::size_t> take() {
    std::unique_lock lock{mutex_};
    ready_.wait(lock, [this] { return closed_ || !waiting_.empty(); });
    return std::exchange(waiting_, {});
  }

 private:
  std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable ready_;
  std::vector<std::size_t> waiting_;
  bool closed_ = false;
};

double percent(std::size_t part, std::size_t whole) {
  return whole == 0 ? 100 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

void replay(Arguments arguments) {
  using infuse::Engine, infuse::Schedule;
  const std::map<std::string, Engine> engines{{"auto", Engine::automatic},
                                              {"ecc", Engine::ecc},
                                              {"con-c", Engine::con_c},
                                              {"pcc", Engine::pcc},
                                              {"infuse", Engine::infuse}};
  const std::map<std::string, Schedule> schedules{
      {"immediate", Schedule::immediate}, {"geas", Schedule::geas}, {"arranged", Schedule::arranged}};
  const infuse::Rules rules = infuse::Rules::load(arguments[0]);
  const Recording recording{rules, arguments[1]};
  const infuse::Steps steps = arguments[2] == "change" ? infuse::Steps::change : infuse::Steps::record;
  const double speed_up = std::stod(arguments[3]);

  infuse::Batch batch{rules};
  for (std::size_t index = 0; index < recording.rows.size(); ++index) recording.append(index, batch);
  Findings truth, found;
  truth.add(infuse::Checker{rules, {.steps = steps}}.apply(batch));

  infuse::Checker checker{rules,
                          {.engine = engines.at(arguments[5]), .schedule = schedules.at(arguments[6]), .steps = steps}};
  DroppingQueue queue{std::stoul(arguments[4])};
  const Clock::time_point start = Clock::now();
  const auto arrival = [&](std::size_t index) {
    return start + std::chrono::duration_cast<Clock::duration>(
                       (recording.rows[index].time - recording.rows.front().time) / speed_up);
  };
  const std::jthread sensor{[&] {
    for (std::size_t index = 0; index < recording.rows.size(); ++index) {
      std::this_thread::sleep_until(arrival(index));
      queue.offer(index);
    }
    queue.close();
  }};
  std::vector<double> latencies;
  for (std::vector<std::size_t> taken; !(taken = queue.take()).empty();) {
    batch.clear();
    for (const std::size_t index : taken) recording.append(index, batch);
    found.add(checker.apply(batch));
    const Clock::time_point checked = Clock::now();
    for (const std::size_t index : taken)
      latencies.push_back(std::chrono::duration<double, std::milli>{checked - arrival(index)}.count());
  }
  if (latencies.size() == recording.rows.size()) found.require_same(truth);

  const auto right = static_cast<std::size_t>(
      std::ranges::count_if(found.names(), [&](const std::string& name) { return truth.names().contains(name); }));
  fmt::print("Dropped, %\tPrecision, %\tRecall, %\tLatency p50, ms\tp95, ms\tp99, ms\n{}\t{}\t{}\t{}\t{}\t{}\n",
             100 - percent(latencies.size(), recording.rows.size()), percent(right, found.names().size()),
             percent(right, truth.names().size()), percentile(latencies, 0.5), percentile(latencies, 0.95),
             percentile(latencies, 0.99));
}

}  // namespace bench
