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
#include "aggregate/last_reals.hpp"
#include "aggregate/sliding_window.hpp"
#include "base/queue.hpp"
#include "expr/arithmetic.hpp"
#include "series/saved.hpp"

namespace infuse::series {

/// What is the same for all the series of one term.
struct Term {
  Term(const language::Expr& written, std::string& room_for_text);

  language::Op op;
  aggregate::WindowQuery query;  ///< It has the type of the argument, for every kind of term.
  std::int64_t length;           ///< It counts the window's microseconds, or its values.
  std::string* room;             ///< A value that is a text is here, until the term's next value.

  [[nodiscard]] Duration span() const { return Duration{length}; }
};

/// The sample that holds the value may be gone before the value is used.
inline Value lasting(Value value, const Term& term) {
  return base::is_text(value) ? Value{term.room->assign(base::text(value))} : value;
}

/// It serves `before`, `latest`, `step` and `rate`.
class LastValue {
 public:
  Value enter(Term& term, base::TimeAndArrival at, Value value) {
    using language::Op;
    namespace arithmetic = expr::arithmetic;
    const Value earlier = last_ ? last_->value.get() : Value{};
    Value result;
    if (term.op == Op::before || term.op == Op::latest) {
      result = lasting(term.op == Op::before || value.missing() ? earlier : value, term);
    } else if (!value.missing() && last_) {
      result = arithmetic::subtract(value, earlier);
      if (term.op == Op::rate && !result.missing())
        result = arithmetic::divide(result, arithmetic::seconds(at.time - last_->at.time));
    }

    if (value.missing()) return result;
    if (!last_) last_.emplace();
    last_->at = at;
    last_->value.assign(value);
    return result;
  }

  [[nodiscard]] SavedTerm saved(const Term& /*term*/) const { return {.last = last_}; }
  void restore(const Term& /*term*/, const SavedTerm& saved) { last_ = saved.last; }

 private:
  std::optional<Sample> last_;
};

class Run {
 public:
  Value enter(Term& term, base::TimeAndArrival at, Value value);
  [[nodiscard]] SavedTerm saved(const Term& /*term*/) const { return {length_, first_}; }
  void restore(const Term& term, const SavedTerm& saved);

 private:
  std::optional<Sample> first_;
  std::uint64_t length_ = 0;
};

/// It serves `held` and `since`, which both count from a record at which their formula was true.
class Stopwatch {
 public:
  Value enter(Term& term, base::TimeAndArrival at, Value value);
  [[nodiscard]] SavedTerm saved(const Term& term) const;
  void restore(const Term& term, const SavedTerm& saved);

 private:
  std::optional<base::TimeAndArrival> start_;
};

/// Samples in order, of which the oldest are in an accumulator.
class SampleWindow {
 public:
  [[nodiscard]] std::span<const Sample> samples() const { return samples_.items(); }
  [[nodiscard]] std::size_t size() const { return samples_.size(); }
  [[nodiscard]] Time oldest_time() const { return samples_.front().at.time; }
  void append(Sample sample) { samples_.push_back(std::move(sample)); }
  void accumulate_until(const Term& term, Time time);
  void remove_oldest(const aggregate::WindowQuery& query);
  Value answer(Term& term);

 private:
  aggregate::Accumulator& accumulator(const Term& term);

  base::Queue<Sample> samples_;
  std::size_t accumulated_ = 0;
  std::unique_ptr<aggregate::Accumulator> accumulator_;
};

/// An aggregate `over` a duration, or `over last` a count. The window is an `aggregate::SlidingWindow`, or for texts a
/// `SampleWindow`.
template <typename Window>
class Trailing {
 public:
  Value enter(Term& term, base::TimeAndArrival at, Value value) {
    if (term.op == language::Op::over_last) {
      const auto full = static_cast<std::size_t>(term.length);
      while (window_.size() > full - (value.missing() ? 0 : 1)) window_.remove_oldest(term.query);
      if (!value.missing()) add(term, at, value);
      return window_.size() == full ? answer(term) : Value{};
    }

    while (window_.size() > 0 && window_.oldest_time() <= at.time - term.span()) window_.remove_oldest(term.query);
    if (!value.missing()) add(term, at, value);
    return answer(term);
  }

  [[nodiscard]] SavedTerm saved(const Term& term) const {
    SavedTerm saved;
    if constexpr (holds_texts) {
      saved.window.assign(window_.samples().begin(), window_.samples().end());
    } else {
      // Only the order of the arrivals matters, so the window does not keep them.
      window_.entries().for_each([&](const aggregate::WindowEntry& entry) {
        saved.window.push_back(
            {{entry.time(), saved.window.size() + 1}, aggregate::from_sort_key(entry.key(), term.query.type)});
      });
    }
    return saved;
  }

  void restore(const Term& term, const SavedTerm& saved) {
    for (const Sample& sample : saved.window) add(term, sample.at, sample.value.get());
  }

 private:
  static constexpr bool holds_texts = std::is_same_v<Window, SampleWindow>;

  void add(const Term& term, base::TimeAndArrival at, Value value) {
    if constexpr (holds_texts) {
      window_.append({at, value});
      window_.accumulate_until(term, at.time);
    } else {
      window_.add(term.query, at.time, value);
    }
  }

  Value answer(Term& term) {
    if constexpr (holds_texts) {
      return window_.answer(term);
    } else {
      return window_.answer(term.query);
    }
  }

  Window window_;
};

/// An aggregate of reals `over last` a count, with one of the windows of last_reals.hpp.
template <typename Window>
class TrailingReals {
 public:
  Value enter(Term& term, base::TimeAndArrival at, Value value) {
    const auto length = static_cast<std::size_t>(term.length);
    if (!value.missing()) {
      window_.push(length, base::number(value));
      newest_ = at.time;
    }
    return window_.is_full(length) ? base::real_or_missing(window_.answer(term.query.question)) : Value{};
  }

  /// Only the order of the values matters, so they all get the time of the newest.
  [[nodiscard]] SavedTerm saved(const Term& term) const {
    SavedTerm saved;
    for (const double real : window_.contents(static_cast<std::size_t>(term.length)))
      saved.window.push_back({{newest_, saved.window.size() + 1}, Value{real + 0.0}});
    return saved;
  }

  void restore(Term& term, const SavedTerm& saved) {
    for (const Sample& sample : saved.window) enter(term, sample.at, sample.value.get());
  }

 private:
  Window window_;
  Time newest_;
};

class Increase {
 public:
  Value enter(Term& term, base::TimeAndArrival at, Value value);
  [[nodiscard]] SavedTerm saved(const Term& term) const;
  void restore(const Term& term, const SavedTerm& saved);

 private:
  std::optional<Sample> last_;
  Trailing<aggregate::SlidingWindow<aggregate::AccumulatedSummary>> gains_;
};

class TimeAverage {
 public:
  Value enter(Term& term, base::TimeAndArrival at, Value value);
  [[nodiscard]] SavedTerm saved(const Term& term) const;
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
  [[nodiscard]] SavedTerm saved(const Term& term) const;
  void restore(const Term& term, const SavedTerm& saved);

 private:
  SampleWindow window_;
};

class NextValue {
 public:
  Value enter(Term& term, base::TimeAndArrival at, Value value);
  Value look_ahead(Term& term, base::TimeAndArrival at);
  [[nodiscard]] SavedTerm saved(const Term& term) const;
  void restore(const Term& term, const SavedTerm& saved);

 private:
  base::Queue<Sample> later_;
};

}  // namespace infuse::series
