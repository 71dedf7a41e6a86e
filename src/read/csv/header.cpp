#include "read/csv/header.hpp"

#include "read/csv/labels.hpp"
#include "read/text.hpp"

namespace infuse::io {
namespace {

/// A feed that has no header must not be waited on for hours, so past this many rows only those at hand are searched.
constexpr std::size_t rows_waited_for = 50;

constexpr std::string_view usual_delimiters = ",;\t|";

bool is_padded(std::string_view cell) { return cell != trimmed(cell); }

bool is_better(const ColumnLayout& a, const ColumnLayout& b) {
  return std::pair{a.fault.empty(), a.matched} > std::pair{b.fault.empty(), b.matched};
}

class HeaderSearch {
 public:
  HeaderSearch(const Lines& lines, const std::vector<const RecordInfo*>& types, const ReadOptions& options)
      : lines_(lines.preview(Lines::Reach::waiting)), types_(types), options_(options) {}

  std::optional<Header> find() {
    std::size_t count = 0;
    try {
      for (; count <= max_rows_above_header && rows_.next(); rows_.split_by(candidate_splitters(options_))) {
        if (rows_.is_blank()) continue;
        ++count;
        if (std::optional<Header> header = try_row(count <= rows_waited_for)) return header;
        if (count > rows_waited_for) lines_->stop_waiting();
      }
    } catch (const EndOfPreview&) {
      if (count == 0)
        throw InputError(lines_->name(), 0, fmt::format("it has no row in its first {} MiB", max_line_bytes >> 20));
    }
    if (count == 0) return std::nullopt;
    fail(count);
  }

  std::optional<Header> take_given() {
    if (lines_->peek().empty()) return std::nullopt;
    Header header{best_layout(std::vector<std::string_view>(options_.columns.begin(), options_.columns.end())),
                  options_.columns};
    if (!header.layout.fault.empty())
      throw InputError(lines_->name(), 0, "with these --columns, " + header.layout.fault);
    header.next_line = lines_->number() + 1;
    header.splitter = settled(split_like(lines_->peek(), header), lines_->peek());
    lines_->stop_waiting();
    try {
      pass_over_titles(header);
    } catch (const EndOfPreview&) {
    } catch (const InputError&) {
      // The reading itself meets that, once it has taken the rows before it.
    }
    return header;
  }

 private:
  std::optional<Header> try_row(bool looks_for_hints) {
    ColumnLayout best;
    const RowSplitter* splitter = nullptr;
    for (const RowSplitter& candidate : rows_.splitters()) {
      if (ColumnLayout layout = best_layout(candidate.cells()); !splitter || is_better(layout, best)) {
        best = std::move(layout);
        splitter = &candidate;
      }
    }
    if (best.fault.empty()) {
      // Blanks around a header's name are never meant, so they show a padded file.
      RowSplitter chosen{splitter->delimiter(), options_.quotes};
      if (std::ranges::any_of(splitter->cells(), is_padded)) chosen.expect_padding();
      return Header{std::move(best),
                    {splitter->cells().begin(), splitter->cells().end()},
                    rows_.line(),
                    rows_.lines_in_row(),
                    splitter->starts_with_quote(),
                    chosen,
                    lines_->number() + 1};
    }
    const auto has_json = [](std::string_view cell) { return cell.find("{\"") != std::string_view::npos; };
    has_json_ = has_json_ || (looks_for_hints && std::ranges::any_of(rows_.cells(), has_json));
    fits_by_spaces_ = fits_by_spaces_ || has_names_between_spaces();
    if (nearest_line_ == 0 || best.matched > nearest_.matched) {
      nearest_ = std::move(best);
      nearest_line_ = rows_.line();
    }
    return std::nullopt;
  }

  [[noreturn]] void fail(std::size_t rows) const {
    std::string hint;
    if (has_json_) {
      hint = "; if it is JSON, say --input-format json, and leave nothing else on its lines";
    } else if (fits_by_spaces_) {
      hint = "; if spaces part its columns, say --delimiter space";
    } else if (nearest_.matched == 0) {
      hint = "; if the file has no header, name its columns with --columns";
      if (rows > max_rows_above_header)
        hint += fmt::format("; the limit is {} rows above a header", max_rows_above_header);
    }
    throw InputError(lines_->name(), nearest_line_, fmt::format("no usable header: {}{}", nearest_.fault, hint));
  }

  /// That is not tried unasked, since a title is words between spaces too.
  [[nodiscard]] bool has_names_between_spaces() const {
    if (rows_.cells().size() != 1) return false;
    RowSplitter spaces{' '};
    spaces.start(rows_.cells().front());
    return std::ranges::any_of(types_, [&](const RecordInfo* type) {
      return match_columns(*type, spaces.cells(), options_, true).fault.empty();
    });
  }

