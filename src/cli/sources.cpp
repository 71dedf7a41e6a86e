#include "cli/sources.hpp"

#include <algorithm>
#include <filesystem>

#include <infuse/detail/text.hpp>

#include "cli/input_file.hpp"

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
      throw UsageError(detail::printable(fmt::format("--map: '{}' is given twice", field)));
  }
  return options;
}

std::optional<std::string> checked_clock_field(const CheckArguments& arguments, const Rules& rules) {
  const std::string name = arguments.clock.value_or("records");
  std::vector<std::string_view> known{"records", "wall"};
  if (std::ranges::count(known, name) > 0) return std::nullopt;
  for (const RecordInfo& record : rules.records()) {
    for (const FieldInfo& field : record.fields) {
      if (record.fed && field.type == Type::time) known.push_back(field.name);
    }
  }
  if (std::ranges::count(known, name) > 0) return name;
  const std::string hint = detail::did_you_mean(name, known);
  throw UsageError(detail::printable(fmt::format(
      "--clock: expected records, wall or a time field, not '{}'{}", name,
      hint.empty() ? fmt::format("; for a column of that name, add '{}: time' after the record's own time", name)
                   : hint)));
}

/// A path may hold '=' too, as in `day=3/fixes.csv`.
bool names_a_type(const std::string& argument) {
  std::error_code ignored;
  return argument.find('=') < argument.find('/') && !std::filesystem::exists(argument, ignored);
}

}  // namespace

Sources::Sources(const CheckArguments& arguments, const Rules& rules, std::vector<std::string> earlier)
    : earlier_names(std::move(earlier)),
      clock_field(checked_clock_field(arguments, rules)),
      keeps_state(arguments.state),
      sorts(arguments.reading.sort) {
  const ReadOptions reading = with_map(arguments.reading, arguments.maps);
  io::check_options(reading, rules);
  if (sorts && arguments.is_live())
    throw UsageError("--sort waits for the end of the input, so a live run cannot have it; use --reorder");

  for (const std::string& argument : arguments.loads) {
    const auto [name, path] = split_pair(argument, "--load CONTEXT=FILE");
    const ContextInfo& context = rules.context(name);
    if (!context.managed) throw UsageError(fmt::format("--load: {} is not a managed context", name));
    ReadOptions& own = files.emplace_back(SourceFile{path, reading, &context}).reading;
    own.record = context.record->name;
    own.columns.clear();
    own.format.reset();
    own.delimiter.reset();
  }
  for (const std::string& argument : arguments.data.empty() ? std::vector<std::string>{"-"} : arguments.data) {
    SourceFile& file = files.emplace_back(SourceFile{argument, reading});
    if (!names_a_type(argument)) continue;
    const auto [type, path] = split_pair(argument, "TYPE=FILE");
    file.path = path;
    file.reading.record = rules.record(type).name;
    io::check_options(file.reading, rules);
    file.merged = true;
  }
  if (std::ranges::count(files, "-", &SourceFile::path) > 1) throw UsageError("standard input can be read only once");
  bool has_plain_stream = false;
  for (SourceFile& file : files) {
    const std::optional<std::uint64_t> size = InputFile::size_of(file.path);
    file.is_stream = !size;
    total_bytes = total_bytes && size ? std::optional{*total_bytes + *size} : std::nullopt;
    // A live stream may never end, so none can wait its turn behind one.
    if (arguments.is_live() && !size && !file.loads && !file.merged)
      file.merged = std::exchange(has_plain_stream, true);
  }
  if (arguments.data.size() < 2 || std::ranges::none_of(files, &SourceFile::merged)) return;
  merges_live = arguments.is_live() && !total_bytes;
  if (!merges_live && !sorts) max_jump_in_merge = arguments.options.max_jump;
}

void Sources::check_against(const CheckArguments& arguments, const Rules& rules) const {
  checked_clock_field(arguments, rules);
  for (const SourceFile& file : files) {
    if (!file.loads) io::check_options(file.reading, rules);
  }
}

std::vector<std::string> Sources::names() const {
  std::vector<std::string> all(files.size());
  std::ranges::transform(files, all.begin(), [](const SourceFile& file) { return InputFile::name_of(file.path); });
  all.insert(all.end(), earlier_names.begin(), earlier_names.end());
  return all;
}

}  // namespace infuse::cli
