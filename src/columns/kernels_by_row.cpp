// The kernels for whatever has no loop of its own. They copy a row's inputs into an element, and run the usual code on
// that.
#include "base/blank_element.hpp"
#include "columns/kernels.hpp"
#include "expr/term.hpp"
#include "expr/test.hpp"

namespace infuse::columns {

using base::Column;
using language::Expr;

class Kernels::RowByRow {
 public:
  RowByRow(Expr expr, Kernels& kernels) : rewritten_(std::move(expr)) {
    name_inputs(rewritten_, kernels);
    element_ = base::BlankElement{inputs_.size()};
    scope_.bound[0] = element_.get();
  }

  /// In it, each input is a field of variable 0.
  [[nodiscard]] const Expr& rewritten() const { return rewritten_; }

  const expr::Scope& scope_for(std::size_t row) {
    Value* const values = element_.get()->values();
    for (std::size_t place = 0; place < inputs_.size(); ++place)
      values[place] = inputs_[place]->at(static_cast<std::ptrdiff_t>(row));
    return scope_;
  }

 private:
  void name_inputs(Expr& expr, Kernels& kernels) {
    if (!is_input(expr)) {
      for (Expr& operand : expr.operands) name_inputs(operand, kernels);
      return;
    }
    const Column& column = kernels.input(expr);
    const auto place = static_cast<std::uint32_t>(std::ranges::find(inputs_, &column) - inputs_.begin());
    if (place == inputs_.size()) inputs_.push_back(&column);
    expr = {.op = language::Op::field, .type = column.type(), .index = place};
  }

  Expr rewritten_;
  std::vector<const Column*> inputs_;
  base::BlankElement element_{0};
  expr::Scope scope_;
};

const Column& Kernels::term_by_row(const Expr& term, Type type) {
  const auto by_row = std::make_shared<RowByRow>(term, *this);
  Column& result = new_column(type);
  add([by_row, compiled = expr::Term{by_row->rewritten()}, &result](std::size_t rows) {
    result.forget_texts();
    for (std::size_t row = 0; row < rows; ++row) {
      const Value value = base::as_type(compiled(by_row->scope_for(row)), result.type());
      const bool fits = result.type() != Type::time || base::is_sound(value, Type::time);
      result.set(static_cast<std::ptrdiff_t>(row), fits ? value : Value{});
    }
  });
  return result;
}

/// If there is `only_where`, the result is false wherever that is.
const Truths& Kernels::test_by_row(const Expr& formula, const Truths* only_where) {
  const auto by_row = std::make_shared<RowByRow>(formula, *this);
  const Truths& candidates = only_where != nullptr ? *only_where : test(Expr{});
  Truths& result = new_truths();
  add([by_row, compiled = expr::compile_test(by_row->rewritten()), &candidates, &result](std::size_t rows) {
    std::fill_n(result.data(), rows, 0);
    for_each_true(candidates, rows, [&](std::size_t row) { result[row] = compiled(by_row->scope_for(row)) ? 1 : 0; });
  });
  return result;
}

}  // namespace infuse::columns
