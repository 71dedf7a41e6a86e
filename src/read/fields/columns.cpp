#include "read/fields/columns.hpp"

#include <array>
#include <map>

#include "read/error.hpp"
#include "read/fields/numbers.hpp"
#include "read/folding.hpp"
#include "read/text.hpp"

namespace infuse::io {
namespace {

/// Names match at a level if they are spelt alike there: as they are, in lower case, or by their letters and digits.
constexpr std::size_t levels = 3;
constexpr std::size_t unclaimed = levels;

std::string spelling_at(std::size_t level, std::string_view name) {
  if (level == 2) return letters_and_digits(name);
  std::string spelling{name};
  if (level == 1) std::ranges::transform(spelling, spelling.begin(), to_lower);
  return spelling;
}

/// The columns by their spelling at one level. Those with the same are in order.
using ColumnIndex = std::multimap<std::string, std::size_t>;

ColumnIndex index_at(std::size_t level, std::span<const std::string_view> names) {
  ColumnIndex index;
  for (std::size_t column = 0; column < names.size(); ++column) {
    std::string spelling = spelling_at(level, level == 1 ? trimmed(names[column]) : names[column]);
    if (level == 2 && (spelling.empty() || is_one_of(names[column], {"@id", "@record", "@add"}))) continue;
    index.emplace(std::move(spelling), column);
  }
  return index;
}

class Matcher {
 public:
  Matcher(const RecordInfo& record, std::span<const std::string_view> names, const ReadOptions& options)
      : record_(record),
        names_(names),
        options_(options),
        layout_{&record, std::vector(record.fields.size(), ColumnLayout::absent)} {
    for (std::size_t field = 0; field < record.fields.size(); ++field)
      wanted_.push_back(names_wanted(record, field, options));
    lacking_.resize(wanted_.size());
  }

  ColumnLayout match(bool is_header) && {
    std::size_t choices = 1;
    for (const std::vector<std::string>& names : wanted_) choices = std::max(choices, names.size());
    for (std::size_t choice = 0; choice < choices; ++choice) match_choice(choice);
    const std::string* const id = mapped(record_, "@id", options_);
    layout_.id_column = id ? seek_anywhere("@id", *id) : seek("@id", "@id", 0, 0);
    if (id && layout_.id_column == ColumnLayout::absent) complain(fmt::format("there is no '{}' for the id", *id));

    layout_.matched =
        layout_.columns.size() - static_cast<std::size_t>(std::ranges::count(layout_.columns, ColumnLayout::absent));
    if (is_header) take_unnamed_time();
    for (std::size_t field = 0; field < record_.fields.size() && layout_.fault.empty(); ++field) {
      const FieldInfo& info = record_.fields[field];
      const bool must_be_there = !info.optional || (is_header && mapped(record_, info.name, options_));
      if (layout_.columns[field] == ColumnLayout::absent && must_be_there)
        complain(missing_field(info, lacking_[field].empty() ? wanted_[field].front() : lacking_[field], names_));
    }
    return std::move(layout_);
  }

 private:
  /// Each field that has no column yet tries the name that is its first choice, or its second, and so on.
  void match_choice(std::size_t choice) {
    const auto is_trying = [&](std::size_t field) {
      return layout_.columns[field] == ColumnLayout::absent && choice < wanted_[field].size();
    };
    for (std::size_t level = 0; level < levels; ++level) {
      for (std::size_t field = 0; field < record_.fields.size(); ++field) {
        if (!is_trying(field)) continue;

        // A column that the rules give to one field is not another's, merely because that one is called so.
        const bool is_fallback = choice > 0 && choice == record_.reading[field].from.size();
        layout_.columns[field] =
            seek(record_.fields[field].name, wanted_[field][choice], level, is_fallback ? unclaimed : level);
      }
    }
    for (std::size_t field = 0; field < record_.fields.size(); ++field) {
      if (is_trying(field)) join(field, wanted_[field][choice], choice == 0);
    }
  }

  /// It passes over the columns that another field has matched better than `least_claim`.
  std::size_t seek(std::string_view field, std::string_view wanted, std::size_t level, std::size_t least_claim) {
    std::size_t found = ColumnLayout::absent;
    std::optional<ColumnIndex>& index = indexes_.at(level);
    if (!index) index = index_at(level, names_);
    for (auto [entry, end] = index->equal_range(spelling_at(level, wanted)); entry != end; ++entry) {
      const std::size_t column = entry->second;
      if (claimed_at_[column] < least_claim) continue;
      if (found != ColumnLayout::absent) {
        complain(fmt::format("both {} and {} could be '{}'; choose one with --map {}={} or {}={}",
                             excerpt(names_[found]), excerpt(names_[column]), wanted, field,
                             name_for_map(names_, found), field, name_for_map(names_, column)));
        break;
      }
      found = column;
    }
    if (found == ColumnLayout::absent && level == 0) found = seek_by_number(wanted);
    if (found != ColumnLayout::absent) claimed_at_[found] = std::min(claimed_at_[found], level);
    return found;
  }

