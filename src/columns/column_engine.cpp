#include "columns/column_engine.hpp"

#include <algorithm>
#include <cassert>

namespace infuse::columns {
namespace {

using Fate = base::Element::Fate;

/// Beyond so many pairs for each row, an R-tree is quicker than testing them all.
constexpr std::int64_t most_pairs_per_row = 64;

/// A short burst may go over that by this many pairs.
constexpr std::int64_t most_spare_pairs = 1 << 16;

/// A batch is kept so small that it cannot find many more pairs than this, whatever its keys.
constexpr std::size_t most_pairs_in_batch = 1 << 22;

Fate fate_of_rows(const ColumnEngine::Surroundings& surroundings) {
  const language::Program& program = surroundings.program;
  return program.has_verdicts() || program.reads_clock() || surroundings.notes_passes ? Fate::passed : Fate::undecided;
}

}  // namespace

ColumnEngine::Parts::Parts(const Surroundings& surroundings, Rows& rows, std::size_t first_lookback)
    : computed(surroundings.program, surroundings.plan.layouts.types.front(), rows,
               surroundings.computed.series_of(surroundings.plan.layouts.types.front()), first_lookback,
               surroundings.tuning.rows_per_batch),
      constraints(surroundings.program, surroundings.plan, rows, surroundings.tuning.rows_per_batch),
      departures(surroundings.plan, rows, surroundings.fed, surroundings.computed, first_lookback) {}

ColumnEngine::ColumnEngine(Surroundings surroundings)
    : surroundings_(std::move(surroundings)),
      first_lookback_(surroundings_.program.contexts.size()),
      rows_(surroundings_.program.records.front(), surroundings_.store, fate_of_rows(surroundings_)),
      verdict_groups_(surroundings_.program, rows_, surroundings_.tuning.rows_per_batch, surroundings_.groups_verdicts),
      spare_pairs_(most_spare_pairs),
      step_counts_(surroundings_.plan.context_sets.size()) {
  for (std::size_t place = 0; place < surroundings_.program.computations.front().lookbacks.size(); ++place)
    lookbacks_ |= window_bit(first_lookback_ + place);
}

bool ColumnEngine::load(const state::Contents& contents) {
  clock_ = contents.clock.value().time_since_epoch().count();
  for (base::Element* element : contents.live) {
    WindowSet windows = 0;
    for (std::size_t place = 0; place < contents.last_values.size(); ++place) {
      if (std::ranges::binary_search(contents.last_values[place].members, element->arrival))
        windows |= window_bit(first_lookback_ + place);
    }
    rows_.append(element, windows);
  }
  return rebuild(true);
}

/// What stands depends only on what is in the contexts. So new parts find it again if they are shown the live rows.
bool ColumnEngine::rebuild(bool may_give_up) {
  parts_.reset();
  rows_.forget_keys();
  parts_.emplace(surroundings_, rows_, first_lookback_);
  for (const plan::GoodRecordPlan& own : surroundings_.plan.columns->good_records) rows_.key(own.key);

  live_rows_ = rows_.end() - 1;
  for (RowNumber first = 1; first < rows_.end();) {
    const std::size_t count = std::min<std::size_t>(room(), rows_.end() - first);
    rows_.revisit(first, count);
    first += static_cast<RowNumber>(count);
    parts_->constraints.start_batch();
    parts_->computed.revisit();
    note_pairs(parts_->constraints.revisit(), count);
    parts_->constraints.end_batch(count, rows_.times()[first - 1]);
    if (is_crowded_ && may_give_up) return false;
  }
  parts_->constraints.start_batch();
  parts_->constraints.end_batch(0, clock_);
  parts_->departures.apply(clock_, false);
  return true;
}

void ColumnEngine::watch_alarms() {
  if (!surroundings_.plan.columns->good_records.empty())
    parts_->good_records.emplace(surroundings_.program, surroundings_.plan, rows_, surroundings_.for_each_alarm_key);
  key_ids_at_start_ = rows_.most_key_ids();
}

std::size_t ColumnEngine::room() const {
  const std::size_t most = surroundings_.tuning.rows_per_batch;
  if (surroundings_.plan.columns->pair_joins.empty()) return most;
  return std::clamp<std::size_t>(std::min(batch_limit_, most_pairs_in_batch / rows_.end()), 1, most);
}

void ColumnEngine::note_pairs(std::size_t pairs, std::size_t rows) {
  const auto joins = std::ssize(surroundings_.plan.columns->pair_joins);
  spare_pairs_ += most_pairs_per_row * joins * static_cast<std::int64_t>(rows) - static_cast<std::int64_t>(pairs);
  spare_pairs_ = std::min(spare_pairs_, most_spare_pairs);
  is_crowded_ |= spare_pairs_ < 0;
  batch_limit_ = std::min(batch_limit_ + rows, surroundings_.tuning.rows_per_batch);
}

std::size_t ColumnEngine::series() const {
  const series::SeriesTable* const table = surroundings_.computed.series_of(surroundings_.plan.layouts.types.front());
  return table != nullptr ? table->size() : 0;
}

void ColumnEngine::compact() {
  parts_->departures.apply(clock_, true);
  const Compaction compaction = rows_.compact();
  parts_->computed.renumber(compaction);
  parts_->constraints.renumber(compaction);
  live_rows_ = rows_.end() - 1;
}

/// Both kinds of tidying wait until what they cost is small beside the rows that have come since the last time.
void ColumnEngine::tidy() {
  const std::size_t spare = surroundings_.tuning.spare_rows;
  const std::size_t buckets = spare > 0 ? (parts_->constraints.buckets() + rows_.most_key_ids()) / 4 : 0;
  if (rows_.end() <= 4 * live_rows_ + buckets + spare) return;
  compact();

  constexpr std::size_t spare_ids_per_row = 16;
  if (rows_.most_key_ids() <= 2 * std::max({key_ids_at_start_, live_rows_, series()}) + spare_ids_per_row * spare)
    return;
  rebuild(false);
  watch_alarms();
}

void ColumnEngine::push(const store::Chunk& chunk, std::span<const store::Input> inputs, std::uint64_t first_number,
                        std::uint64_t first_arrival) {
  assert(!has_steps_ && !inputs.empty() && inputs.size() <= surroundings_.tuning.rows_per_batch);
  tidy();
  surroundings_.store.count_rows(chunk, inputs);
  rows_.append(chunk, inputs, first_number, first_arrival, lookbacks_);
  assert(rows_.times()[rows_.batch_start()] >= clock_);
  clock_ = rows_.times()[rows_.end() - 1];

  parts_->constraints.start_batch();
  parts_->computed.run();
  note_pairs(parts_->constraints.run(surroundings_.store), inputs.size());
  end_batch(inputs.size());
}

void ColumnEngine::advance(Time time) {
  assert(!has_steps_ && time > as_time(clock_));
  clock_ = time.time_since_epoch().count();
  parts_->constraints.start_batch();
  end_batch(0);
}

void ColumnEngine::end_batch(std::size_t rows) {
  Constraints& constraints = parts_->constraints;
  constraints.end_batch(rows, clock_);
  constraints.steps().count(step_counts_);
  has_steps_ = true;

  const auto step_of = [&constraints](std::size_t place) { return constraints.steps().step_of(Moment::of_row(place)); };
  traced_.clear();
  if (rows > 0 && parts_->good_records) {
    for (const std::uint32_t place : parts_->good_records->pick(constraints.findings()))
      traced_.push_back({rows_.element(rows_.batch_start() + place), step_of(place), window::pushed, true});
  }

  verdicts_.verdicts.clear();
  if (rows == 0 || !surroundings_.notes_passes) return;
  const std::span<const std::uint32_t> leaders = verdict_groups_.find_leaders(constraints.findings());
  for (std::size_t number = 0; number < leaders.size(); ++number) {
    const std::uint32_t place = leaders[number];
    const std::size_t end = number + 1 < leaders.size() ? leaders[number + 1] : rows;
    const base::Element* const element = rows_.element(rows_.batch_start() + place);
    verdicts_.verdicts.push_back({Verdict::Kind::passed, step_of(place) + 1, element->time, element, std::nullopt,
                                  static_cast<std::uint32_t>(end - place - 1)});
  }
}

void ColumnEngine::add_steps_to(window::LogPart& part) {
  assert(has_steps_ && part.instants.empty());
  part.instants = parts_->constraints.steps().instants();
  part.traced = traced_;
  has_steps_ = false;
}

ops::Link ColumnEngine::link_of(Blamed blamed) {
  ops::Link link;
  for (std::uint32_t variable = 0; variable < blamed.size() && blamed.at(variable) != 0; ++variable)
    link.push_back({variable, rows_.element(rows_.row_of(blamed.at(variable)))});
  return link;
}

void ColumnEngine::deliver(const Deliver& deliver) {
  for (std::span<const Finding> rest = parts_->constraints.findings(); !rest.empty();) {
    events_.clear();
    for (const std::uint32_t step = rest.front().step; !rest.empty() && rest.front().step == step;
         rest = rest.subspan(1)) {
      const Finding& finding = rest.front();
      events_.push_back({step, finding.constraint, finding.raised, link_of(finding.blamed),
                         finding.raised ? parts_->constraints.readings_of(finding) : nullptr});
    }
    event_pointers_.clear();
    for (const ops::LinkEvent& event : events_) event_pointers_.push_back(&event);
    deliver(event_pointers_);
  }
}

std::size_t ColumnEngine::count_live() {
  compact();
  return live_rows_;
}

std::vector<base::Element*> ColumnEngine::live() {
  std::vector<base::Element*> elements(count_live());
  for (RowNumber row = 1; row < rows_.end(); ++row) elements[row - 1] = rows_.element(row);
  return elements;
}

state::Arrivals ColumnEngine::remembered_by(std::size_t lookback) {
  state::Arrivals arrivals;
  for (RowNumber row = 1; row < rows_.end(); ++row) {
    if ((rows_.windows()[row] & window_bit(first_lookback_ + lookback)) != 0) arrivals.push_back(rows_.arrival(row));
  }
  return arrivals;
}

std::vector<ops::LinkEvent> ColumnEngine::standing(std::optional<std::uint32_t> constraint) {
  const auto clock = std::make_shared<const reason::Readings>(reason::Readings{.now = as_time(clock_)});
  std::vector<ops::LinkEvent> events;
  for (const auto& [own, blamed] : parts_->constraints.standing()) {
    if (own == constraint.value_or(own))
      events.push_back({0, own, true, link_of(blamed), parts_->constraints.reads_clock(own) ? clock : nullptr});
  }
  return events;
}

}  // namespace infuse::columns
