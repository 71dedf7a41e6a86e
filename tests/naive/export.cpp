// Writes scenarios as SEED.rules and SEED.jsonl, with what the model raises in SEED.raised, for another reference.
#include <filesystem>
#include <fstream>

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

/// Each as `c0 v0=7 v1=e3`.
void write_raisings(const naive::Run& run, std::ostream& out) {
  std::set<naive::Violation> before;
  for (const auto& [instant, violations] : run.steps) {
    for (const naive::Violation& violation : violations) {
      if (before.contains(violation)) continue;
      out << 'c' << violation.constraint;
      for (std::size_t i = 0; i < violation.variables.size(); ++i) {
        const naive::Row& row = *run.rows[violation.arrivals[i]];
        out << " v" << violation.variables[i] << '=' << (row.managed ? row.id : std::to_string(row.serial));
      }
      out << '\n';
    }
    before = violations;
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return fmt::print(stderr, "usage: {} FOLDER FIRST_SEED COUNT\n", argv[0]), 2;
  for (std::uint64_t first = std::stoull(argv[2]), seed = first; seed < first + std::stoull(argv[3]); ++seed) {
    const naive::Scenario scenario = naive::generate(seed, naive::Style::portable);
    const auto file = [&](const char* extension) {
      return std::ofstream{std::filesystem::path{argv[1]} / (std::to_string(seed) + extension)};
    };
    std::ofstream rules = file(".rules"), data = file(".jsonl"), raisings = file(".raised");
    rules << scenario.rules();
    for (const Action& action : scenario.history) data << json(action, scenario) << '\n';
    write_raisings(naive::run(scenario), raisings);
  }
}
