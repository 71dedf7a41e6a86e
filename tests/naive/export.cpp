// Writes scenarios as SEED.rules and SEED.jsonl, for another reference. SEED.raised has what the model raises,
// SEED.verdicts what becomes of the records, and SEED.alarms what opens and closes.
#include <filesystem>
#include <fstream>

#include "naive/alarms.hpp"
#include "naive/model.hpp"
#include "naive/terms.hpp"

namespace {

using naive::Action;

std::string json(const Action& action, const naive::Scenario& scenario) {
  const naive::Row& row = action.row;
  const double seconds = static_cast<double>(row.cells[naive::at].index() == 1 ? row.time() : 0) / 1e6;
  std::string text;
  if (action.kind == Action::Kind::group) {
    for (const Action& change : action.group) text += (text.empty() ? "" : ", ") + json(change, scenario);
    return fmt::format("[{}]", text);
  }
  if (action.kind == Action::Kind::advance) return fmt::format(R"({{"@advance": {}}})", seconds);
  const std::string& context = scenario.contexts[action.context].name;
  if (action.kind == Action::Kind::remove) return fmt::format(R"({{"@remove": "{}", "@id": "{}"}})", context, row.id);
  text = row.managed ? fmt::format(R"("@add": "{}", "@id": "{}")", context, row.id)
                     : fmt::format(R"("@id": "{}")", row.serial);
  text += fmt::format(R"(, "at": {})", seconds);
  for (std::size_t field = naive::key; field < naive::given_fields; ++field) {
    const naive::Cell& cell = row.cells[field];
    if (naive::is_missing(cell)) continue;
    const std::string value = field == naive::flag ? fmt::to_string(naive::real(cell) != 0)
                              : cell.index() == 3  ? fmt::format(R"("{}")", std::get<std::string>(cell))
                                                   : fmt::to_string(naive::real(cell));
    text += fmt::format(R"(, "{}": {})", naive::field_names[field], value);
  }
  return fmt::format("{{{}}}", text);
}

std::string id_of(const naive::Row& row) { return row.managed ? row.id : std::to_string(row.serial); }

/// Each as `c0 v0=7 v1=e3`.
void write_raisings(const naive::Run& run, std::ostream& out) {
  std::set<naive::Violation> before;
  for (const auto& [instant, violations, doubts, passes] : run.steps) {
    for (const naive::Violation& violation : violations) {
      if (before.contains(violation)) continue;
      out << 'c' << violation.constraint;
      for (std::size_t i = 0; i < violation.variables.size(); ++i)
        out << " v" << violation.variables[i] << '=' << id_of(*run.rows[violation.arrivals[i]]);
      out << '\n';
    }
    before = violations;
  }
}

/// Each as `1500000 dropped c0 7`.
void write_verdicts(const naive::Run& run, std::ostream& out) {
  for (const auto& [kind, steps, instant, arrival, cause] : run.verdicts) {
    out << (instant ? std::to_string(*instant) : "-") << ' ' << kind << ' '
        << (cause ? fmt::format("c{}", cause->constraint) : "-") << ' ' << id_of(*run.rows[arrival]) << '\n';
  }
}

/// Each as `1500000 opened a0 7`, or with `-` for a missing key.
void write_alarms(const naive::Scenario& scenario, const naive::Run& run, std::ostream& out) {
  for (const auto& [instant, alarm, opens, key] : naive::reactions(scenario, run)) {
    const std::string spelt = naive::is_missing(key) ? "-"
                              : key.index() == 3     ? std::get<std::string>(key)
                                                     : std::to_string(std::get<std::int64_t>(key));
    out << (instant ? std::to_string(*instant) : "-") << (opens ? " opened a" : " closed a") << alarm << ' ' << spelt
        << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return fmt::print(stderr, "usage: {} FOLDER FIRST_SEED COUNT\n", argv[0]), 2;
  for (std::uint64_t first = std::stoull(argv[2]), seed = first; seed < first + std::stoull(argv[3]); ++seed) {
    naive::Scenario scenario = naive::generate(seed, naive::Style::portable);
    if (seed % 2 == 0) naive::add_resolution(scenario, seed), naive::add_alarms(scenario, seed);
    const auto file = [&](const char* extension) {
      return std::ofstream{std::filesystem::path{argv[1]} / (std::to_string(seed) + extension)};
    };
    std::ofstream rules = file(".rules"), data = file(".jsonl"), raisings = file(".raised"),
                  verdicts = file(".verdicts");
    rules << scenario.rules();
    for (const Action& action : scenario.history) data << json(action, scenario) << '\n';
    const naive::Run run = naive::run(scenario);
    write_raisings(run, raisings);
    write_verdicts(run, verdicts);
    std::ofstream alarms = file(".alarms");
    write_alarms(scenario, run, alarms);
  }
}
