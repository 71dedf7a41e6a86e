// Two pieces of our own plumbing, each beside the library that could take its place.
#include <boost/multi_index/ranked_index.hpp>
#include <boost/multi_index_container.hpp>
#include <nlohmann/json.hpp>
#include <random>

#include "aggregate/sorted_bag.hpp"
#include "experiments.hpp"
#include "syntax/json.hpp"

namespace bench {
namespace {

class RankedIndex {
 public:
  void insert(double item) { items_.insert(item); }
  void erase(double item) { items_.erase(items_.find(item)); }
  [[nodiscard]] double at(std::size_t place) const { return *items_.nth(place); }

 private:
  using ByRank = boost::multi_index::ranked_non_unique<boost::multi_index::identity<double>>;
  boost::multi_index_container<double, boost::multi_index::indexed_by<ByRank>> items_;
};

template <typename Bag>
double sum_of_medians(const std::vector<double>& values, std::size_t window) {
  Bag bag;
  double sum = 0;
  for (std::size_t place = 0; place < values.size(); ++place) {
    bag.insert(values[place]);
    if (place >= window) bag.erase(values[place - window]);
    sum += bag.at(std::min(place + 1, window) / 2);
  }
  return sum;
}

std::string event_by_ours(std::size_t number) {
  using infuse::syntax::Json;
  const Json fields = Json::object({{"at", "2026-04-03T12:00:00.000Z"}, {"room", "attic"}, {"level", number}});
  const Json binding = Json::object({{"variable", "r"}, {"context", "Now"}, {"id", "17"}, {"fields", fields}});
  return Json::object({{"event", "raised"}, {"constraint", "cool"}, {"bindings", Json::array().push(binding)}}).text();
}

std::string event_by_nlohmann(std::size_t number) {
  using Json = nlohmann::ordered_json;
  Json fields{{"at", "2026-04-03T12:00:00.000Z"}, {"room", "attic"}, {"level", number}};
  Json binding{{"variable", "r"}, {"context", "Now"}, {"id", "17"}, {"fields", std::move(fields)}};
  return Json{{"event", "raised"}, {"constraint", "cool"}, {"bindings", Json::array({std::move(binding)})}}.dump();
}

void compare(std::string_view job, int rounds, const auto& ours, const auto& library) {
  std::vector<double> ratios;
  for (int round = 0; round < rounds; ++round) {
    double our_result = 0;
    double library_result = 0;
    const double our_seconds = seconds_of([&] { our_result = ours(); });
    ratios.push_back(seconds_of([&] { library_result = library(); }) / our_seconds);
    if (our_result != library_result) throw std::runtime_error("the contenders gave different results");
  }
  fmt::print("{}\t{:.2f}\n", job, median(ratios));
}

}  // namespace

void plumbing(Arguments arguments) {
  const int rounds = std::stoi(arguments[0]);
  std::vector<double> values(std::stoul(arguments[1]));
  std::mt19937 draw{1};
  std::ranges::generate(values, [&draw] { return std::normal_distribution{20.0, 5.0}(draw); });

  fmt::print("Job\tThe library's time over ours\n");
  for (const std::size_t window : {100, 10'000}) {
    compare(
        fmt::format("A median of the last {}", window), rounds,
        [&] { return sum_of_medians<infuse::aggregate::SortedBag<double>>(values, window); },
        [&] { return sum_of_medians<RankedIndex>(values, window); });
  }
  const auto bytes_of = [&values](const auto& write) {
    std::size_t bytes = 0;
    for (std::size_t number = 0; number < values.size(); ++number) bytes += write(number).size();
    return static_cast<double>(bytes);
  };
  if (event_by_ours(1) != event_by_nlohmann(1)) throw std::runtime_error("the contenders wrote different JSON");
  compare(
      "An event as JSON", rounds, [&] { return bytes_of(event_by_ours); }, [&] { return bytes_of(event_by_nlohmann); });
}

}  // namespace bench
