#include "columns/keyed_aggregate.hpp"

#include "aggregate/sliding_window.hpp"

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

template <typename Window>
[[gnu::flatten]] void slide(const Inputs& shared, std::vector<Window>& windows, std::size_t rows) {
  const Inputs inputs = shared;  // The compiler can keep a copy in registers.
  windows.resize(inputs.key.ids.size());
  const KeyId* const keys = &inputs.key.of_row[inputs.rows.batch_start()];
  const std::int64_t* const times = inputs.rows.times() + inputs.rows.batch_start();
  const std::uint8_t* const members = inputs.members.data();
  const std::uint8_t* const counts = inputs.counts.data();

  for (std::ptrdiff_t row = 0; std::cmp_less(row, rows); ++row) {
    Window& window = windows[keys[row]];
    const Time time = as_time(times[row]);
    while (inputs.keep && window.size() > 0 && window.oldest_time() + *inputs.keep <= time)
      window.remove_oldest(inputs.query);
    if (members[row] != 0 && window.size() == inputs.most_members) window.remove_oldest(inputs.query);

    if (inputs.leaves_out_own_row) inputs.answers.set(row, window.answer(inputs.query));
    if (members[row] != 0) window.add(inputs.query, time, counts[row] != 0 ? inputs.values.at(row) : Value{});
    if (!inputs.leaves_out_own_row) inputs.answers.set(row, window.answer(inputs.query));
  }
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

  kernels.add(aggregate::with_window_for(
      plan.question.kind, inputs.most_members, [&inputs]<typename Window>(const Window& /*kind*/) -> Kernels::Kernel {
        return [inputs, windows = std::make_shared<std::vector<Window>>()](std::size_t count) {
          slide(inputs, *windows, count);
        };
      }));
  return inputs.answers;
}

}  // namespace infuse::columns
