#include "aggregate/accumulator.hpp"

#include <cmath>
#include <functional>

#include "aggregate/exact_sum.hpp"
#include "aggregate/monotonic_deque.hpp"
#include "aggregate/ordering.hpp"
#include "aggregate/sorted_bag.hpp"
#include "base/hash_table.hpp"

namespace infuse::aggregate {
namespace {

using base::Element;
using base::TimeAndArrival;
using language::Aggregate;

// The three kinds of item. Each is made from a value, is ordered as its aggregates need, and gives the value back.

/// Any value but a text.
struct Word {
  Word() = default;
  Word(Value value, TimeAndArrival) : key(sort_key(value)) {}

  [[nodiscard]] Value value(Type type) const { return from_sort_key(key, type); }
  auto operator<=>(const Word&) const = default;

  std::int64_t key = 0;
};

struct Text {
  Text() = default;
  Text(Value value, TimeAndArrival) : text(base::text(value)) {}

  [[nodiscard]] Value value(Type) const { return text; }
  auto operator<=>(const Text&) const = default;

  std::string text;
};

struct Dated {
  Dated(Value value, TimeAndArrival since)
      : since(since),
        held(base::is_real(value) ? Value{base::number(value) + 0.0} : value) {}  // As in a `Word`, -0.0 becomes 0.0.

  [[nodiscard]] Value value(Type) const { return held.get(); }
  auto operator<=>(const Dated& other) const { return since <=> other.since; }

  TimeAndArrival since;
  base::OwnedValue held;
};

class Count final : public Accumulator {
 public:
  void add(Value, TimeAndArrival) override { ++count_; }
  void remove(Value, TimeAndArrival) override { --count_; }
  Value work_out(Question) override { return count_; }

 private:
  std::int64_t count_ = 0;
};

template <typename Item>
class Distinct final : public Accumulator {
 public:
  void add(Value value, TimeAndArrival since) override {
    Item item{value, since};
    const std::uint64_t hash = base::hash(0, item.value(Type::integer));
    Entry* entry = find(hash, item);
    if (!entry) (entry = &entries_.insert(hash))->item = std::move(item);
    ++entry->count;
  }

  void remove(Value value, TimeAndArrival since) override {
    const Item item{value, since};
    Entry& entry = *find(base::hash(0, item.value(Type::integer)), item);
    if (--entry.count == 0) entries_.erase(entry);
  }

  Value work_out(Question) override { return entries_.size(); }

 private:
  struct Entry {
    Item item;
    std::size_t count = 0;
  };

  [[nodiscard]] Entry* find(std::uint64_t hash, const Item& item) const {
    return entries_.find(hash, [&](const Entry& entry) { return entry.item == item; });
  }

  base::HashTable<Entry> entries_;
};

class Sums final : public Accumulator {
 public:
  Sums(Type type, bool with_squares) : type_(type), squares_(with_squares ? std::make_unique<ExactSum>() : nullptr) {}

  void add(Value value, TimeAndArrival) override { change(Dyadic::of(value), 1); }
  void remove(Value value, TimeAndArrival) override { change(Dyadic::of(value), -1); }

  Value work_out(Question question) override {
    if (question.kind == Aggregate::sum)
      return type_ == Type::real ? base::finite(values_.divided_by(1)) : Value{values_.whole()};
    if (count_ == 0) return {};
    std::optional<double>& known = question.kind == Aggregate::avg ? mean_ : deviation_;
    if (!known)
      known = question.kind == Aggregate::avg ? values_.divided_by(count_) : deviation(count_, values_, *squares_);
    return base::finite(*known);
  }

 private:
  void change(Dyadic term, int times) {
    count_ += static_cast<std::uint64_t>(times);
    values_.add(term, times);
    if (squares_) squares_->add_product(term, term, times);
    mean_ = deviation_ = std::nullopt;
  }

  Type type_;
  std::uint64_t count_ = 0;
  ExactSum values_;
  std::unique_ptr<ExactSum> squares_;
  std::optional<double> mean_;  // once asked for, as each binding of the group may ask
  std::optional<double> deviation_;
};

/// The least-squares line through the values over time.
class Line final : public Accumulator {
 public:
  void add(Value value, TimeAndArrival since) override { change(value, since.time, 1); }
  void remove(Value value, TimeAndArrival since) override { change(value, since.time, -1); }

  Value work_out(Question /*question*/) override {
    constexpr double microseconds_per_second = 1e6;
    const Scaled spread = comoment(count_, times_, times_, squared_times_);
    if (spread.fraction == 0) return {};
    const Scaled joint = comoment(count_, times_, values_, products_);
    return base::finite(
        std::ldexp(joint.fraction / spread.fraction * microseconds_per_second, joint.exponent - spread.exponent));
  }

 private:
  void change(Value value, Time time, int times) {
    const Dyadic x = Dyadic::of(value);
    const Dyadic t = Dyadic::of(time);
    count_ += static_cast<std::uint64_t>(times);
    values_.add(x, times);
    times_.add(t, times);
    products_.add_product(t, x, times);
    squared_times_.add_product(t, t, times);
  }

