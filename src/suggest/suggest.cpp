#include "suggest/suggest.hpp"

#include <fmt/ranges.h>

#include <array>
#include <map>
#include <numeric>

#include <infuse/job.hpp>

#include "read/error.hpp"
#include "read/place.hpp"
#include "read/reader.hpp"
#include "suggest/checks.hpp"
#include "suggest/limits.hpp"
#include "suggest/spelling.hpp"

namespace infuse::suggest {
namespace {

// The first pass is about this share of the work.
constexpr double survey_share = 0.3;

/// Its numbers are only about the packets, and the readings are in a text.
bool is_mosquitto_recording(const ColumnSurvey& survey) {
  return std::ranges::all_of(std::array{"topic", "payload", "payloadlen"}, [&survey](std::string_view name) {
    return std::ranges::count(survey.columns(), name, &ColumnProfile::name) > 0;
  });
}

ColumnSurvey survey_columns(const Request& request) {
  ColumnSurvey survey;
  const auto files = static_cast<double>(request.files.size());
  double files_done = 0;
  for (const io::DataFile& file : request.files) {
    if (!file.path || !file.size)
      throw io::InputError(file.name, 0,
                           "to suggest rules, infuse reads the data twice; save it to a file, and name that");
    io::read_raw_rows(
        file, [&survey](std::span<const io::RawCell> row) { survey.add(row); },
        [&](double share) { request.on_progress(survey.rows(), survey_share * (files_done + share) / files); });
    ++files_done;
  }
  if (survey.rows() == 0) throw io::InputError(request.files.front().name, 0, "it holds no records");
  if (is_mosquitto_recording(survey)) {
    throw io::InputError(request.files.front().name, 0,
                         R"(its payloads are texts, so no rules can be suggested for them; record them as JSON, with )"
                         R"(mosquitto_sub -F '{"topic":"%t","time":%U,"payload":%p}')");
  }
  return survey;
}

/// They read the time, the candidates for the key and the numbers, in that order, and check nothing.
Rules reading_rules(const Layout& layout) {
  std::vector<Field> fields;
  if (layout.time) fields.push_back(*layout.time);
  for (const KeyCandidate& key : layout.keys) {
    fields.push_back(key.field);
    fields.back().name += " as text";
    fields.back().is_optional = true;
  }
  fields.insert(fields.end(), layout.numbers.begin(), layout.numbers.end());

  std::string text = "record Reading {\n";
  for (const Field& field : fields) text += field.declaration() + ",\n";
  return Rules::parse(text + "}\nconstraint read: forall r in Reading: true", "<suggested rules>");
}

/// The second pass. It keeps the first rows until they have shown the key, and then measures those and all the others.
class Reading {
 public:
  Reading(const Request& request, const Layout& layout) : request_(request), layout_(layout) {
    row_.keys.resize(layout.keys.size());
    row_.numbers.resize(layout.numbers.size());
  }

  Measures measure() {
    const Rules rules = reading_rules(layout_);
    std::vector<std::string> names;
    io::Input files = request_.files;
    for (io::DataFile& file : files) {
      file.number = names.size();
      file.reading.missing.clear();  // The layout has those.
      names.push_back(file.name);
      io::check_options(file.reading, rules);
    }
    names_ = std::make_shared<const std::vector<std::string>>(std::move(names));

    Checker checker{rules, {.threads = 1}};
    checker.observe([this](RecordView record) { add(record); });
    JobSink sink{.results = {.on_refusal = [this](const Refusal& refusal) { note(refusal); }},
                 .on_part = [this](StreamPart& part) { show_progress(part); }};
    const std::unique_ptr<RecordStream> stream = io::open_inputs({files}, true, names_, nullptr);
    Job{std::move(checker), std::move(sink)}.run(*stream);

    if (refused_rows_ >= rows_) throw ReadError(first_refusal_.empty() ? "there are no records" : first_refusal_);
    return std::move(measurer()).finish();
  }

