#include "expr/externs.hpp"

#include "base/access.hpp"
#include "base/cancellation.hpp"

namespace infuse::expr {

std::optional<bool> Externs::call(const language::Expr& call, std::span<const Predicates::Argument> arguments) {
  if (cancelled_.load(std::memory_order_relaxed)) throw std::runtime_error("the calling thread was cancelled");
  if (interrupt_) interrupt_();
  try {
    return definitions_[call.index].call(arguments);
  } catch (const std::exception& error) {
    note(call, arguments, error.what());
  } catch (...) {
    if (base::thread_is_cancelled()) {
      cancelled_ = true;  // so that the workers, which it must wait for, give up too
      throw;
    }
    note(call, arguments, "it threw something that is no std::exception");
  }
  return std::nullopt;
}

void Externs::note(const language::Expr& call, std::span<const Predicates::Argument> arguments, std::string message) {
  if (call.whole == std::int64_t{repeating_constraint} + 1) return;
  Failure failure{{}, call.index, std::move(message)};
  for (const Predicates::Argument& argument : arguments) {
    if (const auto* record = std::get_if<RecordView>(&argument)) {
      failure.arrivals.push_back(failure.records.emplace_back(&detail::Access::element(*record))->arrival);
    }
  }
  const std::scoped_lock lock{mutex_};
  ++throws_;
  std::set<Failure>& kept = failures_[static_cast<std::size_t>(call.whole)];
  kept.insert(std::move(failure));
  if (kept.size() > max_failures) kept.erase(std::prev(kept.end()));
}

language::Expr with_calls_of(std::size_t constraint, language::Expr formula) {
  if (formula.op == language::Op::call) formula.whole = static_cast<std::int64_t>(constraint) + 1;
  for (language::Expr& operand : formula.operands) operand = with_calls_of(constraint, std::move(operand));
  return formula;
}

}  // namespace infuse::expr
