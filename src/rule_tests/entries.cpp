#include "rule_tests/entries.hpp"

#include "read/bytes/input_file.hpp"

namespace infuse::rule_tests {

void add_actions_of(const io::Entry& entry, Time time, std::size_t line, std::vector<Action>& actions) {
  const auto refuse = [&](std::string_view reason) {
    actions.push_back({Action::Kind::refuse, time, line, std::string{reason}});
  };
  if (entry.fault) return refuse(entry.fault->what());
  if (entry.kind != io::Entry::Kind::push) return refuse("a test replays only records and messages");
  for (const io::BadRecord& value : entry.refused_values) refuse(value.what());

  Action& push = actions.emplace_back(Action{Action::Kind::push, time, line, entry.record->name});
  for (std::size_t place = 0; place < entry.values.size(); ++place)
    push.fields.emplace_back(entry.record->fields[place].name, entry.values[place]);
}

std::vector<Action> actions_of_file(const std::filesystem::path& path, const Rules& rules, std::size_t line,
                                    std::size_t most_values) {
  io::DataFile file{.path = path.string(), .name = path.string()};
  file.size = io::size_of(file);
  if (!file.size) throw io::InputError(file.name, 0, "a test replays only a regular file");
  io::InputFile bytes{file};
  const io::Origin origin{.name = file.name,
                          .read = [&bytes](std::span<char> buffer) { return bytes.read(buffer).value(); },
                          .notify = [](const std::string&) {},
                          .reopen = bytes.second_readers()};
  const std::unique_ptr<io::Reader> reader = io::open_reader(origin, rules, file.reading);

  std::vector<Action> actions;
  std::size_t values = 0;
  Time time = Time::min();
  for (io::Entry entry; reader->next(entry);) {
    values += entry.values.size() + 1;
    if (values > most_values) throw io::InputError(file.name, entry.line, "the test has too many values from here on");
    if (entry.own_time() != Time::min()) time = entry.own_time();
    if (entry.fault) entry.fault.emplace(io::located(file.name, entry.line, entry.fault->what()));
    add_actions_of(entry, time, line, actions);
  }
  if (actions.empty()) throw io::InputError(file.name, 0, "it has nothing that the rules take");
  return actions;
}

}  // namespace infuse::rule_tests
