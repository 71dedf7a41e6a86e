#include "columns/pair_join.hpp"

#include <algorithm>

namespace infuse::columns {
namespace {

using base::Column;
using language::Expr;
using language::Op;

// The cells of the plane share a fixed number of buckets. The four cells of any square get four different ones.
constexpr std::uint32_t grid_buckets = 1 << 14;
constexpr std::uint32_t grid_stride = 0x9E3779B1;

/// A cell is a little more than twice the radius wide. So all that is near a point lies in the square of four cells
/// whose centre is nearest to it, whatever the rounding.
constexpr double radii_per_cell = 2.02;

/// It is the nearest whole number, of which only the low bits matter. Far places share the outermost cells.
std::uint32_t cell_at(double place) {
  constexpr double furthest = 0x1p40;
  constexpr double rounding = 0x1.8p52;
  return static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(std::clamp(place, -furthest, furthest) + rounding));
}

}  // namespace

PairJoin::Search::Search(PairJoin& join, Side own_seekers, Side own_sought, const Truths& own_either)
    : seekers(own_seekers),
      sought(own_sought),
      either(own_either),
      kernels(pairs_at_once,
              [this, &join](const Expr& input) -> const Column& { return join.gathered(input, kernels); }) {}

PairJoin::PairJoin(const plan::PairJoinPlan& plan, std::array<Side, 2> sides, Rows& rows, Kernels& of_rows,
                   Findings& findings)
    : plan_(plan), shorter_keep_(std::min(sides[0].keep, sides[1].keep).count()), rows_(rows), findings_(findings) {
  const Truths* has_place = &of_rows.test(Expr{});
  if (plan.search.key.empty()) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const Expr& coordinate = plan.search.coordinates.at(axis);
      coordinates_.at(axis) = &of_rows.term(coordinate, Type::real);
      has_place =
          &of_rows.both(*has_place, of_rows.test(negation(operation(Op::missing, Type::boolean, {coordinate}))));
    }
  } else {
    key_ = &rows.key(plan.search.key);
  }

  const Side first{of_rows.both(*has_place, sides[0].rows), sides[0].keep};
  const Side second{of_rows.both(*has_place, sides[1].rows), sides[1].keep};
  const Truths& either = of_rows.either(first.rows, second.rows);
  const bool are_sides_alike = plan.search.sides[0] == plan.search.sides[1];
  Search& from_first = searches_.emplace_back(*this, first, second, either);
  Search& from_second = are_sides_alike ? from_first : searches_.emplace_back(*this, second, first, either);

  for (const auto& [constraint, violated, is_symmetric] : plan.rules) {
    const bool one_test_serves = are_sides_alike && is_symmetric;
    from_first.tests.push_back({constraint, from_first.kernels.test(violated), true, one_test_serves});
    if (!one_test_serves)
      from_second.tests.push_back({constraint, from_second.kernels.test(swapped(violated, 0, 1)), false, true});

    Expr alone = violated;
    rename_variable(alone, 1, 0);
    violated_alone_.push_back(&of_rows.both(of_rows.both(first.rows, second.rows), of_rows.test(alone)));
  }
  pairs_.newer.resize(pairs_at_once);
  pairs_.older.resize(pairs_at_once);
}

const Column& PairJoin::gathered(const Expr& input, Kernels& kernels) {
  const Column& from = input.op == Op::record ? rows_.arrival_column() : rows_.field(input.index);
  Column& to = kernels.new_column(from.type());
  kernels.add([this, &from, &to, &side = input.variable == 0 ? pairs_.newer : pairs_.older](std::size_t pairs) {
    gather(from, rows_.batch_start(), {side.data(), pairs}, to);
  });
  return to;
}

std::size_t PairJoin::run() {
  constexpr std::size_t most_walks_per_row = 4;
  if (walks_.newer.size() <= most_walks_per_row * rows_.batch_size()) {
    walks_.newer.resize(most_walks_per_row * rows_.batch_size() + 1);
    walks_.older.resize(walks_.newer.size());
  }

  std::size_t pairs = 0;
  for (Search& search : searches_) {
    search.chains.make_room(key_ != nullptr ? key_->ids.size() : grid_buckets, rows_.end());
    if (key_ != nullptr) {
      start_walks_by_key(search);
    } else {
      start_walks_in_grid(search);
    }
    pairs += finish_walks(search);
  }
  pair_rows_with_themselves();
  return pairs;
}

// The loops below write each walk, and count it only if it is wanted. A branch would often be mispredicted.

void PairJoin::start_walks_by_key(Search& search) {
  const RowNumber first = rows_.batch_start();
  const std::int64_t* const times = rows_.times();
  const KeyId* const keys = key_->of_row.data();
  const std::uint8_t* const seeks = search.seekers.rows.data();
  const std::uint8_t* const is_sought = search.sought.rows.data();
  const std::int64_t keep = search.sought.keep.count();
  RowNumber* const newest = search.chains.newest();
  RowNumber* const links = search.chains.links();
  RowNumber* const newer = walks_.newer.data();
  RowNumber* const older = walks_.older.data();

  std::size_t walks = 0;
  for_each_true(search.either, rows_.batch_size(), [&](std::size_t place) {
    const RowNumber row = first + static_cast<RowNumber>(place);
    const RowNumber before = newest[keys[row]];
    links[row] = before;
    newest[keys[row]] = before + (row - before) * is_sought[place];
    newer[walks] = row;
    older[walks] = before;
    walks += seeks[place] & static_cast<std::size_t>(times[before] + keep > times[row]);
  });
  walks_.size = walks;
}

