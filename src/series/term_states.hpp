// What each kind of series term remembers of one series, and how it gets its value from that.
//
// They all have the same functions. `enter` takes the series' next record, whose argument may be missing, and gives the
// term's value for it. A look-ahead term has no value yet, and gives it later in `look_ahead`.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "aggregate/accumulator.hpp"
#include "aggregate/exact_sum.hpp"
#include "base/queue.hpp"
#include "series/saved.hpp"

namespace infuse::series {

/// What is the same for all the series of one term.
struct Term {
  explicit Term(const language::Expr& written);

  language::Op op;
  Type argument_type;
  aggregate::Question question;
  std::int64_t length;  ///< It counts the window's microseconds, or its values.
  std::string room;     ///< A value that is a text is here, until the term's next value.

  [[nodiscard]] Duration span() const { return Duration{length}; }
};

/// It serves `before`, `latest`, `step` and `rate`.
class LastValue {
 public:
  Value enter(Term& term, base::TimeAndArrival at, Value value);
  [[nodiscard]] SavedTerm saved() const { return {.last = last_}; }
  void restore(const Term& /*term*/, const SavedTerm& saved) { last_ = saved.last; }

 private:
  std::optional<Sample> last_;
};

class Run {
 public:
  Value enter(Term& term, base::TimeAndArrival at, Value value);
  [[nodiscard]] SavedTerm saved() const { return {length_, first_}; }
  void restore(const Term& term, const SavedTerm& saved);

 private:
  std::optional<Sample> first_;
  std::uint64_t length_ = 0;
};

/// It serves `held` and `since`, which both count from a record at which their formula was true.
class Stopwatch {
 public:
  Value enter(Term& term, base::TimeAndArrival at, Value value);
  [[nodiscard]] SavedTerm saved() const;
  void restore(const Term& term, const SavedTerm& saved);

 private:
  std::optional<base::TimeAndArrival> start_;
};

/// Samples in order, of which the oldest are in an accumulator.
class SampleWindow {
 public:
  [[nodiscard]] std::span<const Sample> samples() const { return samples_.items(); }
  void append(Sample sample) { samples_.push_back(std::move(sample)); }
  void accumulate_until(const Term& term, Time time);
  void drop_oldest();
  Value answer(Term& term);

 private:
  aggregate::Accumulator& accumulator(const Term& term);

  base::Queue<Sample> samples_;
  std::size_t accumulated_ = 0;
  std::unique_ptr<aggregate::Accumulator> accumulator_;
};

/// An aggregate `over` a duration, or `over last` a count.
class Trailing {
 public:
  Value enter(Term& term, base::TimeAndArrival at, Value value);
  [[nodiscard]] SavedTerm saved() const;
  void restore(const Term& term, const SavedTerm& saved);

 private:
  SampleWindow window_;
};

class Increase {
 public:
  Value enter(Term& term, base::TimeAndArrival at, Value value);
  [[nodiscard]] SavedTerm saved() const;
  void restore(const Term& term, const SavedTerm& saved);

 private:
  std::optional<Sample> last_;
  Trailing gains_;
};

class TimeAverage {
 public:
  Value enter(Term& term, base::TimeAndArrival at, Value value);
  [[nodiscard]] SavedTerm saved() const;
  void restore(const Term& term, const SavedTerm& saved);

 private:
  void append(Sample sample);
  void add_area(const Sample& sample, Time until, int times);

  base::Queue<Sample> samples_;  // The first is the one that held when the window began.
  aggregate::ExactSum area_;     // It is that of each sample but the last, until the next one.
};

class Around {
 public:
  Value enter(Term& term, base::TimeAndArrival at, Value value);
  Value look_ahead(Term& term, base::TimeAndArrival at);
  [[nodiscard]] SavedTerm saved() const;
  void restore(const Term& term, const SavedTerm& saved);

 private:
  SampleWindow window_;
};

class NextValue {
 public:
  Value enter(Term& term, base::TimeAndArrival at, Value value);
  Value look_ahead(Term& term, base::TimeAndArrival at);
  [[nodiscard]] SavedTerm saved() const;
  void restore(const Term& term, const SavedTerm& saved);

 private:
  base::Queue<Sample> later_;
};

}  // namespace infuse::series
