// Saving and restoring a window, beside checking its records in the first place by the fastest way in, and one by one.
#include <random>
#include <sstream>

#include "experiments.hpp"

namespace bench {
namespace {

struct Reading {
  infuse::Time at;
  std::string device;
  std::uint64_t value;
};

constexpr std::pair<std::string_view, std::string_view> formulas[]{
    {"pairs of one key", "forall a in A, b in A where a.device == b.device: a.value - b.value < 99"},
    {"an average for each key", "forall r in R: r.value - avg(w in A where w.device == r.device: w.value) < 80"},
    {"a range", "forall a in A: a.value < 100"}};

void measure(std::string_view name, std::string_view formula, std::span<const Reading> readings, std::size_t rounds) {
  const auto rules = infuse::Rules::parse(fmt::format(
      "record R {{ at: time, device: text, value: int }} context A of R keep 1d constraint c: {}", formula));
  std::vector<double> checking, saving, restoring, over_single;
  std::size_t bytes = 0;
  for (std::size_t round = 0; round < rounds; ++round) {
    using infuse::field;
    infuse::Checker checker{rules, {.threads = 1}}, single{rules, {.threads = 1}};
    const auto source_of = [](infuse::Checker& own) {
      return own.source<Reading>("R", field("at", &Reading::at), field("device", &Reading::device),
                                 field("value", &Reading::value));
    };
    std::stringstream snapshot;
    std::optional<infuse::Restored> restored;
    checking.push_back(seconds_of([&] { source_of(checker).push(readings); }));
    saving.push_back(seconds_of([&] { checker.save(snapshot); }) / checking.back());
    restoring.push_back(seconds_of([&] { restored = infuse::Checker::restore(snapshot, {.threads = 1}); }) /
                        checking.back());
    const double one_by_one = seconds_of([&, source = source_of(single)] {
      for (const Reading& reading : readings) source.push(reading);
    });
    over_single.push_back(restoring.back() * checking.back() / one_by_one);
    if (restored->checker.violations() != checker.violations() ||
        restored->checker.stats().live_elements != readings.size())
      throw std::runtime_error("the restored checker differs");
    bytes = snapshot.view().size();
  }
  fmt::print("{}\t{}\t{}\t{}\t{}\t{}\n", name, median(checking), median(saving), median(restoring), median(over_single),
             static_cast<double>(bytes) / (1 << 20));
}

}  // namespace

void snapshots(Arguments arguments) {
  const std::size_t rounds = std::stoul(arguments[0]), count = std::stoul(arguments[1]);
  std::mt19937_64 random{1};
  std::vector<Reading> readings(count);
  for (std::int64_t i = 0; Reading & reading : readings)
    reading = {infuse::Time{std::chrono::milliseconds{i++}}, fmt::format("dev{}", random() % (count / 4)),
               random() % 100};
  fmt::print("Rule\tSeconds to check\tSaving over that\tRestoring over that\tRestoring over single pushes\tMiB\n");
  for (const auto& [name, formula] : formulas) measure(name, formula, readings, rounds);
}

}  // namespace bench
