// What each aggregate means, as a structure that values enter and leave. Every engine gets its answers here.
#pragma once

#include <memory>
#include <span>

#include "base/values.hpp"
#include "expr/term.hpp"

namespace infuse::aggregate {

enum class Method : std::uint8_t {
  count,
  distinct,
  sum,
  sum_and_squares,
  // These four need the oldest to leave first.
  least,
  greatest,
  oldest,
  newest,
  sorted_by_value,
  sorted_by_time,
  line,
};

Method method_for(language::Aggregate kind, bool oldest_leave_first);

struct Question {
  language::Aggregate kind;
  double share;

  auto operator<=>(const Question&) const = default;
};

class Accumulator {
 public:
  virtual ~Accumulator() = default;

  // The value is not missing, and has the accumulator's type.
  virtual void add(Value value, base::TimeAndArrival since) = 0;
  virtual void remove(Value value, base::TimeAndArrival since) = 0;

  /// A text is put in `room`, since the accumulator may soon change or go.
  Value answer(Question question, std::string* room) {
    const Value value = work_out(question);
    return base::is_text(value) ? Value{room->assign(base::text(value))} : value;
  }

  /// A text that it gives lasts only until the next change.
  virtual Value work_out(Question question) = 0;
};

/// It takes values of this type.
std::unique_ptr<Accumulator> make_accumulator(Method method, Type type);

/// One term of a group's elements, and how its values are held.
struct Column {
  Column(const language::Expr& expr, Method held_by) : term(expr), type(expr.type), method(held_by) {}

  [[nodiscard]] Value value(const expr::Scope& scope) const { return base::as_type(term(scope), type); }
  [[nodiscard]] std::unique_ptr<Accumulator> make_accumulator() const {
    return aggregate::make_accumulator(method, type);
  }

  expr::Term term;
  Type type;
  Method method;
};

/// An aggregate that is worked out afresh each time.
class Scan {
 public:
  Scan(const language::Expr& term, std::uint32_t variable, Question question)
      : column_(term, method_for(question.kind, true)), variable_(variable), question_(question) {}

  [[nodiscard]] std::uint32_t variable() const { return variable_; }

  /// The elements come in any order, and perhaps more than once.
  Value over(std::span<const base::Element*> elements, expr::Scope& scope, std::string* room) const;

 private:
  Column column_;
  std::uint32_t variable_;
  Question question_;
};

}  // namespace infuse::aggregate
