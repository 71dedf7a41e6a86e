#include <infuse/checker.hpp>

#include "api/lookup.hpp"
#include "runtime/core.hpp"
#include "snapshot/snapshot.hpp"

namespace infuse {
namespace {

using detail::Access;
using runtime::Call;

Outcome run(const Call& call, const Batch& batch) {
  return batch.empty() ? Outcome{} : call.core().apply(*Access::chunk(batch));
}

std::uint32_t number_of(std::string_view constraint, const Rules& rules) {
  return static_cast<std::uint32_t>(api::index_of("constraint", constraint, rules.constraints()));
}

}  // namespace

Checker::Checker(const Rules& rules, const Options& options) : Checker(rules, options, {}) {}
Checker::Checker(const Rules& rules, const Options& options, const base::Tuning& tuning)
    : core_(std::make_shared<runtime::Core>(std::make_unique<runtime::Pipeline>(rules, options, tuning))) {}

Outcome Checker::push(std::string_view record, const Fields& fields, const Label& label) {
  const Call call{core_};
  return run(call, call->spare_batch().push(record, fields, label));
}

Outcome Checker::add(std::string_view context, const Label& label, const Fields& fields) {
  const Call call{core_};
  return run(call, call->spare_batch().add(context, label, fields));
}

Outcome Checker::remove(std::string_view context, const Label& label) {
  const Call call{core_};
  return run(call, call->spare_batch().remove(context, label));
}

Outcome Checker::advance_to(Time time) {
  const Call call{core_};
  return run(call, call->spare_batch().advance(time));
}

Outcome Checker::apply(const Batch& batch) {
  const Call call{core_};
  if (&Access::program(Access::rules(batch)) != &Access::program(call->rules()))
    throw UsageError("the batch was made for other rules");
  return run(call, batch);
}

Outcome Checker::catch_up() {
  const Call call{core_};
  return call.core().end_input(&runtime::Pipeline::catch_up);
}

Outcome Checker::drain() {
  const Call call{core_};
  return call.core().end_input(&runtime::Pipeline::drain);
}

Outcome Checker::settle() {
  const Call call{core_};
  return call.core().end_input(&runtime::Pipeline::settle);
}

Outcome Checker::drop(const Record& record) {
  const Call call{core_};
  if (!Access::program(call->rules()).has_verdicts())
    throw UsageError("a drop would change nothing in these rules; add 'resolve CONSTRAINT manually'");
  return call.core().drop(Access::element(record));
}

void Checker::observe(std::function<void(RecordView)> on_record) {
  const Call call{core_};
  const std::uint32_t first_view = Access::program(call->rules()).first_view;
  call.core().trace([on_record = std::move(on_record), first_view](std::span<const window::Delta> step, Time) {
    for (const window::Delta& delta : step) {
      const bool is_added = delta.enters && delta.element->managed && delta.source < first_view;
      if (delta.source == window::pushed || is_added) on_record(Access::make<RecordView>(*delta.element));
    }
  });
}

void Checker::retag(const std::function<std::uint64_t(std::uint64_t)>& new_tag) {
  const Call call{core_};
  const state::Contents contents = call->state().contents;
  for (base::Element* element : contents.live) element->tag = new_tag(element->tag);
  for (base::Element* element : contents.gone) element->tag = new_tag(element->tag);
  call->timeline().retag_waiting(new_tag);
}

void Checker::count_refused(std::uint64_t pushed, std::uint64_t refused) {
  const Call call{core_};
  call->count_refused(pushed, refused);
}

Options Checker::options() const {
  const Call call{core_};
  return call->options();
}

std::optional<Refusal> Checker::first_troubling_refusal() const {
  const Call call{core_};
  const std::optional<Refusal>& first = call->delivery().first_refusal();
  return first && (runtime::is_malformed(*first) || call->stats().steps == 0) ? first : std::nullopt;
}

Outcome Checker::reload(const Rules& rules) {
  const Call call{core_};
  return call.core().reload(rules);
}

Outcome Checker::rewind(Time time) {
  const Call call{core_};
  if (!base::is_in_calendar(time)) throw UsageError("the clock can only be set to a time in the years 0 to 9999");
  return call.core().rewind(time);
}

Outcome Checker::retire(std::string_view field, Value value) { return Call{core_}.core().retire({field, value}); }

void Checker::save(std::ostream& out, std::string_view bookmark) const {
  const Call call{core_};
  snapshot::save(*call, bookmark, out);
}

Restored Checker::restore(std::istream& in, const Options& options) { return restore(in, options, {}); }

Restored Checker::restore(std::istream& in, const Options& options, const base::Tuning& tuning) {
  auto [pipeline, bookmark] = snapshot::restore(in, options, tuning);
  return {Checker{std::make_shared<runtime::Core>(std::move(pipeline))}, std::move(bookmark)};
}

void Checker::deliver_to(Sink sink) {
  const Call call{core_};
  call->delivery().set_sink(std::move(sink));
}

std::optional<Time> Checker::clock() const {
  const Call call{core_};
  return window::unless_unset(call->timeline().writer().clock());
}

std::optional<Time> Checker::next_due() const {
  const Call call{core_};
  return call->next_due();
}

std::vector<Alarm> Checker::alarms() const {
  const Call call{core_};
  return call->delivery().alarms().open();
}

std::vector<Alarm> Checker::waiting_alarms() const {
  const Call call{core_};
  return call->delivery().alarms().waiting();
}

Stats Checker::stats() const {
  const Call call{core_};
  return call->stats();
}

Rules Checker::rules() const {
  const Call call{core_};
  return call->rules();
}

std::vector<Violation> Checker::violations() const {
  const Call call{core_};
  return call->violations();
}

std::vector<Violation> Checker::violations(std::string_view constraint) const {
  const Call call{core_};
  std::vector<Violation> own;
  call->append_standing(number_of(constraint, call->rules()), own);
  return own;
}

bool Checker::holds(std::string_view constraint) const {
  const Call call{core_};
  const ConstraintStats& counts = call->delivery().counts()[number_of(constraint, call->rules())];
  return counts.raised == counts.cleared;
}

}  // namespace infuse
