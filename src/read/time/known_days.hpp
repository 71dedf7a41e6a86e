#pragma once

#include <boost/endian/conversion.hpp>
#include <string_view>
#include <vector>

#include <infuse/value.hpp>

#include "read/block/cell_column.hpp"
#include "read/time/clock_digits.hpp"

namespace infuse::io {

/// A short cut for the times of a column that has one fixed offset from UTC. Once one time of a day has been read in
/// full, any other that starts with the same date needs only its clock to be read. The date may have any form.
class KnownDays {
 public:
  /// `as_written` is the time that the text would be in UTC.
  void remember(std::string_view text, Time as_written, Time instant);

  /// It returns false for any time that is not like those remembered. It may read 32 bytes past the text.
  bool parse(std::string_view text, Time& time) const;

  /// Does that for a column, and sets `is_other` to 1 for each time that it cannot read and to 0 for the rest.
  void parse_all(CellColumn cells, Time* times, std::uint8_t* is_other) const;

 private:
  /// The bytes of a date, with zeros after them.
  struct Date {
    std::uint64_t head = ~std::uint64_t{0};
    std::uint64_t tail = ~std::uint64_t{0};

    bool operator==(const Date&) const = default;
  };

  struct Day {
    Date date;
    Time start;
  };

  /// A time is a date, a clock with or without seconds, perhaps a fraction, and a suffix.
  struct Form {
    std::size_t date_size = 0;
    Date date_mask;
    ClockForm clock;
    std::size_t suffix_size = 0;
    std::uint64_t suffix_mask = 0;
    std::uint64_t suffix = 0;
    std::size_t shortest = SIZE_MAX;

    [[nodiscard]] Date date_of(const char* text) const {
      return {load(text) & date_mask.head, load(text + 8) & date_mask.tail};
    }
  };

  static std::uint64_t load(const char* bytes) {
    return boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(bytes));
  }
  [[nodiscard]] std::size_t place_of(const Date& date) const {
    return (date.head * 0x9E37'79B9'7F4A'7C15 + date.tail) * 0xD6E8'FEB8'6659'FD93 >> place_shift_;
  }

  /// It returns false unless the text has a known date and the suffix. `day` is the one that was needed last, and
  /// becomes this one.
  [[gnu::always_inline]] bool find_day(const Form& form, std::string_view text, Day& day) const {
    if (text.size() < form.shortest) return false;
    if (const Date date = form.date_of(text.data()); date != day.date) {
      day = days_[place_of(date)];
      if (date != day.date) return false;
    }
    return (load(text.data() + text.size() - form.suffix_size) & form.suffix_mask) == form.suffix;
  }

  Form form_;
  std::vector<Day> days_;  // Its size is a power of two. A day simply takes the place of any other.
  int place_shift_ = 0;
  std::size_t remembered_ = 0;
};

}  // namespace infuse::io
