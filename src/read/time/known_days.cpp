#include "read/time/known_days.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "read/block/vector_kernels.hpp"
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
  const std::uint64_t fraction_mark = has_fraction ? static_cast<unsigned char>(suffix[0]) : ClockForm::no_fraction;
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
  const bool has_same_form = date_size == form_.date_size && mask_of_first(clock_size) == form_.clock.mask &&
                             own_suffix == form_.suffix && !days_.empty();
  if (!has_same_form || (++remembered_ > days_.size() / 8 && days_.size() < most_days)) {
    days_.assign(has_same_form ? 4 * days_.size() : least_days, {});
    place_shift_ = std::countl_zero(days_.size()) + 1;
    remembered_ = 0;
  }
  form_ = {
      .date_size = date_size,
      .date_mask = {mask_of_first(date_size), mask_of_first(date_size - std::min<std::size_t>(date_size, 8))},
      .clock = {mask_of_first(clock_size), has_same_form && !has_fraction ? form_.clock.fraction_mark : fraction_mark},
      .suffix_size = suffix.size(),
      .suffix_mask = mask_of_first(suffix.size()),
      .suffix = own_suffix,
      .shortest = date_size + clock_size + suffix.size()};

  // The short cut is kept only if it gives this very time.
  const Date date = form_.date_of(padded.data());
  Day& day = days_[place_of(date)];
  day = {date, instant - (as_written - std::chrono::floor<std::chrono::days>(as_written))};
  Time again;
  if (!parse({padded.data(), text.size()}, again) || again != instant) day = {};
}

// A fraction is allowed only after the seconds, so it starts one word after the clock.

bool KnownDays::parse(std::string_view text, Time& time) const {
  Day day;
  if (!find_day(form_, text, day)) return false;
  const char* const clock = text.data() + form_.date_size;
  const std::int64_t of_day =
      microseconds_of_day(form_.clock, load(clock), load(clock + 8), text.size() - form_.shortest);
  time = day.start + Duration{of_day};
  return of_day >= 0;
}

void KnownDays::parse_all(CellColumn cells, Time* times, std::uint8_t* is_other) const {
  const Form form = form_;  // The compiler can keep a copy in registers.
  Day day;
  Clocks clocks;  // NOLINT(cppcoreguidelines-pro-type-member-init): clearing it would take as long as filling it.
  for (std::size_t first = 0; first < cells.rows; first += cells_at_once) {
    const std::size_t count = std::min(cells_at_once, cells.rows - first);
    for (std::size_t row = 0; row < count; ++row) {
      const std::string_view text = cells[first + row];
      clocks.fraction_sizes[row] = find_day(form, text, day) ? text.size() - form.shortest : UINT64_MAX;
      clocks.clocks[row] = load(text.data() + form.date_size);
      clocks.fractions[row] = load(text.data() + form.date_size + 8);
      times[first + row] = day.start;
    }
    add_clocks(form.clock, clocks, count, times + first, is_other + first);
  }
}

}  // namespace infuse::io
