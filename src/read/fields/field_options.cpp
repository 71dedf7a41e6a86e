#include "read/fields/field_options.hpp"

#include "read/error.hpp"
#include "read/fields/numbers.hpp"
#include "read/text.hpp"

namespace infuse::io {
namespace {

struct MissingOption {
  std::string_view field;  ///< It is empty for a word that holds for every field.
  std::string_view word;
};

/// A word may start with `=` itself, as a spreadsheet's `=NA()` does.
MissingOption split_missing(std::string_view option) {
  const std::size_t equals = option.find('=');
  if (equals == 0 || equals == std::string_view::npos) return {{}, option};
  return {option.substr(0, equals), option.substr(equals + 1)};
}

void add_missing(std::string_view word, const FieldInfo& field, FieldReading& reading) {
  reading.missing_words.emplace_back(word);
  std::string plain{trimmed(word)};
  std::ranges::replace(plain, ',', '.');
  const std::optional<double> number = parse_all<double>(plain);
  if (number && field.type != Type::text) reading.missing_numbers.push_back(*number);
}

void require_field(std::string_view option, std::string_view name, const std::vector<std::string>& known,
                   const Rules& rules) {
  if (std::ranges::count(known, name) > 0) return;
  for (const RecordInfo& record : rules.records()) {
    if (std::ranges::count(record.computed, name, &FieldInfo::name) > 0)
      throw UsageError(
          syntax::printable(fmt::format("{}: '{}' is computed by the rules, and is not read", option, name)));
  }
  throw UsageError(syntax::printable(
      fmt::format("{}: unknown field '{}'{}", option, name, syntax::did_you_mean(name, {known.begin(), known.end()}))));
}

}  // namespace

const std::string* mapped(const RecordInfo& record, const std::string& field, const ReadOptions& options) {
  auto entry = options.map.find(record.name + '.' + field);
  if (entry == options.map.end()) entry = options.map.find(field);
  return entry == options.map.end() ? nullptr : &entry->second;
}

std::vector<std::string> names_wanted(const RecordInfo& record, std::size_t field, const ReadOptions& options) {
  const std::string& own_name = record.fields[field].name;
  if (const std::string* given = mapped(record, own_name, options)) return {*given};
  std::vector<std::string> names = record.reading[field].from;
  if (std::ranges::count(names, own_name) == 0) names.push_back(own_name);
  return names;
}

FieldReading reading_by(const ReadOptions& options, const FieldInfo& field, FieldReading declared) {
  FieldReading reading = std::move(declared);
  if (!options.time_format.empty() || options.time_unit) {
    reading.time_format = options.time_format;
    reading.time_unit = options.time_unit;
  }
  if (!options.time_zone.empty()) reading.time_zone = options.time_zone;

  // A word for every field must not refuse a record whose name or time happens to be spelt so.
  if (field.optional || field.type == Type::integer || field.type == Type::real) {
    for (const std::string& option : options.missing) {
      if (split_missing(option).field.empty()) add_missing(option, field, reading);
    }
  }
  return reading;
}

FieldReading reading_of(const RecordInfo& record, std::size_t field, const ReadOptions& options) {
  const FieldInfo& info = record.fields[field];
  FieldReading reading = reading_by(options, info, record.reading[field]);
  for (const std::string& option : options.missing) {
    const auto [name, word] = split_missing(option);
    if (!name.empty() && (name == info.name || name == record.name + '.' + info.name)) add_missing(word, info, reading);
  }
  return reading;
}

void check_field_names(const ReadOptions& options, const Rules& rules) {
  std::vector<std::string> known;
  for (const RecordInfo& record : rules.records()) {
    for (const FieldInfo& field : record.fields)
      known.insert(known.end(), {field.name, record.name + '.' + field.name});
  }
  for (const std::string& option : options.missing) {
    if (const std::string_view field = split_missing(option).field; !field.empty())
      require_field("--missing", field, known, rules);
  }
  known.emplace_back("@id");
  for (const RecordInfo& record : rules.records()) known.push_back(record.name + ".@id");
  for (const auto& [field, column] : options.map) require_field("--map", field, known, rules);
}

}  // namespace infuse::io
