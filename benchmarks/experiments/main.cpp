#include <fstream>
#include <map>

#include "experiments.hpp"
#include "read/reader.hpp"

namespace bench {

Recording::Recording(const infuse::Rules& rules, const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  const auto read = [&file](std::span<char> buffer) {
    return static_cast<std::size_t>(file.read(buffer.data(), std::ssize(buffer)).gcount());
  };
  const auto reader = infuse::io::open_reader({path, read, [](const std::string&) {}}, rules, {});
  infuse::Time newest = infuse::Time::min();
  for (infuse::io::Entry entry; reader->next(entry);) {
    if (entry.fault) throw infuse::io::InputError(path, entry.line, entry.fault->what());
    const auto time = std::ranges::find(entry.values, infuse::Type::time, &infuse::Value::type);
    if (entry.kind != infuse::io::Entry::Kind::push || time == entry.values.end()) {
      throw infuse::io::InputError(path, entry.line, "a replay takes only records with a time");
    }
    newest = std::max(newest, time->get<infuse::Time>());
    Row& row = rows.emplace_back(Row{entry.record, {}, newest});
    for (std::size_t i = 0; i < entry.values.size(); ++i)
      row.fields.emplace_back(entry.record->fields[i].name, entry.values[i]);
  }
  if (rows.empty()) throw infuse::io::InputError(path, 0, "no records");
}

void Recording::append(std::size_t index, infuse::Batch& batch) const {
  batch.push(rows[index].record->name, rows[index].fields, index + 1);
}

}  // namespace bench

int main(int argc, char** argv) {
  struct Experiment {
    void (*run)(bench::Arguments);
    std::string_view arguments;
  };
  const std::map<std::string, Experiment> experiments{
      {"calls", {bench::calls, "ROUNDS TAXI_OR_SENSOR_RULES CSV"}},
      {"latency", {bench::latency, "ROUNDS WINDOW"}},
#ifdef INFUSE_HAS_PLUMBING
      {"plumbing", {bench::plumbing, "ROUNDS VALUES"}},
#endif
      {"predicate", {bench::predicate, "ROUNDS RECORDS"}},
      {"replay", {bench::replay, "RULES DATA STEPS SPEED_UP QUEUE ENGINE SCHEDULE"}},
      {"sets", {bench::sets, "ROUNDS ELEMENTS"}},
      {"shapes", {bench::shapes, "ROUNDS RECORDS WINDOW"}},
      {"snapshots", {bench::snapshots, "ROUNDS RECORDS"}},
      {"structure", {bench::structure, "TAXI_CSV"}}};
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto chosen = experiments.find(words.empty() ? "" : words.front());
  if (chosen == experiments.end() || std::ranges::count(chosen->second.arguments, ' ') + 2 != std::ssize(words)) {
    for (const auto& [name, experiment] : experiments)
      fmt::print(stderr, "usage: infuse_bench {} {}\n", name, experiment.arguments);
    return 2;
  }
  try {
    chosen->second.run(std::span{words}.subspan(1));
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
