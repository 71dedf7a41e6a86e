#include "series/series_table.hpp"

#include <algorithm>
#include <cassert>

namespace infuse::series {
namespace {

using base::Element;

/// A device whose clock is years behind must not hold back its records' verdicts for years.
constexpr Duration longest_grace = std::chrono::days{1};

}  // namespace

SeriesTable::SeriesTable(const RecordInfo& record, const plan::ElementLayout& layout)
    : record_(record), layout_(layout), is_restored_(layout.series_terms.size()) {
  for (const plan::SeriesTerm& term : layout.series_terms) columns_.push_back(make_column(term.written));
}

SeriesTable::Series* SeriesTable::find(const Element& record) const {
  const auto value_of = [&record](std::uint32_t field) { return record.values()[field]; };
  std::uint64_t hash = 0;
  for (const std::uint32_t field : layout_.series_key) hash = base::hash(hash, value_of(field));
  return by_key_.find(hash, [&](const Series& series) {
    return std::ranges::equal(layout_.series_key, series.key, base::is_same_key, value_of, &base::OwnedValue::get);
  });
}

SeriesTable::Series& SeriesTable::add(std::vector<base::OwnedValue> key) {
  std::uint64_t hash = 0;
  for (const base::OwnedValue& part : key) hash = base::hash(hash, part.get());

  const SeriesId id = free_ids_.empty() ? static_cast<SeriesId>(by_key_.size()) : free_ids_.back();
  if (!free_ids_.empty()) free_ids_.pop_back();
  Series& series = by_key_.insert(hash);
  series.id = id;
  series.serial = ++serials_;
  by_id_.resize(std::max<std::size_t>(by_id_.size(), id + 1));
  by_id_[id] = &series;
  series.key = std::move(key);
  by_silence_.push_back(series);
  start_terms(series);
  return series;
}

SeriesTable::Series& SeriesTable::add_for(const Element& record, Time clock) {
  std::vector<base::OwnedValue> key;
  key.reserve(layout_.series_key.size());
  for (const std::uint32_t field : layout_.series_key) key.emplace_back(record.values()[field]);

  Series& series = add(std::move(key));
  series.newest = place_of(record).time;
  series.heard = clock;
  return series;
}

SeriesTable::Handle SeriesTable::find_or_add(std::span<const Value> key, Time time) {
  std::uint64_t hash = 0;
  for (const Value part : key) hash = base::hash(hash, part);
  Series* series = by_key_.find(hash, [key](const Series& other) {
    return std::ranges::equal(key, other.key, base::is_same_key, {}, &base::OwnedValue::get);
  });
  if (series == nullptr) {
    series = &add({key.begin(), key.end()});
    note_newest(*series, time, time);
  }
  return {series->id, series->serial};
}

void SeriesTable::start_terms(Series& series) {
  assert(series.waits.empty());
  for (const std::unique_ptr<TermColumn>& column : columns_) column->start(series.id);
}

/// A device's own times show a silence even while its backlog comes all at once.
bool SeriesTable::was_silent(const Series& series, Time time, Time clock) const {
  const std::optional<Duration> keep = layout_.series_keep;
  return keep && (time >= series.newest + *keep || clock >= series.heard + *keep);
}

Order SeriesTable::admit(const Element& record, Time clock) {
  const Time time = place_of(record).time;
  clock = std::max(clock, time);
  current_ = find(record);
  if (current_ == nullptr) {
    current_ = &add_for(record, clock);
  } else if (was_silent(*current_, time, clock)) {
    start_terms(*current_);
    current_->judged_until = Time::min();
  } else if (time < current_->newest) {
    order_ = Order::older;
    return order_;
  }

  note_newest(*current_, time, clock);
  order_ = time <= current_->judged_until ? Order::missed : Order::in_order;
  return order_;
}

void SeriesTable::enter(std::size_t term, Element& record, const expr::Scope& scope) {
  assert(order_ != Order::older && scope.bound[0] == &record);
  const plan::SeriesTerm& plan = layout_.series_terms[term];
  const Value argument = base::as_type(plan.argument(scope), plan.written.operands.front().type);
  const bool is_usable = base::is_sound(argument, plan.written.operands.front().type);
  const Value value = columns_[term]->enter(current_->id, place_of(record), is_usable ? argument : Value{});
  record.values()[plan.field] = base::as_type(value, plan.written.type);
}

void SeriesTable::wait(Element* record, Time clock) {
  assert(order_ != Order::older);

  // The records after a late one are likely to be as late, or a little later.
  const Duration lateness = std::max(clock - record->time, Duration::zero());
  wait_until(*current_, record, record->time + lateness + std::min(lateness, longest_grace) + layout_.reach);
}

void SeriesTable::wait_until(Series& series, Element* record, Time due) {
  series.waits.push_back(
      {record, deadlines_.emplace_hint(deadlines_.end(), base::TimeAndArrival{due, record->arrival}, &series)});
}

std::optional<base::TimeAndArrival> SeriesTable::first_due() const {
  return deadlines_.empty() ? std::nullopt : std::optional{deadlines_.begin()->first};
}

Element* SeriesTable::take_due() { return end_first_wait(*deadlines_.begin()->second); }

Element* SeriesTable::take_overtaken(const Element& newcomer, Time clock) {
  Series* const series = find(newcomer);
  if (series == nullptr || series->waits.empty()) return nullptr;
  const bool is_beyond = newcomer.time > series->waits.front().record->time + layout_.reach;
  return is_beyond || was_silent(*series, newcomer.time, std::max(clock, newcomer.time)) ? end_first_wait(*series)
                                                                                         : nullptr;
}

Element* SeriesTable::end_first_wait(Series& series) {
  const auto [record, deadline] = series.waits.front();
  series.waits.pop_front();
  deadlines_.erase(deadline);
  series.judged_until = record->time + layout_.reach;

  for (std::size_t term = 0; term < columns_.size(); ++term) {
    const plan::SeriesTerm& plan = layout_.series_terms[term];
    if (looks_ahead(plan.written.op))
      record->values()[plan.field] =
          base::as_type(columns_[term]->look_ahead(series.id, place_of(*record)), plan.written.type);
  }
  return record;
}

void SeriesTable::forget_silent(Time clock) {
  while (!by_silence_.empty()) {
    Series& series = by_silence_.front();
    if (clock < series.heard + *layout_.series_keep || !series.waits.empty()) return;

    start_terms(series);
    by_id_[series.id] = nullptr;
    free_ids_.push_back(series.id);
    by_silence_.pop_front();
    by_key_.erase(series);
  }
}

}  // namespace infuse::series