  [[nodiscard]] ColumnLayout best_layout(std::span<const std::string_view> names) const {
    if (types_.empty())
      throw InputError(lines_->name(), 0,
                       "no record type feeds a context; fill a managed one with --load CONTEXT=FILE");
    std::vector<ColumnLayout> layouts;
    for (const RecordInfo* type : types_) {
      ColumnLayout& layout = layouts.emplace_back(match_columns(*type, names, options_, true));
      if (layout.matched == 0 && layout.fault.empty() && !type->fields.empty())
        layout.fault = "no column is named after a field of " + type->name;
    }
    std::ranges::stable_sort(layouts, is_better);
    if (layouts.size() > 1 && layouts[1].fault.empty()) {
      throw InputError(lines_->name(), rows_.line(),
                       fmt::format("these columns fit both {} and {}; choose with --record, or as TYPE=FILE",
                                   layouts[0].record->name, layouts[1].record->name));
    }
    return layouts.front();
  }

  /// Splits the line by the delimiter that gives it as many cells as there are names.
  [[nodiscard]] RowSplitter split_like(std::string_view line, const Header& header) const {
    std::vector<RowSplitter> splitters = candidate_splitters(options_);
    const bool may_be_aligned = splitters.size() > 1 && line.find_first_of(usual_delimiters) == std::string_view::npos;
    if (may_be_aligned) splitters.emplace_back(' ', options_.quotes);
    for (RowSplitter& splitter : splitters) splitter.start(line);
    if (may_be_aligned && splitters.back().cells().size() != header.names.size()) splitters.pop_back();
    return std::move(*std::ranges::min_element(splitters, {}, [&](const RowSplitter& splitter) {
      const auto excess = std::ssize(splitter.cells()) - std::ssize(header.names);
      return std::pair{excess < 0, std::abs(excess)};
    }));
  }

  [[nodiscard]] RowSplitter settled(RowSplitter row, std::string_view line) const {
    row.start(line);
    RowSplitter chosen{row.delimiter(), options_.quotes};
    if (row.cells().size() > 1 && std::ranges::all_of(row.cells().subspan(1), is_padded)) chosen.expect_padding();
    return chosen;
  }

  /// With given columns, a title is hard to tell from a bad record. So the rows above the first record are passed over
  /// only if they are comments, or if a header stands between and they have no values or it has a name of ours.
  void pass_over_titles(Header& header) const {
    RowJudge judge{options_};
    std::uint64_t first_label_line = 0;  // It is that of the labels right above the present row.
    bool has_a_name = false;
    bool has_a_value = false;
    bool are_all_comments = true;
    for (std::size_t count = 0; count <= max_rows_above_header; ++count) {
      const std::optional<std::string_view> line = lines_->next();
      if (!line) return;
      if (is_empty(*line)) continue;
      RowSplitter row = split_like(*line, header);
      row.start(*line);
      if (row.is_open()) return;
      if (judge.is_record(row.cells(), header)) {
        const bool has_header = first_label_line > 0 && (has_a_name || !has_a_value);
        if (!has_header && !are_all_comments) return;
        header.next_line = has_header ? first_label_line : lines_->number();
        header.splitter = settled(row, *line);
        return;
      }
      const bool is_comment = line->starts_with('#');
      if (!is_comment && has_cell_for_each_column(row.cells(), header) &&
          judge.is_labels(row.cells(), header, first_label_line > 0)) {
        if (first_label_line == 0) first_label_line = lines_->number();
        has_a_name |= repeats_a_name(row.cells(), header);
      } else {
        first_label_line = 0;
        has_a_name = false;
        has_a_value |= !is_comment && judge.has_a_value(row.cells(), header.layout);
      }
      are_all_comments &= is_comment;
    }
  }

  std::unique_ptr<Lines> lines_;
  const std::vector<const RecordInfo*>& types_;
  const ReadOptions& options_;
  TableRows rows_{*lines_, candidate_splitters(options_)};

  // These are for the message, if there is no header.
  ColumnLayout nearest_;
  std::uint64_t nearest_line_ = 0;
  bool fits_by_spaces_ = false;
  bool has_json_ = false;
};

}  // namespace

std::vector<RowSplitter> candidate_splitters(const ReadOptions& options) {
  const std::string delimiters = options.delimiter                            ? std::string(1, *options.delimiter)
                                 : options.format == ReadOptions::Format::tsv ? "\t"
                                                                              : std::string{usual_delimiters};
  std::vector<RowSplitter> splitters;
  splitters.reserve(delimiters.size());
  for (const char delimiter : delimiters) splitters.emplace_back(delimiter, options.quotes);
  return splitters;
}

std::optional<Header> find_header(const Lines& lines, const std::vector<const RecordInfo*>& types,
                                  const ReadOptions& options) {
  HeaderSearch search{lines, types, options};
  return options.columns.empty() ? search.find() : search.take_given();
}

}  // namespace infuse::io
