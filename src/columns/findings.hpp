// The raisings and clearings that the column operators find in one batch, in any order.
#pragma once

#include <array>
#include <vector>

#include "columns/rows.hpp"

namespace infuse::columns {

/// The arrivals of the rows that a violation binds. The second is 0 if it binds only one.
using Blamed = std::array<std::uint64_t, 2>;

/// A step, before the steps have been numbered.
struct Moment {
  enum class Kind : std::uint8_t {
    row,        ///< The row enters its contexts.
    after_row,  ///< The row leaves the range of its type.
    instant,    ///< Something falls due.
  };

  Kind kind;
  std::int64_t value;  ///< It is a row's place in the batch, or else the instant.

  static Moment of_row(std::size_t row) { return {Kind::row, static_cast<std::int64_t>(row)}; }
  static Moment after_row(std::size_t row) { return {Kind::after_row, static_cast<std::int64_t>(row)}; }
  static Moment at(std::int64_t instant) { return {Kind::instant, instant}; }
};

struct Finding {
  Moment moment;
  Blamed blamed;
  std::uint32_t constraint;
  bool raised;
  std::uint32_t step = 0;
};

/// A violation that stands.
struct Standing {
  std::uint32_t constraint;
  Blamed blamed;
};

class Findings {
 public:
  void raise(Moment moment, std::uint32_t constraint, Blamed blamed) {
    found_.push_back({moment, blamed, constraint, true});
  }
  void clear(Moment moment, std::uint32_t constraint, Blamed blamed) {
    found_.push_back({moment, blamed, constraint, false});
  }

  /// It raises a violation that stands until one of its rows expires.
  void raise_until(Moment moment, std::uint32_t constraint, Blamed blamed, std::int64_t end) {
    raise(moment, constraint, blamed);
    expiring_.push_back({end, {constraint, blamed}});
    std::ranges::push_heap(expiring_, std::greater{}, &Expiring::end);
  }

  void pass_time(std::int64_t clock) {
    while (!expiring_.empty() && expiring_.front().end <= clock) {
      const auto& [end, violation] = expiring_.front();
      clear(Moment::at(end), violation.constraint, violation.blamed);
      std::ranges::pop_heap(expiring_, std::greater{}, &Expiring::end);
      expiring_.pop_back();
    }
  }

  void add_standing(std::vector<Standing>& all) const {
    for (const Expiring& own : expiring_) all.push_back(own.violation);
  }

  [[nodiscard]] std::vector<Finding>& found() { return found_; }

 private:
  struct Expiring {
    std::int64_t end;
    Standing violation;
  };

  std::vector<Finding> found_;
  std::vector<Expiring> expiring_;  // It is a heap, with the earliest end first.
};

}  // namespace infuse::columns
