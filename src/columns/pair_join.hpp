// The operator of a `plan::PairJoinPlan`. It pairs each new row with the older rows in its bucket, and tests the pairs
// with kernels, a batch at a time.
#pragma once

#include "columns/chains.hpp"
#include "columns/findings.hpp"
#include "columns/kernels.hpp"
#include "plan/column_plan.hpp"

namespace infuse::columns {

class PairJoin {
 public:
  struct Side {
    const Truths& rows;  ///< These rows of a batch are on this side.
    Duration keep;
  };

  /// It adds the kernels that it needs of a batch's rows to `of_rows`.
  PairJoin(const plan::PairJoinPlan& plan, std::array<Side, 2> sides, Rows& rows, Kernels& of_rows, Findings& findings);

  /// It returns how many pairs it has tested.
  std::size_t run();

  void renumber(const Compaction& compaction) {
    for (Search& search : searches_) search.chains.renumber(compaction);
  }

  /// A compaction takes this many steps, however few rows there are.
  [[nodiscard]] std::size_t buckets() const { return searches_.size() * searches_.front().chains.buckets(); }

 private:
  static constexpr std::size_t pairs_at_once = 512;

  /// A rule as it applies to pairs, where variable 0 is the newer row and variable 1 the older.
  struct PairTest {
    std::uint32_t constraint;
    const Truths& violated;
    bool newer_is_first;
    bool newer_is_second;
  };

  /// The rows of one side look for the older rows of the other.
  struct Search {
    Search(PairJoin& join, Side own_seekers, Side own_sought, const Truths& own_either);

    Side seekers;
    Side sought;
    const Truths& either;
    Chains chains;
    Kernels kernels;
    std::vector<PairTest> tests;
  };

  /// The walks along chains that are not over yet. Each is at an older row.
  struct Walks {
    std::vector<RowNumber> newer;
    std::vector<RowNumber> older;
    std::size_t size = 0;
  };

  const base::Column& gathered(const language::Expr& input, Kernels& kernels);
  void start_walks_by_key(Search& search);
  void start_walks_in_grid(Search& search);
  std::size_t finish_walks(Search& search);
  void test_pairs(Search& search);
  void pair_rows_with_themselves();

  const plan::PairJoinPlan& plan_;
  std::int64_t shorter_keep_;
  Rows& rows_;
  Findings& findings_;
  const Rows::Key* key_ = nullptr;
  std::array<const base::Column*, 2> coordinates_{};
  std::deque<Search> searches_;
  std::vector<const Truths*> violated_alone_;  // For each rule, these rows violate it as both its variables.

  Walks walks_;
  Walks pairs_;  // These wait to be tested.
};

}  // namespace infuse::columns
