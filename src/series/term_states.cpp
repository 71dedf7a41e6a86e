#include "series/term_states.hpp"

#include <algorithm>
#include <cassert>

#include "expr/arithmetic.hpp"

namespace infuse::series {
namespace {

using base::TimeAndArrival;
using language::Op;
namespace arithmetic = expr::arithmetic;

SavedTerm with_window(std::span<const Sample> samples) { return {.window = {samples.begin(), samples.end()}}; }

}  // namespace

Term::Term(const language::Expr& written, std::string& room_for_text)
    : op(written.op),
      query{{written.op == Op::increase ? language::Aggregate::sum : written.kind(), written.real},
            written.operands.front().type},
      length(written.whole),
      room(&room_for_text) {}

Value Run::enter(Term& /*term*/, TimeAndArrival at, Value value) {
  if (value.missing()) return {};
  if (!first_ || !base::equal(first_->value.get(), value)) {
    if (!first_) first_.emplace();
    first_->at = at;
    first_->value.assign(value);
    length_ = 0;
  }
  ++length_;
  return static_cast<std::int64_t>(length_);
}

void Run::restore(const Term& /*term*/, const SavedTerm& saved) {
  first_ = saved.last;
  length_ = saved.count;
}

Value Stopwatch::enter(Term& term, TimeAndArrival at, Value value) {
  const bool is_true = base::equal(value, true);
  if (term.op == Op::since) {
    if (is_true) start_ = at;
    return start_ ? Value{at.time - start_->time} : Value{};
  }

  if (value.missing()) return {};
  if (!is_true) {
    start_.reset();
    return Duration::zero();
  }
  if (!start_) start_ = at;
  return at.time - start_->time;
}

SavedTerm Stopwatch::saved(const Term& /*term*/) const {
  return start_ ? SavedTerm{.last = Sample{*start_, Value{true}}} : SavedTerm{};
}

void Stopwatch::restore(const Term& /*term*/, const SavedTerm& saved) {
  if (saved.last) start_ = saved.last->at;
}

aggregate::Accumulator& SampleWindow::accumulator(const Term& term) {
  if (!accumulator_)
    accumulator_ = make_accumulator(aggregate::method_for(term.query.question.kind, true), term.query.type);
  return *accumulator_;
}

void SampleWindow::accumulate_until(const Term& term, Time time) {
  for (; accumulated_ < samples_.size() && samples()[accumulated_].at.time <= time; ++accumulated_)
    accumulator(term).add(samples()[accumulated_].value.get(), samples()[accumulated_].at);
}

void SampleWindow::remove_oldest(const aggregate::WindowQuery& /*query*/) {
  assert(accumulated_ > 0);
  accumulator_->remove(samples_.front().value.get(), samples_.front().at);
  samples_.pop_front();
  --accumulated_;
}

Value SampleWindow::answer(Term& term) { return accumulator(term).answer(term.query.question, term.room); }

Value Increase::enter(Term& term, TimeAndArrival at, Value value) {
  Value gain;
  if (!value.missing() && last_) {
    // A counter that has fallen was reset, and has counted up from zero since.
    const bool has_fallen = base::compare(value, last_->value.get()) < 0;
    gain = has_fallen ? value : base::as_type(arithmetic::subtract(value, last_->value.get()), term.query.type);
  }
  if (!value.missing()) last_ = {at, value};
  return gains_.enter(term, at, gain);
}

SavedTerm Increase::saved(const Term& term) const {
  SavedTerm saved = gains_.saved(term);
  saved.last = last_;
  return saved;
}

void Increase::restore(const Term& term, const SavedTerm& saved) {
  last_ = saved.last;
  gains_.restore(term, saved);
}

void TimeAverage::add_area(const Sample& sample, Time until, int times) {
  area_.add_product(aggregate::Dyadic::of(sample.value.get()), aggregate::Dyadic::of(until - sample.at.time), times);
}

void TimeAverage::append(Sample sample) {
  if (!samples_.empty()) add_area(samples_.back(), sample.at.time, 1);
  samples_.push_back(std::move(sample));
}

Value TimeAverage::enter(Term& term, TimeAndArrival at, Value value) {
  if (!value.missing()) append({at, value});
  if (samples_.empty()) return {};

  while (samples_.size() > 1 && samples_.items()[1].at.time <= at.time - term.span()) {
    add_area(samples_.front(), samples_.items()[1].at.time, -1);
    samples_.pop_front();
  }
  const Time start = std::max(samples_.front().at.time, at.time - term.span());
  if (start == at.time) return {};

  // The sum is exact, so its two ends can be put right for a moment.
  add_area(samples_.front(), start, -1);
  add_area(samples_.back(), at.time, 1);
  const double mean = area_.divided_by(static_cast<std::uint64_t>((at.time - start).count()));
  add_area(samples_.front(), start, 1);
  add_area(samples_.back(), at.time, -1);
  return base::finite(mean);
}

SavedTerm TimeAverage::saved(const Term& /*term*/) const { return with_window(samples_.items()); }

void TimeAverage::restore(const Term& /*term*/, const SavedTerm& saved) {
  for (const Sample& sample : saved.window) append(sample);
}

Value Around::enter(Term& /*term*/, TimeAndArrival at, Value value) {
  if (!value.missing()) window_.append({at, value});
  return {};
}

Value Around::look_ahead(Term& term, TimeAndArrival at) {
  window_.accumulate_until(term, at.time + term.span());
  while (!window_.samples().empty() && window_.samples().front().at.time < at.time - term.span())
    window_.remove_oldest(term.query);
  return window_.answer(term);
}

SavedTerm Around::saved(const Term& /*term*/) const { return with_window(window_.samples()); }

void Around::restore(const Term& /*term*/, const SavedTerm& saved) {
  for (const Sample& sample : saved.window) window_.append(sample);
}

Value NextValue::enter(Term& /*term*/, TimeAndArrival at, Value value) {
  if (!value.missing()) later_.push_back({at, value});
  return {};
}

Value NextValue::look_ahead(Term& term, TimeAndArrival at) {
  while (!later_.empty() && later_.front().at <= at) later_.pop_front();
  if (later_.empty() || later_.front().at.time > at.time + term.span()) return {};
  return lasting(later_.front().value.get(), term);
}

SavedTerm NextValue::saved(const Term& /*term*/) const { return with_window(later_.items()); }

void NextValue::restore(const Term& /*term*/, const SavedTerm& saved) {
  for (const Sample& sample : saved.window) later_.push_back(sample);
}

}  // namespace infuse::series