void PairJoin::start_walks_in_grid(Search& search) {
  const RowNumber first = rows_.batch_start();
  const std::int64_t* const times = rows_.times();
  const double* const xs = coordinates_[0]->reals();
  const double* const ys = coordinates_[1]->reals();
  const double cells_per_unit = 1 / (radii_per_cell * plan_.search.radius);
  const std::uint8_t* const seeks = search.seekers.rows.data();
  const std::uint8_t* const is_sought = search.sought.rows.data();
  const std::int64_t keep = search.sought.keep.count();
  RowNumber* const newest = search.chains.newest();
  RowNumber* const links = search.chains.links();
  RowNumber* const newer = walks_.newer.data();
  RowNumber* const older = walks_.older.data();

  std::size_t walks = 0;
  for_each_true(search.either, rows_.batch_size(), [&](std::size_t place) {
    const RowNumber row = first + static_cast<RowNumber>(place);
    const double x = xs[place] * cells_per_unit;
    const double y = ys[place] * cells_per_unit;
    const std::uint32_t corner = cell_at(x - 0.5) * grid_stride + cell_at(y - 0.5);
    const std::int64_t too_old = seeks[place] != 0 ? times[row] - keep : INT64_MAX;
    for (const std::uint32_t offset : {0U, 1U, grid_stride, grid_stride + 1}) {
      const RowNumber before = newest[(corner + offset) % grid_buckets];
      newer[walks] = row;
      older[walks] = before;
      walks += times[before] > too_old ? 1 : 0;
    }
    if (is_sought[place] != 0)
      links[row] = std::exchange(newest[(cell_at(x) * grid_stride + cell_at(y)) % grid_buckets], row);
  });
  walks_.size = walks;
}

/// All the walks take one step together, so that their reads from memory overlap.
std::size_t PairJoin::finish_walks(Search& search) {
  const std::int64_t* const times = rows_.times();
  const std::int64_t keep = search.sought.keep.count();
  const RowNumber* const links = search.chains.links();
  RowNumber* const newer = walks_.newer.data();
  RowNumber* const older = walks_.older.data();

  std::size_t pairs = 0;
  for (std::size_t walks = walks_.size; walks > 0;) {
    for (std::size_t copied = 0; copied < walks;) {
      const std::size_t count = std::min(walks - copied, pairs_at_once - pairs_.size);
      std::copy_n(newer + copied, count, &pairs_.newer[pairs_.size]);
      std::copy_n(older + copied, count, &pairs_.older[pairs_.size]);
      copied += count;
      pairs_.size += count;
      if (pairs_.size == pairs_at_once) test_pairs(search);
    }
    pairs += walks;

    std::size_t going_on = 0;
    for (std::size_t walk = 0; walk < walks; ++walk) {
      const RowNumber row = newer[walk];
      const RowNumber before = links[older[walk]];
      newer[going_on] = row;
      older[going_on] = before;
      going_on += times[before] + keep > times[row] ? 1 : 0;
    }
    walks = going_on;
  }
  if (pairs_.size > 0) test_pairs(search);
  return pairs;
}

void PairJoin::test_pairs(Search& search) {
  const std::size_t pairs = std::exchange(pairs_.size, 0);
  search.kernels.run(pairs);
  for (const PairTest& test : search.tests) {
    for_each_true(test.violated, pairs, [&](std::size_t pair) {
      const RowNumber newer = pairs_.newer[pair];
      const RowNumber older = pairs_.older[pair];
      const Moment moment = Moment::of_row(newer - rows_.batch_start());
      const std::int64_t end = std::min(rows_.times()[newer] + search.seekers.keep.count(),
                                        rows_.times()[older] + search.sought.keep.count());
      if (test.newer_is_first)
        findings_.raise_until(moment, test.constraint, {rows_.arrival(newer), rows_.arrival(older)}, end);
      if (test.newer_is_second)
        findings_.raise_until(moment, test.constraint, {rows_.arrival(older), rows_.arrival(newer)}, end);
    });
  }
}

void PairJoin::pair_rows_with_themselves() {
  for (std::size_t rule = 0; rule < plan_.rules.size(); ++rule) {
    for_each_true(*violated_alone_[rule], rows_.batch_size(), [&](std::size_t place) {
      const RowNumber row = rows_.batch_start() + static_cast<RowNumber>(place);
      findings_.raise_until(Moment::of_row(place), plan_.rules[rule].constraint,
                            {rows_.arrival(row), rows_.arrival(row)}, rows_.times()[row] + shorter_keep_);
    });
  }
}

}  // namespace infuse::columns