  std::uint64_t count_ = 0;
  ExactSum values_;
  ExactSum times_;
  ExactSum products_;
  ExactSum squared_times_;
};

template <typename Item, typename Better>
class Extreme final : public Accumulator {
 public:
  explicit Extreme(Type type) : type_(type) {}

  void add(Value value, TimeAndArrival since) override { candidates_.insert(since, {value, since}); }
  void remove(Value, TimeAndArrival since) override { candidates_.erase_through(since); }

  Value work_out(Question) override {
    const Item* const best = candidates_.best();
    return best ? best->value(type_) : Value{};
  }

 private:
  Type type_;
  MonotonicDeque<Item, Better> candidates_;
};

template <typename Item>
class Sorted final : public Accumulator {
 public:
  explicit Sorted(Type type) : type_(type) {}

  void add(Value value, TimeAndArrival since) override { items_.insert({value, since}); }
  void remove(Value value, TimeAndArrival since) override { items_.erase({value, since}); }

  Value work_out(Question question) override {
    const auto [kind, share] = question;
    if (items_.size() == 0) return {};
    if (kind == Aggregate::min || kind == Aggregate::first) return items_.least().value(type_);
    if (kind == Aggregate::max || kind == Aggregate::last) return items_.greatest().value(type_);
    if (kind == Aggregate::mad) return median_distance();
    return quantile(share, [this](std::size_t place) { return items_.at(place).value(type_); });
  }

 private:
  [[nodiscard]] Value quantile(double share, const auto& value_at) const {
    return quantile_of(items_.size(), share, value_at);
  }

  [[nodiscard]] Value median_distance() const {
    const Value median = quantile(0.5, [this](std::size_t place) { return items_.at(place).value(type_); });
    if (median.missing()) return {};
    const auto offset = [&](std::size_t place) {
      return base::number(items_.at(place).value(type_)) - base::number(median);
    };

    // The nearest values are neighbours in the sorted list, so a binary search finds where they start.
    return quantile(0.5, [&](std::size_t rank) {
      std::size_t low = 0;
      std::size_t high = items_.size() - rank - 1;
      while (low < high) {
        const std::size_t middle = (low + high) / 2;
        if (-offset(middle) > offset(middle + rank + 1)) {
          low = middle + 1;
        } else {
          high = middle;
        }
      }
      return Value{std::max(std::abs(offset(low)), std::abs(offset(low + rank)))};
    });
  }

  Type type_;
  SortedBag<Item> items_;
};

template <typename Item>
std::unique_ptr<Accumulator> make(Method method, Type type) {
  switch (method) {
    case Method::count:
      return std::make_unique<Count>();
    case Method::distinct:
      return std::make_unique<Distinct<Item>>();
    case Method::least:
      return std::make_unique<Extreme<Item, std::less<>>>(type);
    case Method::greatest:
      return std::make_unique<Extreme<Item, std::greater<>>>(type);
    case Method::oldest:
      return std::make_unique<Extreme<Dated, std::less<>>>(type);
    case Method::newest:
      return std::make_unique<Extreme<Dated, std::greater<>>>(type);
    case Method::sorted_by_value:
      return std::make_unique<Sorted<Item>>(type);
    case Method::sorted_by_time:
      return std::make_unique<Sorted<Dated>>(type);
    case Method::line:
      return std::make_unique<Line>();
    default:
      return std::make_unique<Sums>(type, method == Method::sum_and_squares);
  }
}

}  // namespace

Method method_for(Aggregate kind, bool oldest_leave_first) {
  switch (kind) {
    case Aggregate::count:
      return Method::count;
    case Aggregate::count_distinct:
      return Method::distinct;
    case Aggregate::sum:
    case Aggregate::avg:
      return Method::sum;
    case Aggregate::stddev:
      return Method::sum_and_squares;
    case Aggregate::slope:
      return Method::line;
    case Aggregate::min:
      return oldest_leave_first ? Method::least : Method::sorted_by_value;
    case Aggregate::max:
      return oldest_leave_first ? Method::greatest : Method::sorted_by_value;
    case Aggregate::first:
      return oldest_leave_first ? Method::oldest : Method::sorted_by_time;
    case Aggregate::last:
      return oldest_leave_first ? Method::newest : Method::sorted_by_time;
    default:
      return Method::sorted_by_value;
  }
}

std::unique_ptr<Accumulator> make_accumulator(Method method, Type type) {
  return type == Type::text ? make<Text>(method, type) : make<Word>(method, type);
}

Value Scan::over(std::span<const Element*> elements, expr::Scope& scope, std::string* room) const {
  std::ranges::sort(elements, {}, &Element::arrival);
  const std::unique_ptr<Accumulator> accumulator = column_.make_accumulator();
  for (const Element* element : std::span{elements.begin(), std::unique(elements.begin(), elements.end())}) {
    scope.bound[variable_] = element;
    if (const Value value = column_.value(scope); !value.missing())
      accumulator->add(value, element->time_and_arrival());
  }
  return accumulator->answer(question_, room);
}

}  // namespace infuse::aggregate
