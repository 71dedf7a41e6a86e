#include "read/time/time_formats.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <span>

#include "read/text.hpp"

namespace infuse::io {
namespace {

using base::TimeFormat;

constexpr std::size_t longest_time = 100;

/// A way to write a part of a time. `\1` and `\2` in the format stand for the separators that the pattern has found.
struct Spelling {
  LazyRE2 pattern;
  const char* format;

  /// It is set for a clock that other spellings compete with.
  const char* reading = "";
};

const std::array<Spelling, 1> weekdays{{{{R"([A-Za-z]{3,9}(,?) +)"}, R"(%a\1 )"}}};

const std::array<Spelling, 18> dates{{
    {{R"(\d{4}([-/.])\d\d?([-/.])\d\d?)"}, R"(%Y\1%m\2%d)"},
    {{R"(\d{8})"}, "%Y%m%d"},
    {{R"(\d{4}(-?)\d{3})"}, R"(%Y\1%j)"},
    {{R"(\d{4}(-?)W\d\d(-?)\d)"}, R"(%G\1W%V\2%u)"},
    {{R"(\d{4} +\d\d? +\d\d?)"}, "%Y %m %d"},
    {{R"(\d{4} +\d{1,3})"}, "%Y %j"},
    {{R"(\d\d?\.\d\d?\.\d{4})"}, "%d.%m.%Y"},
    {{R"(\d\d?(\.? +|[-/]?)[A-Za-z]{3,9}( +|[-/]?)\d{4})"}, R"(%d\1%b\2%Y)"},
    {{R"(\d\d?([- /])[A-Za-z]{3,9}([- /])\d\d)"}, R"(%d\1%b\2%y)"},
    {{R"(\d{4}([- /])[A-Za-z]{3,9}([- /])\d\d?)"}, R"(%Y\1%b\2%d)"},
    {{R"([A-Za-z]{3,9} +\d\d?(,? +)\d{4})"}, R"(%b %d\1%Y)"},
    {{R"(\d\d?([-/])\d\d?([-/])\d{4})"}, R"(%d\1%m\2%Y)"},
    {{R"(\d\d?([-/])\d\d?([-/])\d{4})"}, R"(%m\1%d\2%Y)"},
    {{R"(\d\d?([-/.])\d\d?([-/.])\d\d)"}, R"(%d\1%m\2%y)"},
    {{R"(\d\d?([-/])\d\d?([-/])\d\d)"}, R"(%m\1%d\2%y)"},
    {{R"(\d\d([-/.])\d\d?([-/.])\d\d?)"}, R"(%y\1%m\2%d)"},
    {{R"(\d{4}:\d\d:\d\d)"}, "%Y:%m:%d"},
    {{R"(\d{4}_\d\d_\d\d)"}, "%Y_%m_%d"},
}};

/// A spreadsheet may write a date with the clock of midnight, to which another column's clock is then joined.
const std::array<Spelling, 2> midnights{{
    {{R"(([Tt ]0?0:00(?::00(?:\.0+)?)?))"}, R"(\1)"},
    {{R"( 00(:00(?::00)? AM))"}, R"( 12\1)"},
}};

constexpr std::size_t clocks_with_colons = 4;
const std::array<Spelling, 13> clocks{{
    {{R"(([Tt_]\s*|,?\s+)\d\d?:\d\d:\d\d(?:[.,:]\d+)?(\s*)(?i:[AP]M))"}, R"(\1%I:%M:%S\2%p)"},
    {{R"(([Tt_]\s*|,?\s+)\d\d?:\d\d(\s*)(?i:[AP]M))"}, R"(\1%I:%M\2%p)"},
    {{R"(([Tt_]\s*|,?\s+)\d\d?:\d\d:\d\d(?:[.,:]\d+)?)"}, R"(\1%H:%M:%S)"},
    {{R"(([Tt_]\s*|,?\s+)\d\d?:\d\d)"}, R"(\1%H:%M)"},
    {{R"(([Tt_]|\s+)\d\d?\.\d\d\.\d\d(?:[.,]\d+)?)"}, R"(\1%H.%M.%S)"},
    {{R"(([Tt_])\d{6}(?:[.,:]\d+)?)"}, R"(\1%H%M%S)"},
    {{R"(([Tt_])\d{4})"}, R"(\1%H%M)"},
    {{R"(([Tt])\d\d)"}, R"(\1%H)"},
    {{R"( +\d\d? +\d\d? +\d\d?(?:\.\d+)?)"}, " %H %M %S"},
    {{R"( +\d\d? +\d\d?)"}, " %H %M"},
    // A logger that writes a clock as one number may leave out its first zeros.
    {{R"( +\d\d?)"}, " %H", "H"},
    {{R"( +\d{1,4})"}, " %H%M", "HM"},
    {{R"( +\d{1,6}(?:\.\d+)?)"}, " %H%M%S", "HMS"},
}};

const std::array<Spelling, 1> offsets{{{{R"((\s*)(?i:(?:UTC|GMT|Z)?[+-]\d\d?(?::?\d\d)?|UTC|GMT|Z))"}, R"(\1%z)"}}};

/// A format for the start of a text, and the rest of that text.
struct PartialFormat {
  std::string_view rest;
  std::string format = {};
  std::string clock_reading = {};
};

/// Gives each way in which one of the spellings goes on from one of the starts.
std::vector<PartialFormat> extended(const std::vector<PartialFormat>& starts, std::span<const Spelling> spellings) {
  std::vector<PartialFormat> longer;
  for (const PartialFormat& start : starts) {
    for (const Spelling& spelling : spellings) {
      std::array<re2::StringPiece, 3> groups;
      if (!spelling.pattern->Match(start.rest, 0, start.rest.size(), RE2::ANCHOR_START, groups.data(), groups.size()))
        continue;
      PartialFormat& own = longer.emplace_back(start);
      spelling.pattern->Rewrite(&own.format, spelling.format, groups.data(), groups.size());
      own.rest.remove_prefix(groups[0].size());
      own.clock_reading += spelling.reading;
    }
  }
  return longer;
}

std::vector<TimeCandidate> candidates_for(std::string_view shape) {
  std::vector<PartialFormat> starts = extended({{shape}}, weekdays);
  starts.push_back({shape});
  std::vector<PartialFormat> with_date = extended(starts, dates);
  std::vector<PartialFormat> with_clock = extended(with_date, clocks);
  std::ranges::move(extended(extended(with_date, midnights), std::span{clocks}.first(clocks_with_colons)),
                    std::back_inserter(with_clock));
  std::vector<PartialFormat> with_offset = extended(with_clock, offsets);

  std::vector<TimeCandidate> candidates;
  for (const std::vector<PartialFormat>* partials : {&with_date, &with_clock, &with_offset}) {
    for (const PartialFormat& partial : *partials) {
      if (!partial.rest.empty()) continue;
      const TimeFormat format{partial.format};
      candidates.push_back({format, format.date_order() + partial.clock_reading});
    }
  }
  return candidates;
}

bool reads_as_time(std::string_view text, bool with_clock, TimeCandidates& candidates) {
  return std::ranges::any_of(candidates.of(text), [&](const TimeCandidate& candidate) {
    return candidate.format.has_clock() == with_clock && candidate.format.parse(text);
  });
}

}  // namespace

const std::vector<TimeCandidate>& TimeCandidates::of(std::string_view text) {
  constexpr std::size_t most_shapes = 1000;
  shape_ = text.size() > longest_time ? "" : text;
  std::ranges::replace_if(shape_, is_digit, '0');
  if (const auto known = by_shape_.find(shape_); known != by_shape_.end()) return known->second;
  if (by_shape_.size() == most_shapes) by_shape_.clear();
  return by_shape_.emplace(shape_, candidates_for(shape_)).first->second;
}

std::vector<const TimeFormat*> date_formats_of(std::int64_t number) {
  struct DigitsFormat {
    std::int64_t least;
    std::int64_t end;
    TimeFormat format;
  };

  // Ten digits with a short year count only from 2020, since earlier ones are the seconds of our own years.
  static const std::array<DigitsFormat, 7> formats{{
      {1970'000, 2100'000, TimeFormat{"%Y%j"}},
      {1900'00'00, 2100'00'00, TimeFormat{"%Y%m%d"}},
      {1900'00'00'00, 2100'00'00'00, TimeFormat{"%Y%m%d%H"}},
      {20'00'00'00'00, 69'00'00'00'00, TimeFormat{"%y%m%d%H%M"}},
      {1900'00'00'00'00, 2100'00'00'00'00, TimeFormat{"%Y%m%d%H%M"}},
      {10'00'00'00'00'00, 69'00'00'00'00'00, TimeFormat{"%y%m%d%H%M%S"}},
      {1900'00'00'00'00'00, 2100'00'00'00'00'00, TimeFormat{"%Y%m%d%H%M%S"}},
  }};
  std::vector<const TimeFormat*> fitting;
  for (const auto& [least, end, format] : formats) {
    if (number >= least && number < end && format.parse(std::to_string(number))) fitting.push_back(&format);
  }
  return fitting;
}

std::string_view start_of_interval(std::string_view text) {
  static const LazyRE2 interval{R"((\d{4}(?:-\d\d-\d\d|-\d{3}|\d{3,4}T)[^/]*)/[\dPT][\dA-Z:.,+\- ]*)"};
  re2::StringPiece start;
  if (text.find('/', 8) == std::string_view::npos || !RE2::FullMatch(text, *interval, &start)) return text;
  return {start.data(), start.size()};
}

TimeKinds time_kinds_of(std::string_view cell, TimeCandidates& candidates) {
  cell = start_of_interval(trimmed(cell));
  const bool has_separators = cell.find(':') != std::string_view::npos || std::ranges::count(cell, '.') > 1;
  return {.is_date = reads_as_time(cell, false, candidates),
          .is_clock = has_separators && reads_as_time("2000-01-01 " + std::string{cell}, true, candidates),
          .is_whole_time = reads_as_time(cell, true, candidates),
          .is_midnight = has_separators && reads_as_time(std::string{cell} + " 10:00", true, candidates)};
}

}  // namespace infuse::io
