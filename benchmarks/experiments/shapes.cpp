// Time per record as the window grows tenfold, for each shape of constraint. The space of keys and places grows with
// the window, so that a record has as many true neighbours at both sizes.
#include <cmath>
#include <random>

#include "experiments.hpp"

namespace bench {
namespace {

struct Shape {
  const char* name;
  std::string constraint;
};

std::string forbidden_by_many() {
  std::string formula = "forall a in A: true";
  for (int i = 0; i < 14; ++i) {
    formula += fmt::format(" and (not exists b{0} in B: b{0}.key == a.key and b{0}.other % 200 == {0})", i);
  }
  return formula;
}

const Shape all_shapes[]{
    {"foreign key", "forall a in A: exists b in B: b.key == a.key"},
    {"three-way chain",
     "forall a in A, b in B, c in C: a.key == b.key and b.other == c.other implies a.value + b.value + c.value < 2.7"},
    {"numeric band", "forall a in A, b in B: abs(a.level - b.level) <= 1.5 implies a.value + b.value < 1.9"},
    {"meters", "forall a in A, b in B: meters(a.lon, a.lat, b.lon, b.lat) <= 100 implies a.value + b.value < 1.9"},
    {"compound key", "forall a in A, b in B: a.fleet == b.fleet and a.unit == b.unit implies a.value + b.value < 1.9"},
    {"shared key", "forall a in A: exists b in B: b.fleet == a.fleet"},
    {"shared key and a test", "forall a in A: exists b in B: b.fleet == a.fleet and b.value * a.value < 0.5"},
    {"shared key that decides a value", "forall a in A, b in B: a.fleet == b.fleet implies a.owner == b.owner"},
    {"many standing violations", "forall a in A, b in B: a.key == b.key implies a.value + b.value < 1"},
    {"hot key, all within a distance",
     "forall a in A, b in B: a.fleet == b.fleet implies distance(a.lon, a.lat, b.lon, b.lat) <= 0.5"},
    {"hot key, all within meters",
     "forall a in A, b in B: a.fleet == b.fleet implies meters(a.lon, a.lat, b.lon, b.lat) <= 50000"},
    {"bookings that must not overlap",
     "forall a in A, b in B: a.fleet == b.fleet implies a.until <= b.level or b.until <= a.level"},
    {"lookup in ranges", "forall a in A: exists b in B: b.level <= a.level and a.level < b.until"},
    {"two bands, the narrow one first",
     "forall a in A, b in B: abs(a.level - b.level) <= 1.5 and abs(a.value - b.value) <= 0.5 implies a.other % 9 != "
     "b.other % 9"},
    {"two bands, the wide one first",
     "forall a in A, b in B: abs(a.value - b.value) <= 0.5 and abs(a.level - b.level) <= 1.5 implies a.other % 9 != "
     "b.other % 9"},
    {"radius from a field",
     "forall a in A, b in B: distance(a.lon, a.lat, b.lon, b.lat) <= b.radius implies a.value + b.value < 1.9"},
    {"zones inside a keyed rule",
     "forall a in A, b in A: a.key == b.key and a.at < b.at implies exists z in Zones: distance(a.lon, a.lat, z.lon, "
     "z.lat) <= z.radius and distance(b.lon, b.lat, z.lon, z.lat) <= z.radius"},
    {"14 keyed not exists", forbidden_by_many()},
};

infuse::Rules rules_for(const Shape& shape, std::size_t window) {
  return infuse::Rules::parse(fmt::format(R"(
    record R {{ at: time, side: int, key: text, other: int, fleet: int, owner: int, unit: int, level: real, lon: real, lat: real, value: real,
               until: real, radius: real }}
    record Zone {{ lon: real, lat: real, radius: real }}
    context Zones of Zone managed
    context A of R where side == 0 keep {0}ms
    context B of R where side == 1 keep {0}ms
    context C of R where side == 2 keep {0}ms
    constraint c: {1})",
                                          3 * window, shape.constraint));
}

/// A record each millisecond, so that each context holds `window` of them.
std::vector<infuse::Batch> stream(const infuse::Rules& rules, std::size_t records, std::size_t window) {
  std::mt19937_64 random{1};
  const auto uniform = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
  const double side = 0.001 * std::sqrt(static_cast<double>(window));
  std::vector<infuse::Batch> batches{infuse::Batch{rules}};
  for (const double radius : {0.001, 0.01, 1.0})
    batches.back().add("Zones", fmt::to_string(radius), {{"lon", 10}, {"lat", 50}, {"radius", radius}});
  for (std::size_t i = 0; i < records; ++i) {
    if (i % 1024 == 0) batches.emplace_back(rules);
    const double level = uniform() * static_cast<double>(window);
    const std::string key = fmt::format("key{}", random() % (window / 4));
    const std::uint64_t fleet = random() % 4;
    const std::array<infuse::Value, 13> row{infuse::Time{std::chrono::milliseconds{i}},
                                            i % 3,
                                            key,
                                            random() % window,
                                            fleet,
                                            fleet + 10,
                                            random() % (window / 4),
                                            level,
                                            10 + uniform() * side,
                                            50 + uniform() * side,
                                            uniform(),
                                            level + 2 * uniform(),
                                            0.002 * uniform()};
    batches.back().push(rules.records().front(), row);
  }
  return batches;
}

void require_agreement(const Shape& shape) {
  constexpr std::size_t window = 60;  // enough for an R-tree
  const infuse::Rules rules = rules_for(shape, window);
  infuse::Checker join{rules}, tree{rules, {.engine = infuse::Engine::infuse}};
  Findings by_join, by_tree;
  for (const infuse::Batch& batch : stream(rules, 10 * window, window)) {
    by_join.add(join.apply(batch));
    by_tree.add(tree.apply(batch));
  }
  by_join.require_same(by_tree);
}

}  // namespace

void shapes(Arguments arguments) {
  const std::size_t rounds = std::stoul(arguments[0]), records = std::stoul(arguments[1]),
                    window = std::stoul(arguments[2]);
  fmt::print("Shape\tns per record, window {}\tns per record, window {}\tRatio\n", window, 10 * window);
  for (const Shape& shape : all_shapes) {
    require_agreement(shape);
    const std::array rules{rules_for(shape, window), rules_for(shape, 10 * window)};
    const std::array streams{stream(rules[0], records, window), stream(rules[1], records, 10 * window)};
    std::array<std::vector<double>, 2> nanoseconds;
    std::vector<double> ratios;
    for (std::size_t round = 0; round < rounds; ++round) {
      for (const std::size_t size : {0, 1}) {
        infuse::Checker checker{rules[size], {.threads = 1}};
        const double seconds = seconds_of([&] {
          for (const infuse::Batch& batch : streams[size]) checker.apply(batch);
        });
        nanoseconds[size].push_back(1e9 * seconds / static_cast<double>(records));
      }
      ratios.push_back(nanoseconds[1].back() / nanoseconds[0].back());
    }
    fmt::print("{}\t{}\t{}\t{}\n", shape.name, median(nanoseconds[0]), median(nanoseconds[1]), median(ratios));
  }
}

}  // namespace bench
