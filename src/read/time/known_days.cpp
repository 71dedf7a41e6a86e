#include "read/time/known_days.hpp"

#include <algorithm>

#include "read/text.hpp"

namespace infuse::io {
namespace {

constexpr std::size_t least_days = 64;
constexpr std::size_t most_days = 1 << 16;

std::uint64_t mask_of_first(std::size_t bytes) {
  return bytes >= 8 ? ~std::uint64_t{0} : (std::uint64_t{1} << 8 * bytes) - 1;
}

/// With AM or PM, 12 is not twelve hours after 0.
bool names_half_of_day(std::string_view text) {
  return std::ranges::adjacent_find(text, [](char a, char b) {
           return (to_lower(a) == 'a' || to_lower(a) == 'p') && to_lower(b) == 'm';
         }) != text.end();
}

}  // namespace

void KnownDays::remember(std::string_view text, Time as_written, Time instant) {
  constexpr std::size_t longest = 48;
  const std::size_t colon = text.find(':');
  if (colon < 2 || colon > sizeof(Date) + 2 || text.size() < colon + 3 || text.size() > longest ||
      names_half_of_day(text))
    return;

  const std::size_t date_size = colon - 2;
  const bool has_seconds = text.size() >= colon + 6 && text[colon + 3] == ':';
  const std::size_t clock_size = has_seconds ? 8 : 5;
  std::string_view suffix = text.substr(date_size + clock_size);
  const bool has_fraction = has_seconds && suffix.size() > 1 &&
                            std::string_view{".,:"}.find(suffix[0]) != std::string_view::npos && is_digit(suffix[1]);
  const char fraction_mark = has_fraction ? suffix[0] : '\0';
  if (has_fraction) suffix.remove_prefix(std::min(suffix.find_first_not_of("0123456789", 1), suffix.size()));

  // A digit beside the clock may belong to it. A second clock is the real one, after a date that was written as
  // midnight.
  const bool is_cut_out =
      (date_size == 0 || !is_digit(text[date_size - 1])) && (suffix.empty() || !is_digit(suffix[0]));
  if (!is_cut_out || suffix.size() > 7 ||
      std::ranges::count(suffix, ':') > (suffix.find_first_of("+-") == std::string_view::npos ? 0 : 1))
    return;

  std::array<char, longest + sizeof(Date)> padded{};
  text.copy(padded.data(), text.size());
  const std::uint64_t own_suffix = load(&padded.at(text.size() - suffix.size()));
  const bool has_same_form =
      date_size == date_size_ && mask_of_first(clock_size) == clock_mask_ && own_suffix == suffix_ && !days_.empty();
  if (!has_same_form || (++remembered_ > days_.size() / 8 && days_.size() < most_days)) {
    days_.assign(has_same_form ? 4 * days_.size() : least_days, {});
    place_shift_ = std::countl_zero(days_.size()) + 1;
    remembered_ = 0;
  }
  if (!has_same_form || has_fraction) fraction_mark_ = fraction_mark;
  date_size_ = date_size;
  date_mask_ = {mask_of_first(date_size), mask_of_first(date_size - std::min<std::size_t>(date_size, 8))};
  clock_mask_ = mask_of_first(clock_size);
  suffix_size_ = suffix.size();
  suffix_mask_ = mask_of_first(suffix.size());
  suffix_ = own_suffix;
  shortest_ = date_size + clock_size + suffix.size();

  // The short cut is kept only if it gives this very time.
  const Date date = date_of(padded.data());
  Day& day = days_[place_of(date)];
  day = {date, instant - (as_written - std::chrono::floor<std::chrono::days>(as_written))};
  Time again;
  if (!parse({padded.data(), text.size()}, again) || again != instant) day = {};
}

}  // namespace infuse::io