  /// It is empty if all could be read.
  [[nodiscard]] std::string refusals() const {
    if (refused_rows_ + refused_values_ == 0) return "";
    return fmt::format("{} and {} could not be read. The first is at {}.", syntax::counted(refused_rows_, "row"),
                       syntax::counted(refused_values_, "other value"), first_refusal_);
  }

 private:
  void show_progress(const StreamPart& part) {
    share_ = std::max(share_, part.progress.value_or(0));
    request_.on_progress(rows_, survey_share + (1 - survey_share) * share_);
  }

  void note(const Refusal& refusal) {
    const bool is_value = refusal.reason == Refusal::Reason::bad_value;
    if (is_value && refusal.field.ends_with(" as text")) return;
    if (first_refusal_.empty() || (!is_value && refused_rows_ == 0))
      first_refusal_ =
          syntax::printable(fmt::format("{}: {}", io::Place::of(refusal.tag).in(*names_), refusal.message));
    ++(is_value ? refused_values_ : refused_rows_);
  }

  void add(RecordView record) {
    constexpr std::size_t enough_cells = 600'000;
    constexpr std::size_t enough_rows = 60'000;
    ++rows_;
    auto value = record.values().begin();
    if (layout_.time) row_.time = (value++)->get<Time>();
    for (std::string& key : row_.keys) key = (value++)->get<std::optional<std::string_view>>().value_or("");
    for (double& number : row_.numbers) number = (value++)->get<std::optional<double>>().value_or(NAN);

    if (!measurer_ && first_rows_.size() < std::min(enough_rows, enough_cells / record.values().size())) {
      first_rows_.push_back(row_);
    } else {
      measurer().add(row_);
    }
  }

  Measurer& measurer() {
    if (measurer_) return *measurer_;
    SeriesKey key(layout_.keys.size());
    std::iota(key.begin(), key.end(), 0);
    if (!request_.per) key = find_series_key(layout_, first_rows_);
    Measurer& measurer = measurer_.emplace(layout_, key, find_cadence(key, first_rows_));
    for (const Row& row : std::exchange(first_rows_, {})) measurer.add(row);
    return measurer;
  }

