#include "cli/sources.hpp"

#include <algorithm>
#include <filesystem>

#include "syntax/text.hpp"

namespace infuse::cli {
namespace {

std::pair<std::string, std::string> split_pair(const std::string& argument, std::string_view form) {
  const std::size_t equals = argument.find('=');
  if (equals == std::string::npos) throw UsageError(fmt::format("expected {}, not {}", form, io::excerpt(argument)));
  return {argument.substr(0, equals), argument.substr(equals + 1)};
}

ReadOptions with_map(ReadOptions options, const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) {
    const auto [field, column] = split_pair(argument, "--map FIELD=COLUMN");
    if (!options.map.emplace(field, column).second)
      throw UsageError(syntax::printable(fmt::format("--map: '{}' is given twice", field)));
  }
  return options;
}

/// A path may hold '=' too, as in `day=3/fixes.csv`.
bool names_a_type(const std::string& argument) {
  std::error_code ignored;
  return argument.find('=') < argument.find('/') && !std::filesystem::exists(argument, ignored);
}

}  // namespace

io::DataFile data_file(const std::string& path, const ReadOptions& reading, std::vector<std::string>& names) {
  io::DataFile file{.name = path == "-" ? "<stdin>" : path, .number = names.size(), .reading = reading};
  if (path != "-") file.path = path;
  file.size = io::size_of(file);
  names.push_back(file.name);
  return file;
}

std::string clock_field_of(const CheckArguments& arguments, const Rules& rules) {
  std::string name = arguments.clock.value_or("records");
  std::vector<std::string_view> known{"records", "wall"};
  if (std::ranges::count(known, name) > 0) return "";
  for (const RecordInfo& record : rules.records()) {
    for (const FieldInfo& field : record.fields) {
      if (record.fed && field.type == Type::time) known.push_back(field.name);
    }
  }
  if (std::ranges::count(known, name) > 0) return name;
  const std::string hint = syntax::did_you_mean(name, known);
  throw UsageError(syntax::printable(fmt::format(
      "--clock: expected records, wall or a time field, not '{}'{}", name,
      hint.empty() ? fmt::format("; for a column of that name, add '{}: time' after the record's own time", name)
                   : hint)));
}

Sources::Sources(const CheckArguments& arguments, const Rules& rules, const std::vector<std::string>& earlier) {
  clock_field_of(arguments, rules);
  const ReadOptions reading = with_map(arguments.reading, arguments.maps);
  io::check_options(reading, rules);
  if (reading.sort == true && arguments.is_live())
    throw UsageError("--sort waits for the end of the input, so a live run cannot have it; use --reorder");

  std::vector<std::string> all_names;
  for (const std::string& argument : arguments.loads) {
    const auto [context, path] = split_pair(argument, "--load CONTEXT=FILE");
    ReadOptions own = reading;
    own.context = rules.context(context).name;
    own.record.clear();
    own.columns.clear();
    own.records.clear();
    own.format.reset();
    own.delimiter.reset();
    io::check_options(own, rules);
    loads.push_back(data_file(path, own, all_names));
  }

  std::optional<std::size_t> plain;  // This is the input that has the files with no TYPE= before them.
  const bool reads_standard_input = arguments.data.empty() && !arguments.serves;
  if (arguments.serves) all_names.emplace_back("message");
  for (const std::string& argument : reads_standard_input ? std::vector<std::string>{"-"} : arguments.data) {
    if (names_a_type(argument)) {
      const auto [type, path] = split_pair(argument, "TYPE=FILE");
      ReadOptions own = reading;
      own.record = rules.record(type).name;
      io::check_options(own, rules);
      inputs.push_back({data_file(path, own, all_names)});
      continue;
    }
    const io::DataFile file = data_file(argument, reading, all_names);

    // A live pipe may never end, so no other can wait its turn behind one.
    if (plain &&
        !(arguments.is_live() && file.is_pipe() && std::ranges::any_of(inputs[*plain], &io::DataFile::is_pipe))) {
      inputs[*plain].push_back(file);
    } else {
      plain = plain.value_or(inputs.size());
      inputs.push_back({file});
    }
  }
  if (std::ranges::count_if(files(), [](const io::DataFile& file) { return !file.path; }) > 1)
    throw UsageError("standard input can be read only once");
  const auto key_spellings = std::make_shared<io::KeySpellings>();
  for (io::DataFile& file : loads) file.key_spellings = key_spellings;
  for (io::Input& input : inputs) {
    for (io::DataFile& file : input) file.key_spellings = key_spellings;
  }
  all_names.insert(all_names.end(), earlier.begin(), earlier.end());
  names = std::make_shared<const std::vector<std::string>>(std::move(all_names));
}

std::vector<io::DataFile> Sources::files() const {
  std::vector<io::DataFile> all = loads;
  for (const io::Input& input : inputs) all.insert(all.end(), input.begin(), input.end());
  return all;
}

bool Sources::is_finite() const {
  return std::ranges::none_of(
      inputs, [](const io::Input& input) { return std::ranges::any_of(input, &io::DataFile::is_pipe); });
}

}  // namespace infuse::cli
