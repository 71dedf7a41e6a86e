#include "io/header.hpp"

#include "io/text.hpp"

namespace infuse::io {
namespace {

constexpr std::size_t max_rows_above_header = 50;
constexpr std::string_view usual_delimiters = ",;\t|";

class HeaderSearch {
 public:
  HeaderSearch(Lines& lines, TableRows& rows, const std::vector<const RecordInfo*>& types, const ReadOptions& options)
      : lines_(lines), rows_(rows), types_(types), options_(options) {}

  std::optional<Header> find() {
    Layout nearest;
    std::uint64_t nearest_line = 0;
    bool fits_by_spaces = false, has_json = false;
    for (std::size_t count = 0; count <= max_rows_above_header && rows_.next();
         rows_.split_by(candidate_splitters(options_))) {
      if (rows_.is_blank()) continue;
      ++count;
      Layout best;
      const RowSplitter* splitter = nullptr;
      for (const RowSplitter& candidate : rows_.splitters()) {
        if (Layout layout = best_layout(candidate.cells()); !splitter || is_better(layout, best))
          std::tie(best, splitter) = std::tuple{std::move(layout), &candidate};
      }
      if (best.fault.empty()) {
        Header header{std::move(best),
                      {splitter->cells().begin(), splitter->cells().end()},
                      rows_.line(),
                      rows_.lines_in_row(),
                      splitter->starts_with_quote()};
        // Blanks around a header's name are never meant, so they show a padded file.
        settle_on(*splitter, std::ranges::any_of(splitter->cells(), is_padded));
        return header;
      }
      has_json |= std::ranges::any_of(rows_.cells(),
                                      [](std::string_view cell) { return cell.find("{\"") != std::string_view::npos; });
      fits_by_spaces = fits_by_spaces || has_names_between_spaces();
      if (nearest_line == 0 || best.matched > nearest.matched)
        std::tie(nearest, nearest_line) = std::tuple{best, rows_.line()};
    }
    if (nearest_line == 0) return std::nullopt;
    const std::string_view hint =
        has_json               ? "; if it is JSON, say --input-format json, and leave nothing else on its lines"
        : fits_by_spaces       ? "; if spaces part its columns, say --delimiter space"
        : nearest.matched == 0 ? "; if the file has no header, name its columns with --columns"
                               : "";
    throw InputError(lines_.name(), nearest_line, fmt::format("no usable header: {}{}", nearest.fault, hint));
  }

  /// The delimiter is the one that gives a row as many cells as there are names.
  std::optional<Header> take_given() {
    const std::vector<std::string_view> names(options_.columns.begin(), options_.columns.end());
    Layout layout = best_layout(names);
    if (!layout.fault.empty()) throw InputError(lines_.name(), 0, "with these --columns, " + layout.fault);
    const std::string_view line = lines_.peek();
    if (line.empty()) return std::nullopt;
    std::vector<RowSplitter> splitters = rows_.splitters();
    const bool may_be_aligned = splitters.size() > 1 && line.find_first_of(usual_delimiters) == std::string_view::npos;
    if (may_be_aligned) splitters.emplace_back(' ', options_.quotes);
    for (RowSplitter& splitter : splitters) splitter.start(line);
    if (may_be_aligned && splitters.back().cells().size() != names.size()) splitters.pop_back();
    const RowSplitter& best = *std::ranges::min_element(splitters, {}, [&](const RowSplitter& splitter) {
      const auto excess = std::ssize(splitter.cells()) - std::ssize(names);
      return std::pair{excess < 0, std::abs(excess)};
    });
    settle_on(best, best.cells().size() > 1 && std::ranges::all_of(best.cells().subspan(1), is_padded));
    return Header{std::move(layout), options_.columns};
  }

 private:
  static bool is_padded(std::string_view cell) { return cell != trimmed(cell); }

  static bool is_better(const Layout& a, const Layout& b) {
    return std::pair{a.fault.empty(), a.matched} > std::pair{b.fault.empty(), b.matched};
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

  [[nodiscard]] Layout best_layout(std::span<const std::string_view> names) const {
    if (types_.empty())
      throw InputError(lines_.name(), 0, "no record type feeds a context; fill a managed one with --load CONTEXT=FILE");
    std::vector<Layout> layouts;
    for (const RecordInfo* type : types_) {
      Layout& layout = layouts.emplace_back(match_columns(*type, names, options_, true));
      if (layout.matched == 0 && layout.fault.empty() && !type->fields.empty())
        layout.fault = "no column is named after a field of " + type->name;
    }
    std::ranges::stable_sort(layouts, is_better);
    if (layouts.size() > 1 && layouts[1].fault.empty()) {
      throw InputError(lines_.name(), rows_.line(),
                       fmt::format("these columns fit both {} and {}; choose with --record, or as TYPE=FILE",
                                   layouts[0].record->name, layouts[1].record->name));
    }
    return layouts.front();
  }

  void settle_on(const RowSplitter& splitter, bool padded) {
    RowSplitter chosen{splitter.delimiter(), options_.quotes};
    if (padded) chosen.expect_padding();
    rows_.split_by({chosen});
  }

  Lines& lines_;
  TableRows& rows_;
  const std::vector<const RecordInfo*>& types_;  // which a reload can change while it waits
  const ReadOptions& options_;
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

std::optional<Header> read_header(Lines& lines, TableRows& rows, const std::vector<const RecordInfo*>& types,
                                  const ReadOptions& options) {
  HeaderSearch search{lines, rows, types, options};
  return options.columns.empty() ? search.find() : search.take_given();
}

}  // namespace infuse::io
