#include "suggest/layout.hpp"

#include <fmt/ranges.h>

#include <array>

#include "read/error.hpp"
#include "read/fields/columns.hpp"
#include "read/folding.hpp"
#include "suggest/spelling.hpp"
#include "suggest/time_column.hpp"
#include "syntax/characters.hpp"

namespace infuse::suggest {
namespace {

constexpr std::size_t max_key_candidates = 12;
constexpr std::size_t longest_key = 200;

bool is_named_as_key(const std::string& column) {
  std::string name = io::letters_and_digits(column.substr(column.rfind('.') + 1));
  if (column.ends_with("Id") || column.ends_with("ID") || column.ends_with("_id") || column.ends_with(" id"))
    return true;
  for (const std::string_view ending : {"id", "name", "number", "no"}) {
    if (name.ends_with(ending)) name.resize(name.size() - ending.size());
  }
  return io::is_one_of(name, {"", "sensor", "device", "station", "site", "node", "serial", "location", "room", "host",
                              "channel", "variable", "parameter"});
}

/// It drops a unit in brackets, and puts an underscore for each run of punctuation.
std::string plain_name(std::string_view column) {
  constexpr std::int64_t longest = 48;
  const bool has_unit = column.ends_with(')') || (column.ends_with(']') && !io::is_digit(column[column.size() - 2]));
  if (const std::size_t bracket = column.find_last_of("(["); has_unit && bracket > 0)
    column = column.substr(0, bracket);

  std::string name;
  for (const char byte : syntax::slice(column, 0, longest)) {
    if (syntax::is_word(byte) || !io::is_ascii(byte)) {
      name += byte;
    } else if (!name.empty() && !name.ends_with('_')) {
      name += '_';
    }
  }
  if (name.ends_with('_') && !column.ends_with('_')) name.pop_back();
  const bool has_name = !name.empty() && !std::ranges::all_of(name, io::is_digit) && syntax::printable(name) == name;
  return has_name ? name : "column_" + (std::ranges::all_of(name, io::is_digit) ? name : "");
}

class LayoutBuilder {
 public:
  LayoutBuilder(const ColumnSurvey& survey, const Request& request)
      : survey_(survey), request_(request), options_(request.files.front().reading) {}

  Layout build() && {
    add_time();
    for (const std::string& name : request_.per.value_or(std::vector<std::string>{})) {
      const ColumnProfile& column = column_named(name, "--per");
      if (!used_.insert(&column).second)
        throw UsageError(syntax::printable(fmt::format("--per: {} is the time, or is given twice", io::excerpt(name))));
      layout_.keys.push_back(key_candidate(column, new_name(column.name, false)));
    }
    for (const ColumnProfile& column : survey_.columns()) {
      if (!used_.contains(&column)) add(column);
    }

    // A text or a telling name makes a likelier key than a plain number does.
    std::ranges::stable_sort(layout_.keys, {}, [this](const KeyCandidate& key) {
      return request_.per ? std::pair{false, false} : std::pair{!key.is_named_as_key, key.holds_numbers};
    });
    for (; !request_.per && layout_.keys.size() > max_key_candidates; layout_.keys.pop_back()) {
      if (!layout_.keys.back().holds_numbers)
        layout_.omissions.push_back({layout_.keys.back().field.column, "it holds text"});
    }
    return std::move(layout_);
  }

 private:
  [[nodiscard]] const ColumnProfile& column_named(const std::string& name, std::string_view option) const {
    const std::vector<ColumnProfile>& columns = survey_.columns();
    auto found = std::ranges::find(columns, name, &ColumnProfile::name);
    if (found == columns.end()) {
      found = std::ranges::find(columns, io::letters_and_digits(name),
                                [](const ColumnProfile& column) { return io::letters_and_digits(column.name); });
    }
    if (found != columns.end()) return *found;

    std::vector<std::string_view> names(columns.size());
    std::ranges::transform(columns, names.begin(), &ColumnProfile::name);
    throw UsageError(syntax::printable(
        fmt::format("{}: there is no column {}{}", option, io::excerpt(name), syntax::did_you_mean(name, names))));
  }

  [[nodiscard]] std::vector<const ColumnProfile*> time_parts() const {
    if (!request_.time) return find_time_parts(survey_.columns());
    const std::string& given = *request_.time;
    if (given.empty()) return {};
    std::vector<std::string> names = io::parts_of(given);
    if (names.empty() || std::ranges::count(survey_.columns(), given, &ColumnProfile::name) > 0) names = {given};
    std::vector<const ColumnProfile*> parts(names.size());
    std::ranges::transform(names, parts.begin(),
                           [this](const std::string& name) { return &column_named(name, "--time"); });
    return parts;
  }

