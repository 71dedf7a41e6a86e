// Terms and formulas, compiled into a list of kernels. A kernel is a loop that does one operation for a whole batch.
//
// Each distinct term or test is worked out once. The usual arithmetic and comparisons have loops of their own. Anything
// else runs as it does for elements, a row at a time.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "base/column.hpp"
#include "base/vector_targets.hpp"
#include "columns/truths.hpp"
#include "language/expr.hpp"

namespace infuse::columns {

class Kernels {
 public:
  using Kernel = std::function<void(std::size_t rows)>;

  /// It gives the column of a field, of a variable itself, or of an `Op::summary`. It may add kernels that fill it.
  using FindInput = std::function<const base::Column&(const language::Expr& input)>;

  Kernels(std::size_t most_rows, FindInput find_input) : most_rows_(most_rows), find_input_(std::move(find_input)) {}
  Kernels(const Kernels&) = delete;
  Kernels& operator=(const Kernels&) = delete;

  /// Its values are converted to the type, as those of a computed field are.
  const base::Column& term(const language::Expr& term, Type type);
  const Truths& test(const language::Expr& formula);
  const Truths& both(const Truths& a, const Truths& b);
  const Truths& either(const Truths& a, const Truths& b);

  // These are for the kernels of others, which run in the order in which they are added.
  base::Column& new_column(Type type) { return columns_.emplace_back(type, most_rows_); }
  Truths& new_truths() { return truths_.emplace_back(most_rows_ + spare_truths); }
  void add(Kernel kernel) { kernels_.push_back(std::move(kernel)); }

  /// It is for a kernel that is a plain loop, which vector instructions can do.
  template <typename Loop>
  void add_vectorized(Loop loop) {
    add([loop](std::size_t rows) { base::run_vectorized([&loop, rows] { loop(rows); }); });
  }

  void run(std::size_t rows) const {
    for (const Kernel& kernel : kernels_) kernel(rows);
  }

 private:
  class RowByRow;

  // These are in kernels_terms.cpp.
  const base::Column& input(const language::Expr& input);
  std::optional<Type> held_type(const language::Expr& term);
  const base::Column* held(const language::Expr& term);
  const base::Column* term_by_loop(const language::Expr& term, Type type);
  const base::Column* real_arithmetic(const language::Expr& term);
  const base::Column* whole_arithmetic(const language::Expr& term);
  const base::Column& as_reals(const language::Expr& term);
  const base::Column& constant(Value value, Type type);
  template <typename Function, typename... Operands>
  const base::Column& map_reals(Function function, const Operands&... operands);
  template <typename Function>
  const base::Column& map_wholes(Function function, const base::Column& a, const base::Column& b);

  // These are in kernels_tests.cpp.
  const Truths* test_by_loop(const language::Expr& formula);
  const Truths* comparison(const language::Expr& formula);
  const Truths* inside(const language::Expr& formula);
  const Truths& connective(const language::Expr& formula);
  template <typename Compare>
  const Truths& compare(const base::Column& a, const base::Column& b);
  template <typename MakeTest>
  const Truths& test_each(MakeTest make_test);

  // These are in kernels_by_row.cpp.
  const base::Column& term_by_row(const language::Expr& term, Type type);
  const Truths& test_by_row(const language::Expr& formula, const Truths* only_where);

  std::size_t most_rows_;
  FindInput find_input_;
  std::vector<Kernel> kernels_;
  std::deque<base::Column> columns_;
  std::deque<Truths> truths_;

  std::map<language::Expr, const base::Column*> known_terms_;
  std::map<language::Expr, const base::Column*> known_as_reals_;
  std::map<language::Expr, const Truths*> known_tests_;
  std::map<std::pair<const Truths*, const Truths*>, const Truths*> known_conjunctions_;
  const Truths* always_ = nullptr;
};

inline bool is_input(const language::Expr& expr) { return expr.reads_variable() || expr.op == language::Op::summary; }

}  // namespace infuse::columns
