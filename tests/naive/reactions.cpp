// Alarms and resolution, added to a scenario that has its constraints.
#include <random>

#include "naive/scenario.hpp"

namespace naive {

void add_alarms(Scenario& scenario, std::uint64_t seed) {
  std::mt19937_64 random{seed};
  const auto length = [&] {
    return random() % 2 == 0 ? std::nullopt : std::optional<std::int64_t>{random() % 4 * 1'000'000};
  };
  for (int i = 0; i < 3; ++i) {
    const std::size_t constraint = random() % scenario.constraints.size();
    const bool keyed = random() % 4 != 0 && scenario.constraints[constraint].text.find("v0 in") != std::string::npos;
    scenario.alarms.push_back(
        {constraint, keyed ? std::optional{i == 0 ? name : key} : std::nullopt, length(), length()});
  }
}

void add_resolution(Scenario& scenario, std::uint64_t seed) {
  std::mt19937_64 random{~seed};
  scenario.has_verdicts = true;
  scenario.step_per_change = false;
  scenario.max_elements.reset();
  for (Context& context : scenario.contexts) context.passed = !context.managed && random() % 3 == 0;
  if (random() % 2 == 0) scenario.hold = random() % 5 * 500'000;
  for (std::size_t constraint = 0; constraint < scenario.constraints.size(); ++constraint) {
    const std::string policy = std::array{"latest", "all", "worst", "worst", "v0", "v1", "v9"}[random() % 7];
    if (policy[0] == 'v' && scenario.constraints[constraint].text.find(policy + " in") == std::string::npos) continue;
    const auto place = static_cast<std::ptrdiff_t>(random() % (scenario.resolutions.size() + 1));
    scenario.resolutions.insert(scenario.resolutions.begin() + place, {constraint, policy});
  }
}

}  // namespace naive
