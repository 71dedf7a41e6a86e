#include "io/columns.hpp"

#include <array>

#include <infuse/detail/text.hpp>

#include "io/text.hpp"

namespace infuse::io {
namespace {

std::string letters_and_digits(std::string_view name) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  std::string kept;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char c = to_lower(name[at]);
    if (name.substr(at).starts_with(no_break_space)) {
      ++at;
    } else if (is_digit(c) || (c >= 'a' && c <= 'z') || static_cast<unsigned char>(c) >= 0x80) {
      kept += c;
    }
  }
  return kept;
}

using Likeness = bool (*)(std::string_view column, std::string_view wanted);
constexpr std::array<Likeness, 3> likenesses{
    [](std::string_view column, std::string_view wanted) { return column == wanted; },
    [](std::string_view column, std::string_view wanted) { return same_ignoring_case(trimmed(column), wanted); },
    [](std::string_view column, std::string_view wanted) {
      const std::string letters = letters_and_digits(wanted);
      return !letters.empty() && !is_one_of(column, {"@id", "@record", "@add"}) &&
             letters_and_digits(column) == letters;
    }};

const std::string* mapped(const RecordInfo& record, const std::string& field, const ReadOptions& options) {
  auto entry = options.map.find(record.name + '.' + field);
  if (entry == options.map.end()) entry = options.map.find(field);
  return entry == options.map.end() ? nullptr : &entry->second;
}

}  // namespace

Layout match_columns(const RecordInfo& record, std::span<const std::string_view> names, const ReadOptions& options,
                     bool is_header) {
  Layout layout{&record, std::vector(record.fields.size(), Layout::absent)};
  const auto complain = [&layout](std::string fault) {
    if (layout.fault.empty()) layout.fault = std::move(fault);
  };
  // A column that one field matches well is not offered to another that matches it loosely.
  std::vector<std::size_t> claimed_at(names.size(), likenesses.size());
  const auto seek = [&](std::size_t& found, std::string_view wanted, std::size_t level) {
    for (std::size_t column = 0; column < names.size(); ++column) {
      if (claimed_at[column] < level || !likenesses[level](names[column], wanted)) continue;
      if (found != Layout::absent)
        return complain(
            fmt::format("both {} and {} could be '{}'", excerpt(names[found]), excerpt(names[column]), wanted));
      found = column;
      claimed_at[column] = level;
    }
  };
  const auto column_name = [&](const FieldInfo& field) -> std::string_view {
    const std::string* column = mapped(record, field.name, options);
    return column ? *column : field.name;
  };
  for (std::size_t level = 0; level < likenesses.size(); ++level) {
    for (std::size_t field = 0; field < record.fields.size(); ++field) {
      if (layout.columns[field] == Layout::absent)
        seek(layout.columns[field], column_name(record.fields[field]), level);
    }
    if (level == 0) seek(layout.id_column, "@id", level);
  }
  if (const std::string* id = mapped(record, "@id", options)) {
    layout.id_column = Layout::absent;
    claimed_at.assign(names.size(), likenesses.size());
    for (std::size_t level = 0; level < likenesses.size() && layout.id_column == Layout::absent; ++level)
      seek(layout.id_column, *id, level);
    if (layout.id_column == Layout::absent) complain(fmt::format("there is no '{}' for the id", *id));
  }

  for (std::size_t field = 0; field < record.fields.size(); ++field) {
    const FieldInfo& info = record.fields[field];
    layout.matched += layout.columns[field] == Layout::absent ? 0 : 1;
    const bool needed = !info.optional || (is_header && mapped(record, info.name, options));
    if (layout.columns[field] != Layout::absent || !needed || !layout.fault.empty()) continue;
    complain(fmt::format("field '{}' is missing: there is no '{}' (--map {}=NAME gives it another name){}", info.name,
                         column_name(info), info.name,
                         detail::did_you_mean(column_name(info), {names.begin(), names.end()})));
  }
  return layout;
}

}  // namespace infuse::io
