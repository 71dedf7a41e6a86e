#include "columns/computed_columns.hpp"

#include <algorithm>

namespace infuse::columns {

using base::Column;
using language::Expr;
using language::Op;

ComputedColumns::ComputedColumns(const language::Program& program, const plan::ElementLayout& layout, Rows& rows,
                                 series::SeriesTable* series, std::size_t first_lookback, std::size_t most_rows)
    : layout_(layout),
      rows_(rows),
      series_(series),
      kernels_(most_rows, [this](const Expr& input) -> const Column& { return find_input(input); }),
      series_ids_(most_rows),
      starts_afresh_(most_rows) {
  for (const auto& [per, within] : layout.lookbacks) {
    const WindowSet window = window_bit(first_lookback + lookbacks_.size());
    lookbacks_.push_back({rows.key(per), window, within, {}, std::vector<RowNumber>(most_rows)});
  }
  if (series != nullptr) series_key_ = &rows.key(layout.series_key);

  std::size_t field = program.records.front().fields.size();
  std::size_t series_terms = 0;
  for (const plan::ComputedField& computed : layout.computed) {
    for (; series_terms < computed.series_terms; ++series_terms) add_series_term(series_terms);
    add_field(without_previous(program.term_of(0, field)), field);
    ++field;
  }
  for (; series_terms < layout.series_terms.size(); ++series_terms) add_series_term(series_terms);
}

/// The variables after the first are the previous rows.
const Column& ComputedColumns::find_input(const Expr& input) {
  const Column& own = input.op == Op::record ? rows_.arrival_column() : rows_.field(input.index);
  if (input.variable == 0) return own;

  Column& gathered = kernels_.new_column(own.type());
  kernels_.add([this, &own, &gathered, &lookback = lookbacks_[input.variable - 1]](std::size_t rows) {
    gather(own, rows_.batch_start(), {lookback.previous.data(), rows}, gathered);
  });
  return gathered;
}

/// Where there is no previous row, all its fields are missing. Any other term must be told so.
Expr ComputedColumns::without_previous(Expr term) const {
  for (Expr& operand : term.operands) operand = without_previous(std::move(operand));
  if (term.op != Op::previous) return term;
  if (term.operands[1].op == Op::field) return term.operands[1];

  const Expr its_time{.op = Op::field,
                      .type = Type::time,
                      .variable = term.operands[0].variable,
                      .index = static_cast<std::uint32_t>(*layout_.time_field)};
  return operation(Op::choice, term.type,
                   {operation(Op::missing, Type::boolean, {its_time}), its_time, term.operands[1]});
}

void ComputedColumns::add_field(const Expr& term, std::size_t field) {
  Column& to = rows_.field(field);
  kernels_.add([&from = kernels_.term(term, to.type()), &to](std::size_t rows) {
    if (to.is_real()) {
      std::copy_n(from.reals(), rows, to.reals());
    } else if (to.is_text()) {
      for (std::ptrdiff_t row = 0; std::cmp_less(row, rows); ++row) to.set(row, from.at(row));
    } else {
      std::copy_n(from.wholes(), rows, to.wholes());
      std::copy_n(from.known(), rows, to.known());
    }
  });
}

void ComputedColumns::add_series_term(std::size_t term) {
  const plan::SeriesTerm& plan = layout_.series_terms[term];
  const Expr& argument = plan.written.operands.front();
  kernels_.add([this, &states = series_->column(term), &arguments = kernels_.term(argument, argument.type),
                &values = rows_.field(plan.field)](std::size_t rows) {
    const RowNumber first = rows_.batch_start();
    states.enter_all({{series_ids_.data(), rows}, starts_afresh_.data(), rows_.times() + first, rows_.arrival(first)},
                     arguments, values);
  });
}

void ComputedColumns::find_previous(Lookback& lookback) {
  lookback.newest.make_room(lookback.key.ids.size(), 0);
  RowNumber* const newest = lookback.newest.newest();
  RowNumber* const previous = lookback.previous.data();
  const RowNumber first = rows_.batch_start();
  const KeyId* const keys = &lookback.key.of_row[first];
  const std::size_t rows = rows_.batch_size();
  for (RowNumber row = 0; row < rows; ++row) previous[row] = std::exchange(newest[keys[row]], first + row);
  if (!lookback.within) return;

  const std::int64_t* const times = rows_.times();
  for (RowNumber row = 0; row < rows; ++row) {
    if (times[previous[row]] + lookback.within->count() <= times[first + row]) previous[row] = 0;
  }
}

void ComputedColumns::hear_series() {
  series_by_key_.resize(series_key_->ids.size());
  const RowNumber first = rows_.batch_start();
  for (RowNumber row = 0; row < rows_.batch_size(); ++row) {
    const Time time = as_time(rows_.times()[first + row]);
    series::SeriesTable::Handle& series = series_by_key_[series_key_->of_row[first + row]];
    if (!series_->is_known(series)) [[unlikely]] {
      std::vector<Value> key;
      key.reserve(layout_.series_key.size());
      for (const std::uint32_t field : layout_.series_key) key.push_back(rows_.value(first + row, field));
      series = series_->find_or_add(key, time);
    }
    series_ids_[row] = series.id;
    starts_afresh_[row] = series_->hear(series.id, time) ? 1 : 0;
  }
}

void ComputedColumns::run() {
  for (Lookback& lookback : lookbacks_) find_previous(lookback);
  if (series_ != nullptr) hear_series();
  kernels_.run(rows_.batch_size());
}

void ComputedColumns::revisit() {
  for (Lookback& lookback : lookbacks_) {
    lookback.newest.make_room(lookback.key.ids.size(), 0);
    for (RowNumber row = rows_.batch_start(); row < rows_.batch_start() + rows_.batch_size(); ++row) {
      if ((rows_.windows()[row] & lookback.window) != 0) lookback.newest.newest()[lookback.key.of_row[row]] = row;
    }
  }
}

}  // namespace infuse::columns
