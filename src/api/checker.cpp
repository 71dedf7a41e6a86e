#include <infuse/checker.hpp>

#include "api/lookup.hpp"
#include "runtime/core.hpp"

namespace infuse {
namespace {

using detail::Access;
using detail::Call;

Outcome run(const Call& call, const Batch& batch) {
  std::span<const detail::Input> rest =
      batch.empty() ? std::span<const detail::Input>{} : Access::contents(batch)->inputs();
  std::size_t index = 0;
  return call->run(batch.size(), [&] { rest = call->intake().take(rest, index++); });
}

}  // namespace

Checker::Checker(const Rules& rules, const Options& options) : core_(std::make_shared<detail::Core>(rules, options)) {}

Outcome Checker::push(std::string_view record, const Fields& fields, const Label& label) {
  const Call call{core_.get()};
  return run(call, call->spare_batch().push(record, fields, label));
}

Outcome Checker::add(std::string_view context, const Label& label, const Fields& fields) {
  const Call call{core_.get()};
  return run(call, call->spare_batch().add(context, label, fields));
}

Outcome Checker::remove(std::string_view context, const Label& label) {
  const Call call{core_.get()};
  return run(call, call->spare_batch().remove(context, label));
}

Outcome Checker::advance_to(Time time) {
  const Call call{core_.get()};
  return run(call, call->spare_batch().advance(time));
}

Outcome Checker::apply(const Batch& batch) {
  const Call call{core_.get()};
  if (&Access::program(Access::rules(batch)) != &Access::program(call->rules())) {
    throw UsageError("the batch was made for other rules");
  }
  return run(call, batch);
}

Outcome Checker::catch_up() {
  const Call call{core_.get()};
  return call->run(1, [&] { call->pool().catch_up(); });
}

Outcome Checker::drain() {
  const Call call{core_.get()};
  return call->run(1, [&] { call->pool().drain(); });
}

std::optional<Time> Checker::clock() const {
  return store::unless_unset(Call { core_.get() } -> pool().ledger().clock());
}
std::optional<Time> Checker::next_due() const {
  return Call { core_.get() } -> pool().next_due();
}
Stats Checker::stats() const {
  return Call { core_.get() } -> stats();
}
Rules Checker::rules() const {
  return Call { core_.get() } -> rules();
}

std::vector<Violation> Checker::violations() const {
  const Call call{core_.get()};
  std::vector<Violation> all;
  for (std::size_t number = 0; number < call->rules().constraints().size(); ++number) {
    call->constraints().append_standing(number, all);
  }
  return all;
}

std::vector<Violation> Checker::violations(std::string_view constraint) const {
  const Call call{core_.get()};
  std::vector<Violation> own;
  call->constraints().append_standing(detail::index_of("constraint", constraint, call->rules().constraints()), own);
  return own;
}

bool Checker::holds(std::string_view constraint) const {
  const Call call{core_.get()};
  const ConstraintStats& stats =
      call->constraints().stats()[detail::index_of("constraint", constraint, call->rules().constraints())];
  return stats.raised == stats.cleared;
}

}  // namespace infuse
