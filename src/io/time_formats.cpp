#include "io/time_formats.hpp"

#include <cctz/time_zone.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <vector>

#include "io/error.hpp"
#include "io/text.hpp"

namespace infuse::io {
namespace {

/// A way to write a part of a time.
struct Spelling {
  LazyRE2 pattern;
  const char* letters;
};

const std::array<Spelling, 1> weekdays{{{{R"([A-Za-z]{3,9}, +)"}, "%a, "}}};
const std::array<Spelling, 5> usual_dates{{
    {{R"(\d{4}([-/.])\d\d?([-/.])\d\d?)"}, R"(%Y\1%m\2%d)"},
    {{R"(\d{8}T\d{6}(?:[.,:]\d+)?)"}, "%Y%m%dT%H%M%S"},
    {{R"(\d\d?\.\d\d?\.\d{4})"}, "%d.%m.%Y"},
    {{R"(\d\d?(\.? +|[-/]?)[A-Za-z]{3,9}( +|[-/]?)\d{4})"}, R"(%d\1%b\2%Y)"},
    {{R"([A-Za-z]{3,9} +\d\d?(,? +)\d{4})"}, R"(%b %d\1%Y)"},
}};
const std::array<Spelling, 3> doubtful_dates{{
    {{R"(\d\d?([-/])\d\d?([-/])\d{4})"}, R"(%d\1%m\2%Y)"},
    {{R"(\d\d?([-/.])\d\d?([-/.])\d\d)"}, R"(%d\1%m\2%y)"},
    {{R"(\d\d?([- /])[A-Za-z]{3,9}([- /])\d\d)"}, R"(%d\1%b\2%y)"},
}};
const std::array<Spelling, 4> clocks{{
    {{R"(([Tt]\s*|,?\s+)\d\d?:\d\d:\d\d(?:[.,:]\d+)?(\s*)(?i:[AP]M))"}, R"(\1%I:%M:%S\2%p)"},
    {{R"(([Tt]\s*|,?\s+)\d\d?:\d\d(\s*)(?i:[AP]M))"}, R"(\1%I:%M\2%p)"},
    {{R"(([Tt]\s*|,?\s+)\d\d?:\d\d:\d\d(?:[.,:]\d+)?)"}, R"(\1%H:%M:%S)"},
    {{R"(([Tt]\s*|,?\s+)\d\d?:\d\d)"}, R"(\1%H:%M)"},
}};
const std::array<Spelling, 1> offsets{{{{R"((\s*)(?i:(?:UTC|GMT|Z)?[+-]\d\d?(?::?\d\d)?|UTC|GMT|Z))"}, R"(\1%z)"}}};

bool take_part(std::string_view& text, std::span<const Spelling> spellings, std::string& letters) {
  for (const Spelling& spelling : spellings) {
    std::array<re2::StringPiece, 3> groups;
    if (!spelling.pattern->Match(text, 0, text.size(), RE2::ANCHOR_START, groups.data(), groups.size())) continue;
    spelling.pattern->Rewrite(&letters, spelling.letters, groups.data(), groups.size());
    text.remove_prefix(groups[0].size());
    return true;
  }
  return false;
}

std::optional<std::string> letters_for(std::string_view text, std::span<const Spelling> dates) {
  std::string letters;
  take_part(text, weekdays, letters);
  if (!take_part(text, dates, letters)) return std::nullopt;
  if (letters.ends_with("%S") || take_part(text, clocks, letters)) take_part(text, offsets, letters);
  return text.empty() ? std::optional{letters} : std::nullopt;
}

bool starts_a_month(std::string_view word) {
  constexpr std::array<std::string_view, 12> months{"January",   "February", "March",    "April",
                                                    "May",       "June",     "July",     "August",
                                                    "September", "October",  "November", "December"};
  return std::ranges::any_of(months,
                             [word](auto month) { return same_ignoring_case(word, month.substr(0, word.size())); });
}

/// Those of three letters or more.
std::size_t words_written_by(const std::string& format) {
  static const LazyRE2 word{"[A-Za-z]{3,}"};
  std::string sample = cctz::format(format, Time{}, cctz::utc_time_zone());
  return static_cast<std::size_t>(RE2::GlobalReplace(&sample, *word, ""));
}

/// With a month like Sept cut to three letters, and the word at that place made a weekday that cctz knows.
std::string with_usual_names(std::string_view text, std::optional<std::size_t> weekday) {
  static const LazyRE2 next_word{"(?s)(.*?)([A-Za-z]{3,})"};
  std::string spelt, before, word;
  re2::StringPiece rest = text;
  for (std::size_t place = 0; RE2::Consume(&rest, *next_word, &before, &word); ++place)
    spelt += before + (place == weekday ? "Mon" : starts_a_month(word) ? word.substr(0, 3) : word);
  return spelt.append(rest.data(), rest.size());
}

[[noreturn]] void refuse_format(std::string_view fault) {
  throw UsageError(detail::printable(fmt::format("--time-format: {}", fault)));
}

}  // namespace

TimeFormat::TimeFormat(std::string_view letters) {
  const auto uses = [letters](std::string_view letter) { return letters.find(letter) != std::string_view::npos; };
  if (uses("%I") && !uses("%p")) refuse_format("%I needs %p");
  const std::string hour = uses("%p") ? "%I" : "%H", second = uses("%f") ? "%S" : "%E*S";
  const std::map<char, std::string> directives{{'Y', "%E4Y"},
                                               {'y', "%y"},
                                               {'m', "%m"},
                                               {'b', "%b"},
                                               {'B', "%b"},
                                               {'d', " %d"},
                                               {'e', " %d"},
                                               {'a', "%a"},
                                               {'A', "%a"},
                                               {'H', hour},
                                               {'I', hour},
                                               {'p', "%p"},
                                               {'M', "%M"},
                                               {'S', second},
                                               {'f', "%E*f"},
                                               {'z', "%Ez"},
                                               {'%', "%%"},
                                               {'F', "%E4Y-%m-%d"},
                                               {'T', hour + ":%M:" + second}};
  std::string used;
  for (std::size_t at = 0; at < letters.size(); ++at) {
    if (letters[at] != '%') {
      for_cctz_ += letters[at];
      continue;
    }
    const auto directive = at + 1 < letters.size() ? directives.find(letters[at + 1]) : directives.end();
    if (directive == directives.end()) {
      refuse_format(fmt::format("unknown directive {}; use %Y %y %m %b %d %a %H %I %p %M %S %f %z %F %T",
                                excerpt(letters.substr(at, 2))));
    }
    if (directive->second == "%a") weekday_ = words_written_by(for_cctz_);
    for_cctz_ += directive->second;
    used += letters[++at];
  }
  // `%H:%m` would be read, and wrongly.
  for (const std::string_view part : {"YyF", "mbBF", "deF", "HIT", "MT", "ST"}) {
    if (used.find_first_of(part) != used.find_last_of(part))
      refuse_format(fmt::format("it gives what %{} does twice; %m is the month, and %M the minute", part.front()));
  }
  clock_digits_ = letters.ends_with(" %H%M") ? 4 : letters.ends_with(" %H%M%S") ? 6 : 0;
  static const LazyRE2 with_fraction{R"(%S[.,:]%E\*f)"};
  RE2::Replace(&for_cctz_, *with_fraction, "%E*S");
}

std::optional<TimeFormat> TimeFormat::usual_for(std::string_view text) {
  const std::optional<std::string> letters = letters_for(text, usual_dates);
  return letters ? std::optional<TimeFormat>{*letters} : std::nullopt;
}

std::optional<Time> TimeFormat::parse(std::string_view text) const {
  if (text.find('\0') != std::string_view::npos) return std::nullopt;  // cctz would stop there
  Time time;
  const auto reads = [&](const std::string& spelt) {
    return cctz::parse(for_cctz_, spelt, cctz::utc_time_zone(), &time);
  };
  std::string spelt{text};
  const std::size_t clock = text.rfind(' ') + 1,
                    digits = std::min(text.find_first_of(".,:", clock), text.size()) - clock;
  if (clock > 0 && digits > 0 && digits < clock_digits_) spelt.insert(clock, clock_digits_ - digits, '0');
  if (!reads(spelt) && !reads(respelt(spelt))) return std::nullopt;
  // cctz drops the fraction of a leap second.
  static const LazyRE2 leap_second{R"(59(:?)60([.,:]\d))"};
  const bool has_lost_fraction = text.find("60") != std::string_view::npos &&
                                 time == std::chrono::floor<std::chrono::minutes>(time) &&
                                 RE2::Replace(&spelt, *leap_second, R"(59\159\2)") && reads(respelt(spelt));
  return time + std::chrono::seconds{has_lost_fraction ? 1 : 0};
}

/// Loggers write some parts in more ways than cctz reads.
std::string TimeFormat::respelt(std::string text) const {
  struct Respelling {
    std::string_view directive;
    Spelling spelling;
  };
  static const std::array<Respelling, 4> respellings{{
      {"%E*S", {{R"((\d\d?[:.]\d\d?[:.]\d\d?|\d{6})[,:](\d))"}, R"(\1.\2)"}},
      {"%Ez", {{R"((?i:UTC|GMT|Z)([+-]))"}, R"(\1)"}},
      {"%Ez", {{"(?i:UTC|GMT|z)"}, "Z"}},
      {"%Ez", {{R"(([+-])(\d(?::\d\d)?(?: |$)))"}, R"(\10\2)"}},
  }};
  for (const auto& [directive, spelling] : respellings) {
    if (has(directive)) RE2::GlobalReplace(&text, *spelling.pattern, spelling.letters);
  }
  return has("%b") || weekday_ ? with_usual_names(text, weekday_) : text;
}

std::optional<std::string> letters_for_digits(std::string_view text) {
  static const LazyRE2 digits{R"((?:19|20)\d{6}(?:\d{4}|\d{6})?)"};
  if (!RE2::FullMatch(text, *digits)) return std::nullopt;
  const std::string letters = std::string{"%Y%m%d%H%M%S"}.substr(0, text.size() - 2);
  return TimeFormat{letters}.parse(text) ? std::optional{letters} : std::nullopt;
}

std::string advice_on_time(std::string_view text) {
  std::vector<std::string> fitting;
  if (const std::optional<std::string> day_first = letters_for(text, doubtful_dates)) {
    static const LazyRE2 day_and_month{"%d(.)(%m)"};
    fitting = {*day_first, *day_first};
    if (!RE2::Replace(&fitting.back(), *day_and_month, R"(\2\1%d)")) fitting.pop_back();
    std::erase_if(fitting, [text](const std::string& letters) { return !TimeFormat{letters}.parse(text); });
  }
  if (!fitting.empty()) {
    return fmt::format("{} {} with --time-format, as in '{}'", excerpt(text),
                       fitting.size() > 1 ? "may have its day or its month first; say which"
                                          : "is in a form that can be read in several ways; name it",
                       fmt::join(fitting, "' or '"));
  }
  if (std::string letters; std::ranges::count(text, ':') > 0) {
    const std::string after_date = fmt::format(" {}", text);
    if (std::string_view rest = after_date; take_part(rest, clocks, letters) && rest.empty())
      return fmt::format("{} has no date; join two columns as in --map at=Date+Time", excerpt(text));
  }
  return fmt::format("{} is not a time like 2026-04-03T16:00:00Z; describe its form with --time-format", excerpt(text));
}

}  // namespace infuse::io
