// A seeded day of a city's taxis at the scale of the paper's, as CSV, with planted faults.
//
// Taxis drive between busy places at the speed of the traffic around them, so a sound stream breaks few constraints. A
// fault is a fix outside the city, a wrong speed, or a jump into one of the monitored areas.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace {

struct Place {
  double lon;
  double lat;
};

constexpr double records_per_day = 4.3e6;
constexpr std::array<double, 24> load_by_hour{3.0, 2.2, 1.6, 1.2, 1.0, 1.2, 1.9, 3.0, 3.9, 3.9, 4.2, 4.3,
                                              4.0, 4.2, 4.7, 4.9, 5.0, 5.3, 5.0, 4.6, 4.7, 4.8, 4.6, 3.9};

/// One in each area of taxi.rules, and some outside them all.
constexpr std::array<Place, 10> busy_places{{{113.895, 22.580},
                                             {113.885, 22.568},
                                             {114.055, 22.545},
                                             {114.115, 22.552},
                                             {113.965, 22.540},
                                             {113.980, 22.580},
                                             {114.030, 22.640},
                                             {114.130, 22.600},
                                             {114.240, 22.700},
                                             {113.830, 22.680}}};

class City {
 public:
  City(std::uint64_t seed, std::size_t vehicles) : random_(seed) {
    constexpr std::string_view endings = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    for (std::size_t number = 0; number < vehicles; ++number) {
      const char ending = endings[below(chance(0.7) ? 10 : endings.size())];  // taxi48.rules splits the fleet by it
      taxis_.push_back({fmt::format("V{:04}{}0", number, ending), somewhere(), somewhere(), chance(0.5)});
    }
  }

  void print(double from, double to) {
    const double total_load = std::accumulate(load_by_hour.begin(), load_by_hour.end(), 0.0);
    const auto fleet = static_cast<double>(taxis_.size());
    fmt::print("time,taxi,lon,lat,speed,heading,status\n");
    for (double now = from; now < to;) {
      const double load = load_by_hour[static_cast<std::size_t>(now / 3600)];
      const auto on_duty = static_cast<std::size_t>(std::ceil(fleet * load / std::ranges::max(load_by_hour)));
      report(taxis_[below(std::min(on_duty, taxis_.size()))], now);
      now -= std::log(1 - uniform()) * 3600 * total_load / (load * records_per_day * fleet / 2716);
    }
  }

 private:
  struct Taxi {
    std::string name;
    Place at;
    Place destination;
    bool serving;
    double last_report = 0;
  };

  // The standard's distributions differ from one library to the next.
  double uniform() { return static_cast<double>(random_() >> 11) * 0x1p-53; }
  bool chance(double probability) { return uniform() < probability; }
  std::size_t below(std::size_t bound) { return random_() % bound; }
  Place busy_place() { return busy_places[below(busy_places.size())]; }

  Place somewhere() {
    const auto scatter = [this] { return 0.04 * (uniform() + uniform() - 1); };
    const Place centre = busy_place();
    return {centre.lon + scatter(), centre.lat + scatter()};
  }

  void report(Taxi& taxi, double now) {
    constexpr double degrees_per_km = 0.009;
    const double traffic = 35 + 20 * std::sin(90 * taxi.at.lon) * std::cos(70 * taxi.at.lat);
    double speed = traffic + 30 * (uniform() - 0.5);
    const double east = taxi.destination.lon - taxi.at.lon, north = taxi.destination.lat - taxi.at.lat;
    const double hours = std::min(now - taxi.last_report, 120.0) / 3600;
    const double share = std::min(1.0, speed * hours * degrees_per_km / std::hypot(east, north));
    taxi.at = {taxi.at.lon + share * east, taxi.at.lat + share * north};
    taxi.last_report = now;
    if (share == 1) {
      taxi.destination = somewhere();
      taxi.serving = !taxi.serving;
    }

    Place shown = taxi.at;
    if (chance(1.0 / 4000)) shown = {shown.lon + 3, shown.lat - 3};
    if (chance(1.0 / 1000)) shown = busy_place();
    if (chance(1.0 / 200)) speed += 80;
    const auto millis = static_cast<long>(now * 1000);
    const auto heading = static_cast<int>(360 + std::atan2(east, north) * 180 / std::numbers::pi) % 360;
    fmt::print("2011-04-08 {:02}:{:02}:{:02}:{:03},{},{:.6f},{:.6f},{},{},{}\n", millis / 3'600'000,
               millis / 60'000 % 60, millis / 1000 % 60, millis % 1000, taxi.name, shown.lon, shown.lat,
               static_cast<int>(speed), heading, taxi.serving ? 1 : 0);
  }

  std::mt19937_64 random_;
  std::vector<Taxi> taxis_;
};

}  // namespace

int main(int argc, char** argv) {
  std::map<std::string_view, unsigned> options{
      {"--seed", 1}, {"--vehicles", 2716}, {"--from-hour", 0}, {"--minutes", 24 * 60}};
  for (int i = 1; i < argc; i += 2) {
    const auto option = options.find(argv[i]);
    const std::string_view value = i + 1 < argc ? argv[i + 1] : "?";
    if (option == options.end() || std::from_chars(value.begin(), value.end(), option->second).ptr != value.end() ||
        options["--vehicles"] == 0) {
      fmt::print(stderr, "usage: infuse_city [--seed 1] [--vehicles 2716] [--from-hour 0] [--minutes 1440]\n");
      return 2;
    }
  }
  const double from = 3600.0 * options["--from-hour"];
  City{options["--seed"], options["--vehicles"]}.print(from, std::min(from + 60.0 * options["--minutes"], 24 * 3600.0));
}
