#pragma once

#include "columns/cover.hpp"
#include "columns/pair_join.hpp"

namespace infuse::columns {

/// Puts a batch's rows into their contexts, and runs the operators of all the constraints on them.
class Constraints {
 public:
  Constraints(const language::Program& program, const plan::Plan& plan, Rows& rows, std::size_t most_rows);

  /// These two return how many pairs they have tested. A batch that is revisited has been judged and counted before.
  std::size_t run(store::Store& store);
  std::size_t revisit();

  /// It follows either of those, or else stands alone. `rows` is the size of the batch, or 0.
  void end_batch(std::size_t rows, std::int64_t clock);

  // These are about the last batch. The findings are in the promised order.
  [[nodiscard]] std::span<const Finding> findings() { return findings_.found(); }
  [[nodiscard]] const StepNumbering& steps() const { return steps_; }
  [[nodiscard]] std::shared_ptr<const reason::Readings> readings_of(const Finding& raising) const;

  /// Forgets the last batch's findings.
  void start_batch() { findings_.found().clear(); }

  [[nodiscard]] std::vector<Standing> standing() const;
  [[nodiscard]] std::optional<Time> next_due();
  [[nodiscard]] bool reads_clock(std::uint32_t constraint) const { return reads_clock_[constraint]; }

  void renumber(const Compaction& compaction);
  [[nodiscard]] std::size_t buckets() const;

 private:
  struct RowTest {
    std::uint32_t constraint;
    const Truths& violated;
    std::optional<Duration> keep;  // It has none over the record type.
    base::Column* outcomes;        // Only the test of a check has them.
  };

  struct CountedMark {
    std::uint32_t bit;
    const Truths& rows;
  };

  const base::Column& find_input(const language::Expr& input);
  const Truths& rows_of(const plan::RowSelection& selection);
  [[nodiscard]] const language::Window& window_of(const plan::RowSelection& selection) const {
    return program_.contexts[selection.context].window;
  }
  void add_contexts();
  void add_row_test(const plan::RowTestPlan& plan);
  void add_cover(const plan::CoverPlan& plan);
  std::size_t run_over_contexts();
  void start_outcomes();
  void judge(const RowTest& test);

  const language::Program& program_;
  const plan::Plan& plan_;
  Rows& rows_;
  Kernels kernels_;
  Findings findings_;
  StepNumbering steps_;

  std::vector<const base::Column*> aggregates_;                // They stand beside `ColumnPlan::aggregates`.
  std::vector<std::span<const std::uint32_t>> aggregates_of_;  // It is indexed by constraint, and so is the next.
  std::vector<bool> reads_clock_;
  std::vector<CountedMark> counted_marks_;
  std::vector<std::pair<base::Column*, const Truths*>> tested_rows_;  // Each test of a check has its outcomes here.
  std::vector<RowTest> row_tests_;
  std::deque<Cover> covers_;
  std::deque<PairJoin> pair_joins_;
};

}  // namespace infuse::columns
