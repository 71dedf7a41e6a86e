#include "io/columns.hpp"

#include <array>

#include "io/text.hpp"

namespace infuse::io {
namespace {

using Likeness = bool (*)(std::string_view column, std::string_view wanted);
constexpr std::array<Likeness, 3> likenesses{
    [](std::string_view column, std::string_view wanted) { return column == wanted; },
    [](std::string_view column, std::string_view wanted) { return same_ignoring_case(trimmed(column), wanted); },
    [](std::string_view column, std::string_view wanted) {
      const std::string letters = letters_and_digits(wanted);
      return !letters.empty() && !is_one_of(column, {"@id", "@record", "@add"}) &&
             letters_and_digits(column) == letters;
    }};

class Matcher {
 public:
  Matcher(const RecordInfo& record, std::span<const std::string_view> names, const ReadOptions& options)
      : record_(record),
        names_(names),
        options_(options),
        layout_{&record, std::vector(record.fields.size(), Layout::absent)} {}

  Layout match(bool is_header) && {
    for (std::size_t level = 0; level < likenesses.size(); ++level) {
      for (std::size_t field = 0; field < record_.fields.size(); ++field) {
        if (layout_.columns[field] == Layout::absent) layout_.columns[field] = seek(wanted_by(field), level);
      }
      if (level == 0) layout_.id_column = seek("@id", level);
    }
    if (const std::string* id = mapped(record_, "@id", options_)) {
      layout_.id_column = seek_alone(*id);
      if (layout_.id_column == Layout::absent) complain(fmt::format("there is no '{}' for the id", *id));
    }
    for (std::size_t field = 0; field < record_.fields.size(); ++field) {
      const FieldInfo& info = record_.fields[field];
      const bool is_mapped = mapped(record_, info.name, options_) != nullptr;
      const std::string lacking =
          is_mapped && layout_.columns[field] == Layout::absent ? join(field) : wanted_by(field);
      if (layout_.columns[field] != Layout::absent) {
        ++layout_.matched;
      } else if (layout_.fault.empty() && (!info.optional || (is_header && is_mapped))) {
        complain(missing_field(info, lacking, names_));
      }
    }
    return std::move(layout_);
  }

 private:
  [[nodiscard]] const std::string& wanted_by(std::size_t field) const {
    const std::string* column = mapped(record_, record_.fields[field].name, options_);
    return column ? *column : record_.fields[field].name;
  }

  /// A column that one field matches well is not offered to another that matches it loosely.
  std::size_t seek(std::string_view wanted, std::size_t level) {
    std::size_t found = Layout::absent;
    for (std::size_t column = 0; column < names_.size(); ++column) {
      if (claimed_at_[column] < level || !likenesses[level](names_[column], wanted)) continue;
      if (found != Layout::absent) {
        complain(fmt::format("both {} and {} could be '{}'", excerpt(names_[found]), excerpt(names_[column]), wanted));
        break;
      }
      claimed_at_[found = column] = level;
    }
    return found;
  }

  std::size_t seek_alone(std::string_view wanted) {
    claimed_at_.assign(names_.size(), likenesses.size());
    std::size_t found = Layout::absent;
    for (std::size_t level = 0; level < likenesses.size() && found == Layout::absent; ++level)
      found = seek(wanted, level);
    return found;
  }

  /// Returns what it could not find.
  std::string join(std::size_t field) {
    std::vector<std::size_t> columns;
    for (const std::string& part : parts_of(wanted_by(field))) {
      if (columns.emplace_back(seek_alone(part)) == Layout::absent) return part;
    }
    if (columns.empty()) return wanted_by(field);
    layout_.columns[field] = columns.front();
    layout_.joined[field] = std::move(columns);
    return {};
  }

  void complain(std::string fault) {
    if (layout_.fault.empty()) layout_.fault = std::move(fault);
  }

  const RecordInfo& record_;
  std::span<const std::string_view> names_;
  const ReadOptions& options_;
  Layout layout_;
  std::vector<std::size_t> claimed_at_ = std::vector<std::size_t>(names_.size(), likenesses.size());
};

}  // namespace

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

const std::string* mapped(const RecordInfo& record, const std::string& field, const ReadOptions& options) {
  auto entry = options.map.find(record.name + '.' + field);
  if (entry == options.map.end()) entry = options.map.find(field);
  return entry == options.map.end() ? nullptr : &entry->second;
}

std::vector<std::string> parts_of(const std::string& name) {
  std::vector<std::string> parts;
  for (std::size_t begin = 0, end = 0; end != std::string::npos; begin = end + 1) {
    end = name.find('+', begin);
    parts.emplace_back(trimmed(std::string_view{name}.substr(begin, end - begin)));
  }
  if (parts.size() == 1 || std::ranges::any_of(parts, &std::string::empty)) parts.clear();
  return parts;
}

std::string missing_field(const FieldInfo& field, std::string_view wanted, std::span<const std::string_view> names) {
  return fmt::format("field '{}' is missing: there is no '{}' (--map {}=NAME gives it another name){}", field.name,
                     wanted, field.name, detail::did_you_mean(wanted, {names.begin(), names.end()}));
}

Layout match_columns(const RecordInfo& record, std::span<const std::string_view> names, const ReadOptions& options,
                     bool is_header) {
  return Matcher{record, names, options}.match(is_header);
}

}  // namespace infuse::io
