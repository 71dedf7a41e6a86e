#include "columns/keyed_aggregate.hpp"

#include "aggregate/last_reals.hpp"
#include "aggregate/sliding_window.hpp"
#include "base/column_cells.hpp"

namespace infuse::columns {
namespace {

using base::Column;
using language::Aggregate;

/// An average of durations is a real here, as it is for elements.
Type type_of_answers(Aggregate kind, Type values) {
  switch (kind) {
    case Aggregate::count:
    case Aggregate::count_distinct:
      return Type::integer;
    case Aggregate::sum:
      return values == Type::real ? Type::real : Type::integer;
    case Aggregate::min:
    case Aggregate::max:
    case Aggregate::first:
    case Aggregate::last:
      return values;
    default:
      return Type::real;
  }
}

struct Inputs {
  aggregate::WindowQuery query;
  std::size_t most_members;
  std::optional<Duration> keep;
  bool leaves_out_own_row;

  const Rows& rows;
  const Rows::Key& key;
  const Truths& members;
  const Truths& counts;  ///< A member that fails the filter still takes up a place in a `keep last`.
  const Column& values;
  Column& answers;
};

template <typename Window, typename Values, typename Answers>
[[gnu::flatten, gnu::noinline]] void slide(const Inputs& inputs, Window* windows, std::size_t rows,
                                           const Values& values, Answers& answers) {
  const aggregate::WindowQuery query{inputs.query.question, base::type_in(values, inputs.query.type)};
  const std::size_t most_members = inputs.most_members;
  const std::optional<Duration> keep = inputs.keep;
  const bool leaves_out_own_row = inputs.leaves_out_own_row;
  const KeyId* const keys = &inputs.key.of_row[inputs.rows.batch_start()];
  const std::int64_t* const times = inputs.rows.times() + inputs.rows.batch_start();
  const std::uint8_t* const members = inputs.members.data();
  const std::uint8_t* const counts = inputs.counts.data();

  for (std::ptrdiff_t row = 0; std::cmp_less(row, rows); ++row) {
    Window& window = windows[keys[row]];
    const Time time = as_time(times[row]);
    const bool is_member = members[row] != 0;
    while (keep && window.size() > 0 && window.oldest_time() + *keep <= time) window.remove_oldest(query);
    if (is_member && window.size() == most_members) window.remove_oldest(query);

    if (leaves_out_own_row) answers.set(row, window.answer(query));
    if (is_member) window.add(query, time, counts[row] != 0 ? values.at(row) : Value{});
    if (!leaves_out_own_row) answers.set(row, window.answer(query));
  }
}

Kernels::Kernel sliding_kernel(const Inputs& inputs) {
  const auto make = [&inputs]<typename Window>(const Window& /*kind*/) -> Kernels::Kernel {
    return [inputs, windows = std::make_shared<std::vector<Window>>()](std::size_t rows) {
      windows->resize(inputs.key.ids.size());
      base::with_cells(inputs.values, inputs.answers, [&](const auto& values, auto&& answers) {
        slide(inputs, windows->data(), rows, values, answers);
      });
    };
  };
  return aggregate::with_window_for(inputs.query.question.kind, inputs.most_members, make);
}

template <typename Window>
void push_reals(const Inputs& inputs, Window* windows, std::size_t length, std::size_t rows) {
  const aggregate::Question question = inputs.query.question;
  const KeyId* const keys = &inputs.key.of_row[inputs.rows.batch_start()];
  const double* const values = inputs.values.reals();
  double* const answers = inputs.answers.reals();

  if (inputs.leaves_out_own_row) {
    for (std::size_t row = 0; row < rows; ++row) {
      Window& window = windows[keys[row]];
      answers[row] = window.answer(question);
      window.push(length, values[row]);
    }
    return;
  }
  for (std::size_t row = 0; row < rows; ++row) {
    Window& window = windows[keys[row]];
    window.push(length, values[row]);
    answers[row] = window.answer(question);
  }
}

/// It is for a plain `keep last`, and is null if the aggregate has no such kernel.
Kernels::Kernel last_reals_kernel(const Inputs& inputs) {
  const std::size_t length = inputs.most_members - (inputs.leaves_out_own_row ? 1 : 0);
  const auto make = [&inputs, length]<typename Window>(const Window& /*kind*/) -> Kernels::Kernel {
    return [inputs, length, windows = std::make_shared<std::vector<Window>>()](std::size_t rows) {
      windows->resize(inputs.key.ids.size());
      base::run_vectorized([&] { push_reals(inputs, windows->data(), length, rows); });
    };
  };
  return inputs.values.is_real() ? aggregate::with_last_reals_for(inputs.query.question.kind, length, make) : nullptr;
}

/// It counts the rows of a plain `keep last`.
Kernels::Kernel counting_kernel(const Inputs& inputs) {
  return [inputs, by_key = std::make_shared<std::vector<std::size_t>>()](std::size_t rows) {
    by_key->resize(inputs.key.ids.size());
    const std::size_t most_members = inputs.most_members;
    const std::size_t left_out = inputs.leaves_out_own_row ? 1 : 0;
    const KeyId* const keys = &inputs.key.of_row[inputs.rows.batch_start()];
    std::int64_t* const answers = inputs.answers.wholes();
    for (std::size_t row = 0; row < rows; ++row)
      answers[row] = static_cast<std::int64_t>(std::min(++(*by_key)[keys[row]], most_members) - left_out);
    std::fill_n(inputs.answers.known(), rows, 1);
  };
}

}  // namespace

const Column& add_keyed_aggregate(const plan::KeyedAggregatePlan& plan, const language::Window& window,
                                  const Truths& members, Rows& rows, Kernels& kernels) {
  const Inputs inputs{{plan.question, plan.term.type},
                      window.last.value_or(SIZE_MAX),
                      window.keep,
                      plan.leaves_out_own_row,
                      rows,
                      rows.key(plan.key),
                      members,
                      kernels.test(plan.rows.filter),
                      kernels.term(plan.term, plan.term.type),
                      kernels.new_column(type_of_answers(plan.question.kind, plan.term.type))};

  // A `keep last` is plain if it has no duration, and every row enters it and counts.
  const Truths& every_row = kernels.test(language::Expr{});
  const bool is_plain = window.last && !window.keep && &members == &every_row && &inputs.counts == &every_row;
  const bool counts_rows = plan.question.kind == Aggregate::count && plan.term.op == language::Op::constant &&
                           !inputs.values.at(0).missing();
  Kernels::Kernel kernel = !is_plain ? nullptr : counts_rows ? counting_kernel(inputs) : last_reals_kernel(inputs);
  kernels.add(kernel ? std::move(kernel) : sliding_kernel(inputs));
  return inputs.answers;
}

}  // namespace infuse::columns