  [[nodiscard]] std::size_t seek_by_number(std::string_view wanted) const {
    const std::size_t sign = wanted.rfind('#');
    if (sign == std::string_view::npos) return ColumnLayout::absent;
    std::size_t left = parse_all<std::size_t>(wanted.substr(sign + 1)).value_or(0);
    for (std::size_t column = 0; column < names_.size() && left > 0; ++column) {
      if (sign > 0 && trimmed(names_[column]) != wanted.substr(0, sign)) continue;
      --left;
      if (left == 0) return column;
    }
    return ColumnLayout::absent;
  }

  std::size_t seek_anywhere(std::string_view field, std::string_view wanted) {
    std::size_t found = ColumnLayout::absent;
    for (std::size_t level = 0; level < levels && found == ColumnLayout::absent; ++level)
      found = seek(field, wanted, level, 0);
    return found;
  }

  void join(std::size_t field, const std::string& wanted, bool is_first_choice) {
    std::vector<std::size_t> columns;
    for (const std::string& part : parts_of(wanted)) {
      columns.push_back(seek_anywhere(record_.fields[field].name, part));
      if (columns.back() != ColumnLayout::absent) continue;
      if (is_first_choice) lacking_[field] = part;
      return;
    }
    if (columns.empty()) return;
    layout_.columns[field] = columns.front();
    layout_.joined[field] = std::move(columns);
  }

  /// pandas and R write an index of times so.
  void take_unnamed_time() {
    const std::optional<std::size_t> field = record_.time_field();
    if (!field || layout_.columns[*field] != ColumnLayout::absent ||
        mapped(record_, record_.fields[*field].name, options_))
      return;
    if (layout_.matched == 0 || !is_one_of(trimmed(names_.front()), {"", "Unnamed: 0"})) return;
    layout_.columns[*field] = 0;
    layout_.has_unnamed_time = true;
  }

  void complain(std::string fault) {
    if (layout_.fault.empty()) layout_.fault = std::move(fault);
  }

  const RecordInfo& record_;
  std::span<const std::string_view> names_;
  const ReadOptions& options_;
  ColumnLayout layout_;
  std::array<std::optional<ColumnIndex>, levels> indexes_;  // Each is made when it is first needed.
  std::vector<std::vector<std::string>> wanted_;            // These are the names that each field wants.
  std::vector<std::string> lacking_;  // For each field, this is the part of `A+B` that is not there.
  std::vector<std::size_t> claimed_at_ = std::vector<std::size_t>(names_.size(), unclaimed);
};

}  // namespace

std::vector<std::size_t> ColumnLayout::columns_of(std::size_t field) const {
  if (const auto own = joined.find(field); own != joined.end()) return own->second;
  return columns[field] == absent ? std::vector<std::size_t>{} : std::vector{columns[field]};
}

std::vector<std::string> parts_of(const std::string& name) {
  std::vector<std::string> parts;
  if (name.find('+') == std::string::npos) return parts;
  for (std::size_t begin = 0, end = 0; end != std::string::npos; begin = end + 1) {
    end = name.find('+', begin);
    parts.emplace_back(trimmed(std::string_view{name}.substr(begin, end - begin)));
  }
  if (std::ranges::any_of(parts, &std::string::empty)) parts.clear();
  return parts;
}

std::string name_for_map(std::span<const std::string_view> names, std::size_t column) {
  constexpr std::size_t longest = 60;
  const std::string_view name = trimmed(names[column]);
  if (name.empty() || name.size() > longest || name.find('+') != std::string_view::npos)
    return fmt::format("#{}", column + 1);
  if (std::ranges::count(names, name, trimmed) == 1) return std::string{name};
  return fmt::format("{}#{}", name, std::ranges::count(names.first(column + 1), name, trimmed));
}

std::string missing_field(const FieldInfo& field, std::string_view wanted, std::span<const std::string_view> names) {
  return fmt::format("field '{}' is missing: there is no '{}' (--map {}=NAME gives it another name){}", field.name,
                     wanted, field.name, syntax::did_you_mean(wanted, {names.begin(), names.end()}));
}

ColumnLayout match_columns(const RecordInfo& record, std::span<const std::string_view> names,
                           const ReadOptions& options, bool is_header) {
  return Matcher{record, names, options}.match(is_header);
}

}  // namespace infuse::io
