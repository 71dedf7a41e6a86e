#include "series/term_column.hpp"

#include <cassert>
#include <vector>

#include "base/column_cells.hpp"
#include "base/vector_targets.hpp"
#include "series/term_states.hpp"

namespace infuse::series {
namespace {

using language::Op;

template <typename State>
class ColumnOf final : public TermColumn {
 public:
  explicit ColumnOf(const language::Expr& written) : term_(written, room_) {}

  [[gnu::noinline]] void start(SeriesId id) override {
    assert(id <= states_.size());
    if (id == states_.size()) {
      states_.emplace_back();
    } else {
      states_[id] = State{};
    }
  }

  Value enter(SeriesId id, base::TimeAndArrival at, Value argument) override {
    return states_[id].enter(term_, at, argument);
  }

  void enter_all(const SeriesBatch& batch, const base::Column& arguments, base::Column& values) override {
    base::with_cells(arguments, values, [&]<typename From>(const From& from, auto&& to) {
      if constexpr (std::is_same_v<From, base::RealCells<const double>>) {
        base::run_vectorized([&] { this->enter_each(batch, from, to); });
      } else {
        base::run_on_baseline([&] { this->enter_each(batch, from, to); });
      }
    });
  }

  Value look_ahead([[maybe_unused]] SeriesId id, [[maybe_unused]] base::TimeAndArrival at) override {
    if constexpr (requires { &State::look_ahead; }) return states_[id].look_ahead(term_, at);
    return {};
  }

  [[nodiscard]] SavedTerm saved(SeriesId id) const override { return states_[id].saved(term_); }
  void restore(SeriesId id, const SavedTerm& saved) override { states_[id].restore(term_, saved); }

 private:
  template <typename Arguments, typename Values>
  void enter_each(SeriesBatch batch, const Arguments& arguments, Values& values) {
    Term term = term_;
    term.query.type = base::type_in(arguments, term_.query.type);
    State* const states = states_.data();

    for (std::ptrdiff_t row = 0; row < std::ssize(batch.ids); ++row) {
      State& state = states[batch.ids[static_cast<std::size_t>(row)]];
      if (batch.starts_afresh[row] != 0) [[unlikely]]
        start(batch.ids[static_cast<std::size_t>(row)]);
      const base::TimeAndArrival at{Time{Duration{batch.times[row]}},
                                    batch.first_arrival + static_cast<std::uint64_t>(row)};
      const Value argument = base::as_type(arguments.at(row), term.query.type);
      values.set(row, base::as_type(state.enter(term, at, argument), values.type()));
    }
  }

  std::string room_;
  Term term_;
  std::vector<State> states_;
};

std::unique_ptr<TermColumn> make_trailing_column(const language::Expr& term) {
  const auto make = [&term]<typename Window>(const Window& /*kind*/) -> std::unique_ptr<TermColumn> {
    return std::make_unique<ColumnOf<Trailing<Window>>>(term);
  };
  if (term.operands.front().type == Type::text) return make(SampleWindow{});
  const std::size_t most = term.op == Op::over_last ? static_cast<std::size_t>(term.whole) : SIZE_MAX;

  if (term.op == Op::over_last && term.operands.front().type == Type::real) {
    const auto make_for_reals = [&term]<typename Window>(const Window& /*kind*/) -> std::unique_ptr<TermColumn> {
      return std::make_unique<ColumnOf<TrailingReals<Window>>>(term);
    };
    if (auto column = aggregate::with_last_reals_for(term.kind(), most, make_for_reals)) return column;
  }
  return aggregate::with_window_for(term.kind(), most, make);
}

}  // namespace

std::unique_ptr<TermColumn> make_column(const language::Expr& term) {
  switch (term.op) {
    case Op::run:
      return std::make_unique<ColumnOf<Run>>(term);
    case Op::held:
    case Op::since:
      return std::make_unique<ColumnOf<Stopwatch>>(term);
    case Op::over:
    case Op::over_last:
      return make_trailing_column(term);
    case Op::increase:
      return std::make_unique<ColumnOf<Increase>>(term);
    case Op::time_avg:
      return std::make_unique<ColumnOf<TimeAverage>>(term);
    case Op::around:
      return std::make_unique<ColumnOf<Around>>(term);
    case Op::next:
      return std::make_unique<ColumnOf<NextValue>>(term);
    default:
      assert(term.op == Op::before || term.op == Op::latest || term.op == Op::step || term.op == Op::rate);
      return std::make_unique<ColumnOf<LastValue>>(term);
  }
}

}  // namespace infuse::series
