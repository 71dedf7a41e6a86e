#include "cli/sources.hpp"

#include <filesystem>

#include <infuse/detail/text.hpp>

#include "cli/input_file.hpp"
#include "io/text.hpp"

namespace infuse::cli {
namespace {

std::pair<std::string, std::string> split_pair(const std::string& argument, std::string_view form) {
  const std::size_t equals = argument.find('=');
  if (equals == std::string::npos) throw UsageError(fmt::format("expected {}, not {}", form, io::excerpt(argument)));
  return {argument.substr(0, equals), argument.substr(equals + 1)};
}

const RecordInfo* fed_type(const Rules& rules, std::string_view name) {
  const RecordInfo& record = rules.record(name);
  if (!record.fed)
    throw UsageError(fmt::format("{} feeds no context; fill a managed one with --load CONTEXT=FILE", name));
  return &record;
}

std::map<std::string, std::string> checked_map(const std::vector<std::string>& arguments, const Rules& rules) {
  std::vector<std::string> known{"@id"};
  for (const RecordInfo& record : rules.records()) {
    known.push_back(record.name + ".@id");
    for (const FieldInfo& field : record.fields)
      known.insert(known.end(), {field.name, record.name + '.' + field.name});
  }
  std::map<std::string, std::string> map;
  for (const std::string& argument : arguments) {
    const auto [field, column] = split_pair(argument, "--map FIELD=COLUMN");
    for (const RecordInfo& record : rules.records()) {
      if (std::ranges::count(known, field) == 0 && std::ranges::count(record.computed, field, &FieldInfo::name) > 0)
        throw UsageError(fmt::format("--map: '{}' is computed by the rules, and is not read", field));
    }
    if (std::ranges::count(known, field) == 0) {
      throw UsageError(
          fmt::format("--map: unknown field '{}'{}", field, detail::did_you_mean(field, {known.begin(), known.end()})));
    }
    if (!map.emplace(field, column).second) throw UsageError(fmt::format("--map: '{}' is given twice", field));
  }
  return map;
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

std::optional<io::Format> format_by_name(const std::string& path) {
  const std::string extension = std::filesystem::path{path}.extension().string();
  return io::is_one_of(extension, {".jsonl", ".ndjson"}) ? std::optional{io::Format::jsonl} : std::nullopt;
}

}  // namespace

Sources::Sources(const CheckArguments& arguments, const Rules& rules, std::vector<std::string> earlier)
    : earlier_names(std::move(earlier)),
      clock_field(checked_clock_field(arguments, rules)),
      keeps_state(arguments.state) {
  io::ReadOptions reading = arguments.reading;
  reading.map = checked_map(arguments.maps, rules);
  if (!arguments.record.empty()) reading.record = fed_type(rules, arguments.record);

  for (const std::string& argument : arguments.loads) {
    const auto [name, path] = split_pair(argument, "--load CONTEXT=FILE");
    const ContextInfo& context = rules.context(name);
    if (!context.managed) throw UsageError(fmt::format("--load: {} is not a managed context", name));
    io::ReadOptions& own = files.emplace_back(SourceFile{path, reading, &context}).reading;
    own.record = context.record;
    own.columns.clear();
    own.format.reset();
  }
  for (const std::string& argument : arguments.data.empty() ? std::vector<std::string>{"-"} : arguments.data) {
    SourceFile& file = files.emplace_back(SourceFile{argument, reading});
    if (!names_a_type(argument)) continue;
    const auto [type, path] = split_pair(argument, "TYPE=FILE");
    file.path = path;
    file.reading.record = fed_type(rules, type);
    file.merged = true;
  }
  if (std::ranges::count(files, "-", &SourceFile::path) > 1) throw UsageError("standard input can be read only once");
  bool has_plain_stream = false;
  for (SourceFile& file : files) {
    if (!file.reading.format) file.reading.format = format_by_name(file.path);
    const std::optional<std::uint64_t> size = InputFile::size_of(file.path);
    total_bytes = total_bytes && size ? std::optional{*total_bytes + *size} : std::nullopt;
    // A live stream may never end, so none can wait its turn behind one.
    if (arguments.is_live() && !size && !file.loads && !file.merged)
      file.merged = std::exchange(has_plain_stream, true);
  }
  if (arguments.data.size() < 2 || std::ranges::none_of(files, &SourceFile::merged)) return;
  merges_live = arguments.is_live() && !total_bytes;
  if (!merges_live) max_jump_in_merge = arguments.options.max_jump;
}

void Sources::rebind(const CheckArguments& arguments, const Rules& rules) {
  checked_map(arguments.maps, rules);
  checked_clock_field(arguments, rules);
  for (SourceFile& file : files) {
    if (!file.loads && file.reading.record) file.reading.record = fed_type(rules, file.reading.record->name);
  }
}

std::vector<std::string> Sources::names() const {
  std::vector<std::string> all(files.size());
  std::ranges::transform(files, all.begin(), [](const SourceFile& file) { return InputFile::name_of(file.path); });
  all.insert(all.end(), earlier_names.begin(), earlier_names.end());
  return all;
}

}  // namespace infuse::cli
