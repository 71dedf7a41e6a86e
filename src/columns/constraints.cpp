#include "columns/constraints.hpp"

#include <algorithm>
#include <numeric>

#include "columns/keyed_aggregate.hpp"

namespace infuse::columns {

using base::Column;
using language::Expr;
using language::Op;

Constraints::Constraints(const language::Program& program, const plan::Plan& plan, Rows& rows, std::size_t most_rows)
    : program_(program),
      plan_(plan),
      rows_(rows),
      kernels_(most_rows, [this](const Expr& input) -> const Column& { return find_input(input); }),
      steps_(program, plan, rows),
      aggregates_of_(plan.outcome_of.size()),
      reads_clock_(plan.outcome_of.size()) {
  add_contexts();
  for (const plan::KeyedAggregatePlan& own : plan.columns->aggregates)
    aggregates_.push_back(&add_keyed_aggregate(own, window_of(own.rows), rows_of({own.rows.context}), rows, kernels_));

  for (const plan::TestPlan& own : plan.layouts.types.front().tests) {
    const Expr value{.op = Op::field, .type = rows.field(own.test.field).type(), .index = own.test.field};
    const Expr is_tested = own.test.takes_missing ? Expr{} : negation(operation(Op::missing, Type::boolean, {value}));
    tested_rows_.emplace_back(&rows.field(own.test.outcome), &kernels_.test(is_tested));
  }
  for (const plan::RowTestPlan& own : plan.columns->row_tests) add_row_test(own);
  for (const plan::CoverPlan& own : plan.columns->covers) add_cover(own);
  for (const plan::PairJoinPlan& own : plan.columns->pair_joins) {
    const auto side = [&](const plan::RowSelection& selection) {
      return PairJoin::Side{rows_of(selection), *window_of(selection).keep};
    };
    pair_joins_.emplace_back(own, std::array{side(own.search.sides[0]), side(own.search.sides[1])}, rows, kernels_,
                             findings_);
  }
}

const Column& Constraints::find_input(const Expr& input) {
  if (input.op == Op::summary) return *aggregates_[input.index];
  return input.op == Op::record ? rows_.arrival_column() : rows_.field(input.index);
}

const Truths& Constraints::rows_of(const plan::RowSelection& selection) {
  return kernels_.both(kernels_.test(program_.contexts[selection.context].where), kernels_.test(selection.filter));
}

void Constraints::add_contexts() {
  for (const plan::WindowGroup& group : plan_.layouts.window_groups) {
    for (const std::uint32_t context : group.contexts) {
      kernels_.add_vectorized([this, &members = rows_of({context}), context](std::size_t rows) {
        WindowSet* __restrict const windows = rows_.windows() + rows_.batch_start();
        const std::uint8_t* const is_member = members.data();
        const std::uint32_t shift = context;
        for (std::size_t row = 0; row < rows; ++row) windows[row] |= WindowSet{is_member[row]} << shift;
      });
    }
  }

  const std::vector<plan::Mark>& marks = plan_.layouts.types.front().marks;
  for (std::uint32_t bit = 0; bit < marks.size(); ++bit) {
    if (!marks[bit].unknown_in.empty() || !marks[bit].counters.empty())
      counted_marks_.push_back({bit, rows_of({marks[bit].context, connect(Op::all, marks[bit].filter)})});
  }
}

void Constraints::add_row_test(const plan::RowTestPlan& plan) {
  const std::optional<std::uint32_t> outcome = plan_.outcome_of[plan.constraint];
  row_tests_.push_back({plan.constraint, rows_of(plan.violating), window_of(plan.violating).keep,
                        outcome ? &rows_.field(*outcome) : nullptr});
  aggregates_of_[plan.constraint] = plan.aggregates;
}

void Constraints::add_cover(const plan::CoverPlan& plan) {
  const language::Window& window = window_of(plan.owners);
  const Truths& members = rows_of({plan.owners.context});
  const Truths& owners = rows_of(plan.owners);
  const Truths& witnesses = plan.witnesses ? rows_of(*plan.witnesses) : kernels_.test(Expr{.op = Op::any});
  const Cover::Roles roles{kernels_.either(window.last ? members : owners, witnesses), members, owners, witnesses};
  covers_.emplace_back(plan, window, roles, rows_, findings_, steps_);
  reads_clock_[plan.constraint] = plan.reads_clock;
}

std::size_t Constraints::run(store::Store& store) {
  const std::size_t rows = rows_.batch_size();
  kernels_.run(rows);
  for (const auto& [bit, marked] : counted_marks_)
    store.count_mark(bit, std::accumulate(marked.data(), marked.data() + rows, std::uint32_t{0}));

  start_outcomes();
  for (const RowTest& test : row_tests_) {
    if (!test.keep) judge(test);
  }
  return run_over_contexts();
}

std::size_t Constraints::revisit() {
  kernels_.run(rows_.batch_size());
  return run_over_contexts();
}

/// A test is true unless its constraint is violated or in doubt.
void Constraints::start_outcomes() {
  for (const auto& [outcomes, is_tested] : tested_rows_) {
    std::fill_n(outcomes->wholes(), rows_.batch_size(), 1);
    std::copy_n(is_tested->data(), rows_.batch_size(), outcomes->known());
  }
}

void Constraints::judge(const RowTest& test) {
  const bool finds_doubts = test.constraint >= program_.constraints.size();
  for_each_true(test.violated, rows_.batch_size(), [&](std::size_t place) {
    const Blamed blamed{rows_.arrival(rows_.batch_start() + static_cast<RowNumber>(place)), 0};
    findings_.raise(Moment::of_row(place), test.constraint, blamed);
    findings_.clear(Moment::after_row(place), test.constraint, blamed);

    const auto row = static_cast<std::ptrdiff_t>(place);
    if (test.outcomes != nullptr && !finds_doubts) test.outcomes->set(row, false);
    if (test.outcomes != nullptr && finds_doubts && base::equal(test.outcomes->at(row), true))
      test.outcomes->set(row, Value{});
  });
}

std::size_t Constraints::run_over_contexts() {
  steps_.add_batch();
  for (const RowTest& test : row_tests_) {
    if (!test.keep) continue;
    for_each_true(test.violated, rows_.batch_size(), [&](std::size_t place) {
      const RowNumber row = rows_.batch_start() + static_cast<RowNumber>(place);
      findings_.raise_until(Moment::of_row(place), test.constraint, {rows_.arrival(row), 0},
                            rows_.times()[row] + test.keep->count());
    });
  }
  for (Cover& cover : covers_) cover.run();

  std::size_t pairs = 0;
  for (PairJoin& join : pair_joins_) pairs += join.run();
  return pairs;
}

void Constraints::end_batch(std::size_t rows, std::int64_t clock) {
  for (Cover& cover : covers_) cover.pass_time(clock);
  findings_.pass_time(clock);
  steps_.number(rows, clock);

  for (Finding& finding : findings_.found()) finding.step = steps_.step_of(finding.moment);
  std::ranges::sort(findings_.found(), {}, [](const Finding& finding) {
    return std::tie(finding.step, finding.constraint, finding.raised, finding.blamed);
  });
}

std::shared_ptr<const reason::Readings> Constraints::readings_of(const Finding& raising) const {
  const std::span<const std::uint32_t> aggregates = aggregates_of_[raising.constraint];
  if (aggregates.empty() && !reads_clock_[raising.constraint]) return nullptr;

  reason::Readings readings;
  for (const std::uint32_t place : aggregates)
    readings.values.emplace_back(aggregates_[place]->at(raising.moment.value));
  if (reads_clock_[raising.constraint]) readings.now = steps_.instants()[raising.step];
  return std::make_shared<const reason::Readings>(std::move(readings));
}

std::vector<Standing> Constraints::standing() const {
  std::vector<Standing> all;
  findings_.add_standing(all);
  for (const Cover& cover : covers_) cover.add_standing(all);
  std::ranges::sort(all, {}, [](const Standing& own) { return std::tie(own.constraint, own.blamed); });
  return all;
}

std::optional<Time> Constraints::next_due() {
  std::optional<Time> due = steps_.next_due();
  for (Cover& cover : covers_) {
    if (const std::optional<Time> change = cover.next_change()) due = std::min(due.value_or(*change), *change);
  }
  return due;
}

void Constraints::renumber(const Compaction& compaction) {
  for (PairJoin& join : pair_joins_) join.renumber(compaction);
}

std::size_t Constraints::buckets() const {
  std::size_t buckets = 0;
  for (const PairJoin& join : pair_joins_) buckets += join.buckets();
  return buckets;
}

}  // namespace infuse::columns
