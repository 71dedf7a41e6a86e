// The time of each single push while a window fills, and then turns over.
#include <ctime>
#include <random>

#include "experiments.hpp"

namespace bench {
namespace {

struct Fix {
  infuse::Time at;
  std::string device;
  double x;
  double y;
  std::uint64_t value;
};

/// Of the calling thread, so that another process taking the core is no stall.
double cpu_microseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e6 + static_cast<double>(now.tv_nsec) / 1e3;
}

std::vector<double> push_times(std::size_t window) {
  infuse::Checker checker{infuse::Rules::parse(fmt::format(R"(
    record Fix {{ at: time, device: text, x: real, y: real, value: int }}
    context Recent of Fix keep {}ms
    constraint steady: forall a in Recent, b in Recent: a.device == b.device implies abs(a.value - b.value) <= 50
    constraint apart: forall a in Recent, b in Recent: a != b implies distance(a.x, a.y, b.x, b.y) > 0.01)",
                                                           window))};
  using infuse::field;
  const auto source = checker.source<Fix>("Fix", field("at", &Fix::at), field("device", &Fix::device),
                                          field("x", &Fix::x), field("y", &Fix::y), field("value", &Fix::value));
  std::mt19937_64 random{1};
  const auto coordinate = [&] { return static_cast<double>(random() % 10'000'000) / 100; };
  std::vector<double> times(window * 3 / 2);
  for (std::size_t i = 0; i < times.size(); ++i) {
    const Fix fix{infuse::Time{std::chrono::milliseconds{i}}, fmt::format("dev{}", random() % (window / 4)),
                  coordinate(), coordinate(), random() % 10};
    const double start = cpu_microseconds();
    source.push(fix);
    times[i] = cpu_microseconds() - start;
  }
  return times;
}

}  // namespace

void latency(Arguments arguments) {
  const std::size_t rounds = std::stoul(arguments[0]), window = std::stoul(arguments[1]);
  std::vector<double> middle, rare, worst;
  for (std::size_t round = 0; round < rounds; ++round) {
    const std::vector<double> times = push_times(window);
    middle.push_back(median(times));
    rare.push_back(percentile(times, 0.999));
    worst.push_back(std::ranges::max(times));
  }
  fmt::print("Push\tµs of CPU\nmedian\t{}\none in 1,000\t{}\nworst\t{}\n", median(middle), median(rare), median(worst));
}

}  // namespace bench