  void add_time() {
    const std::vector<const ColumnProfile*> parts = time_parts();
    if (parts.empty()) return;
    std::vector<std::string> names(parts.size());
    std::ranges::transform(parts, names.begin(), &ColumnProfile::name);
    used_.insert(parts.begin(), parts.end());
    const bool has_own_name = parts.size() == 1 && !names.front().starts_with('#');
    layout_.time = Field{new_name(has_own_name ? names.front() : "at", false), fmt::format("{}", fmt::join(names, "+")),
                         Type::time, false, time_column(parts, options_).reading};
  }

  void add(const ColumnProfile& column) {
    if (const std::string_view reason = reason_to_omit(column); !reason.empty()) {
      layout_.omissions.push_back({column.name, std::string{reason}});
      return;
    }
    const std::string name = new_name(column.name, column.holds_numbers());
    if (column.holds_numbers()) layout_.numbers.push_back({name, column.name, Type::real, true, reading_of(column)});
    if (could_be_key(column) && name != "value") layout_.keys.push_back(key_candidate(column, name));
  }

  [[nodiscard]] bool could_be_key(const ColumnProfile& column) const {
    return !request_.per && column.longest_cell <= longest_key && (!column.holds_numbers() || column.are_numbers_whole);
  }

  [[nodiscard]] std::string_view reason_to_omit(const ColumnProfile& column) const {
    if (column.cells == 0) return "it is empty";
    if (holds_times(column)) return "it holds other times";
    if (column.numbers_the_rows()) return "it only numbers the rows";
    return column.holds_numbers() || could_be_key(column) ? "" : "it holds text";
  }

  [[nodiscard]] KeyCandidate key_candidate(const ColumnProfile& column, const std::string& name) const {
    return {{name, column.name, Type::text, column.cells < survey_.rows()},
            column.holds_numbers(),
            is_named_as_key(column.name)};
  }

  [[nodiscard]] FieldReading reading_of(const ColumnProfile& column) const {
    const std::vector<double> own = column.missing_numbers();
    std::set<double> numbers{own.begin(), own.end()};
    std::set<std::string> words;
    if (column.has_missing_words()) words.insert(column.words.begin(), column.words.end());

    // A logger that writes -9999 for one field will do so for the others when their turn comes.
    for (const ColumnProfile& other : survey_.columns()) {
      for (const double number : other.missing_numbers()) {
        if (number <= -999 && number < column.low) numbers.insert(number);
      }
    }
    for (std::string_view given : options_.missing) {
      if (const std::size_t equals = given.find('='); equals != std::string_view::npos) {
        if (&column_named(std::string{given.substr(0, equals)}, "--missing") != &column) continue;
        given.remove_prefix(equals + 1);
      }
      if (const std::optional<double> number = io::parse_all<double>(given); number && std::isfinite(*number)) {
        numbers.insert(*number);
      } else {
        words.emplace(given);
      }
    }
    return {.missing_numbers = {numbers.begin(), numbers.end()}, .missing_words = {words.begin(), words.end()}};
  }

  /// In a check, `value` is the checked field, so only such a field may have that name.
  std::string new_name(std::string_view column, bool is_checked) {
    const std::string plain = plain_name(column);
    const bool is_taken = plain == "value" && !is_checked;
    std::string name = is_taken ? plain + "_2" : plain;
    for (int number = 2; !names_.insert(name).second; ++number) name = fmt::format("{}_{}", plain, number);
    return name;
  }

  const ColumnSurvey& survey_;
  const Request& request_;
  const ReadOptions& options_;
  Layout layout_;
  std::set<const ColumnProfile*> used_;
  std::set<std::string> names_{"forall", "exists", "in",   "not",   "and", "or",  "implies",
                               "true",   "false",  "True", "False", "now", "this"};
};

}  // namespace

std::string Field::declaration() const {
  const std::string_view type_name = type == Type::time ? "time" : type == Type::text ? "text" : "real";
  std::string text = fmt::format("{}: {}{}", name_text(name), type_name, is_optional ? "?" : "");
  if (column != name) text += " from " + syntax::json_quoted(column);
  if (!reading.time_format.empty()) text += " format " + syntax::json_quoted(reading.time_format);
  constexpr std::array<std::string_view, 5> unit_names{"s", "ms", "us", "ns", "excel"};
  if (reading.time_unit) text += fmt::format(" unit {}", unit_names.at(static_cast<std::size_t>(*reading.time_unit)));
  if (!reading.time_zone.empty()) text += " zone " + syntax::json_quoted(reading.time_zone);

  std::vector<std::string> missing;
  std::ranges::transform(reading.missing_numbers, std::back_inserter(missing),
                         [](double number) { return number_text(number, 17); });
  std::ranges::transform(reading.missing_words, std::back_inserter(missing), syntax::json_quoted);
  if (missing.size() == 1) text += " missing " + missing.front();
  if (missing.size() > 1) text += fmt::format(" missing [{}]", fmt::join(missing, ", "));
  return text;
}

Layout layout_of(const ColumnSurvey& survey, const Request& request) { return LayoutBuilder{survey, request}.build(); }

}  // namespace infuse::suggest