  const Request& request_;
  const Layout& layout_;
  io::FileNames names_;
  Row row_;
  std::vector<Row> first_rows_;
  std::optional<Measurer> measurer_;
  double share_ = 0;
  std::uint64_t rows_ = 0;
  std::uint64_t refused_rows_ = 0;
  std::uint64_t refused_values_ = 0;
  std::string first_refusal_;
};

std::string description_of(const Request& request, const Layout& layout, const Measures& measures) {
  const std::string& name = request.files.front().name;
  std::string text = fmt::format("These rules were suggested from {} rows of {}", count_text(measures.rows),
                                 request.files.size() == 1 ? name : syntax::counted(request.files.size(), "file"));
  const std::string first_day = to_string(Value{measures.first_time}).substr(0, 10);
  const std::string last_day = to_string(Value{measures.last_time}).substr(0, 10);
  const bool counts_from_a_start = first_day.starts_with("1970");
  if (layout.time && !counts_from_a_start)
    text += first_day == last_day ? ", on " + first_day : fmt::format(", from {} to {}", first_day, last_day);
  text += fmt::format(". They have {}{} series", measures.has_more_series ? "more than " : "",
                      count_text(measures.series.size()));
  if (measures.cadence) text += fmt::format(", with a row every {}", duration_text(*measures.cadence));
  text += '.';
  if (layout.time && counts_from_a_start)
    text += fmt::format(" {} is taken for the time since some start; --time names another.",
                        io::excerpt(layout.time->column));
  if (!layout.time && !request.time) text += " No column looks like a time; --time names one.";
  return text;
}

/// A rule file cannot say these.
std::string options_needed(const ReadOptions& options) {
  const std::map<std::string, bool> are_given{{"--input-format", options.format.has_value()},
                                              {"--encoding", !options.encoding.empty()},
                                              {"--columns", !options.columns.empty()},
                                              {"--delimiter", options.delimiter.has_value()},
                                              {"--no-quotes", !options.quotes},
                                              {"--decimal", options.decimal_mark.has_value()},
                                              {"--records", !options.records.empty()}};
  std::vector<std::string> names;
  for (const auto& [name, is_given] : are_given) {
    if (is_given) names.push_back(name);
  }
  return names.empty() ? "" : comment(fmt::format("To check the data, give the same {} again.", list_text(names)));
}

std::string record_of(const Layout& layout, const Measures& measures, const Checks& checks) {
  std::vector<Field> fields;
  std::vector<std::string> per;
  if (layout.time) fields.push_back(*layout.time);
  for (const std::size_t place : measures.key) {
    fields.push_back(layout.keys[place].field);
    per.push_back(name_text(fields.back().name));
  }
  fields.insert(fields.end(), checks.fields.begin(), checks.fields.end());

  std::string text =
      fmt::format("\nrecord Reading {}{{\n", per.empty() ? "" : fmt::format("per {} ", fmt::join(per, ", ")));
  for (const Field& field : fields) text += fmt::format("  {},\n", field.declaration());
  return text + "}\n";
}

/// It gives a sentence for each reason.
std::vector<std::string> omissions_of(const Layout& layout, const Measures& measures, const Checks& checks) {
  std::vector<Omission> all = layout.omissions;
  all.insert(all.end(), checks.omissions.begin(), checks.omissions.end());
  for (std::size_t place = 0; place < layout.keys.size(); ++place) {
    if (!layout.keys[place].holds_numbers && std::ranges::count(measures.key, place) == 0)
      all.push_back({layout.keys[place].field.column, "it holds text"});
  }

  std::map<std::string, std::vector<std::string>> by_reason;
  for (const auto& [column, reason] : all) by_reason[reason].push_back(io::excerpt(column));
  std::vector<std::string> sentences;
  sentences.reserve(by_reason.size());
  for (const auto& [reason, columns] : by_reason) {
    sentences.push_back(
        fmt::format("{}{} is left out, because {}.", columns.size() > 1 ? "Each of " : "", list_text(columns), reason));
  }
  return sentences;
}

}  // namespace

std::string rules_for(const Request& request) {
  const std::string& name = request.files.front().name;
  const ColumnSurvey survey = survey_columns(request);
  const Layout layout = layout_of(survey, request);
  if (!layout.time && layout.numbers.empty()) {
    throw io::InputError(name, 0,
                         "no column holds times or numbers; if spaces part the columns, say --delimiter space, and if "
                         "the records are inside an object, give their path with --records");
  }

  Reading reading{request, layout};
  const Measures measures = reading.measure();
  const Checks checks = checks_for(layout, measures);
  std::vector<std::string> remarks = omissions_of(layout, measures, checks);
  if (survey.has_more_columns())
    remarks.push_back(fmt::format("Only the first {} columns were looked at.", count_text(ColumnSurvey::max_columns)));
  if (const std::string refusals = reading.refusals(); !refusals.empty()) remarks.push_back(refusals);
  if (checks.text.empty())
    throw io::InputError(name, 0, fmt::format("there is nothing to check. {}", fmt::join(remarks, " ")));

  std::string text = comment(description_of(request, layout, measures));
  text +=
      comment(fmt::format("A \"usual top\" is what {:g}% of the rows stayed within, and its limit is a few times that. "
                          "The limits come from the data alone, so change those that you know better.",
                          100 * usual_share));
  text += options_needed(request.files.front().reading) + record_of(layout, measures, checks) + checks.text;
  if (!remarks.empty()) text += '\n';
  for (const std::string& remark : remarks) text += comment(remark);
  return text;
}

}  // namespace infuse::suggest
