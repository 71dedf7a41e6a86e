#pragma once

#include <array>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "read/fields/numbers.hpp"

namespace infuse::io {

/// A short cut for the times of a column that has one fixed offset from UTC. Once one time of a day has been read in
/// full, any other that starts with the same date needs only its clock to be read. The date may have any form.
class KnownDays {
 public:
  /// `as_written` is the time that the text would be in UTC.
  void remember(std::string_view text, Time as_written, Time instant);

  /// It returns false for any time that is not like those remembered. It may read 16 bytes past the text.
  [[gnu::always_inline]] bool parse(std::string_view text, Time& time) const {
    if (text.size() < shortest_) return false;
    const Date date = date_of(text.data());
    const Day& day = days_[place_of(date)];
    if (day.date != date) return false;

    // Taking away "00:00:00" leaves each digit as its value, and each colon as 0.
    const std::uint64_t clock = (load(text.data() + date_size_) ^ 0x3030'3A30'303A'3030) & clock_mask_;
    const std::uint64_t pairs = clock * 10 + (clock >> 8);
    const std::uint64_t hours = pairs & 0xFF;
    if ((((clock + 0x767A'7F76'7A7F'767D) | clock) & 0x8080'8080'8080'8080) != 0 || hours > 23) return false;
    const std::uint64_t seconds = hours * 3600 + (pairs >> 24 & 0xFF) * 60 + (pairs >> 48 & 0xFF);
    time = day.start + std::chrono::seconds{seconds};

    const std::size_t end = text.size() - suffix_size_;
    if ((load(text.data() + end) & suffix_mask_) != suffix_) return false;
    return text.size() == shortest_ ||
           add_fraction(text.substr(shortest_ - suffix_size_, text.size() - shortest_), time);
  }

 private:
  using Date = std::array<std::uint64_t, 2>;

  struct Day {
    Date date{~std::uint64_t{0}, ~std::uint64_t{0}};
    Time start;
  };

  static std::uint64_t load(const char* bytes) {
    return boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(bytes));
  }
  [[nodiscard]] Date date_of(const char* text) const {
    return {load(text) & date_mask_[0], load(text + 8) & date_mask_[1]};
  }
  [[nodiscard]] std::size_t place_of(const Date& date) const {
    return (date[0] * 0x9E37'79B9'7F4A'7C15 + date[1]) * 0xD6E8'FEB8'6659'FD93 >> place_shift_;
  }

  [[nodiscard]] bool add_fraction(std::string_view fraction, Time& time) const {
    const std::size_t count = fraction.size() - 1;
    const Digits digits{fraction.data() + 1};
    if (fraction.front() != fraction_mark_ || count == 0 || count > 6 || digits.count() != count || fraction_mark_ == 0)
      return false;
    time += Duration{digits.value(count) * powers_of_ten[6 - count]};
    return true;
  }

  // These are the form of the times: a date, a clock with or without seconds, perhaps a fraction, and a suffix.
  std::size_t date_size_ = 0;
  Date date_mask_{};
  std::uint64_t clock_mask_ = 0;
  char fraction_mark_ = 0;
  std::size_t suffix_size_ = 0;
  std::uint64_t suffix_mask_ = 0;
  std::uint64_t suffix_ = 0;
  std::size_t shortest_ = SIZE_MAX;

  std::vector<Day> days_;  // Its size is a power of two. A day simply takes the place of any other.
  int place_shift_ = 0;
  std::size_t remembered_ = 0;
};

}  // namespace infuse::io
