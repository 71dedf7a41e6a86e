#include "runtime/operators.hpp"

#include <algorithm>
#include <cassert>
#include <numeric>

#include "join/join_shard.hpp"

namespace infuse::runtime {
namespace {

/// More shards than threads, so that a busy key does not leave a thread idle.
constexpr std::size_t shards_per_thread = 4;
constexpr std::size_t max_shards = 64;

// Which thread does the work goes by timing, and changes no result.
constexpr std::size_t deltas_worth_timing = 32;
constexpr double ns_worth_waking_a_thread = 40'000;
constexpr double guessed_ns_per_delta = 500;

bool forks(Engine engine) { return engine != Engine::ecc && engine != Engine::pcc; }
bool reuses_tree(Engine engine) { return engine != Engine::ecc && engine != Engine::con_c; }

std::size_t shards_for(const plan::Network& network, std::size_t threads, const base::Tuning& tuning) {
  if (network.clauses.empty()) return 0;
  if (tuning.shards != 0) return tuning.shards;
  return threads == 1 ? 1 : std::min(threads * shards_per_thread, max_shards);
}

/// It lists, for each shard, the clauses that bind no record.
std::vector<std::vector<std::uint32_t>> linkless_clauses(const plan::Network& network, std::size_t shards) {
  std::vector<std::vector<std::uint32_t>> linkless(shards);
  for (std::uint32_t number = 0; const plan::ClausePlan& clause : network.clauses) {
    if (clause.variables.empty()) linkless[window::shard_at(clause.home, shards)].push_back(number);
    ++number;
  }
  return linkless;
}

}  // namespace

Operators::Operators(const plan::Plan& plan, const Options& options, const base::Tuning& tuning,
                     const ops::ExecutionContext& execution)
    : tuning_(tuning),
      workers_(forks(options.engine) ? options.threads : 1),
      shards_(shards_for(plan.network, workers_.threads(), tuning)),
      trees_(plan.context_set_of.size()),
      holders_(plan.context_set_of.size()) {
  for (const std::vector<std::uint32_t>& own : linkless_clauses(plan.network, shards_))
    units_.push_back({std::make_unique<join::JoinShard>(plan.network, own, execution, tuning)});

  for (const plan::Plan::Tree& tree : plan.trees) {
    const paper::Technique technique{reuses_tree(options.engine), &workers_,
                                     tree.is_exact ? Schedule::immediate : options.schedule};
    auto engine = std::make_unique<paper::TreeEngine>(tree.shape, tree.constraint, technique, execution);
    trees_[tree.constraint] = engine.get();
    holders_[tree.constraint] = engine.get();
    units_.push_back({std::move(engine)});
  }
  for (const plan::Plan::InTurn& own : plan.in_turn) add_in_turn(own, options, execution);
}

void Operators::add_in_turn(const plan::Plan::InTurn& plan, const Options& options,
                            const ops::ExecutionContext& execution) {
  const auto* const tree = std::get_if<plan::Plan::Tree>(&plan.method);
  const auto* const network = std::get_if<plan::Network>(&plan.method);
  const paper::Technique technique{reuses_tree(options.engine), plan.clock_reader ? nullptr : &workers_,
                                   Schedule::immediate};
  const auto make = [=, this](const ops::ExecutionContext& own) -> std::unique_ptr<ops::Operator> {
    if (tree != nullptr) return std::make_unique<paper::TreeEngine>(tree->shape, tree->constraint, technique, own);
    return std::make_unique<join::JoinShard>(*network, linkless_clauses(*network, 1).front(), own, tuning_);
  };

  if (plan.clock_reader) {
    auto reader = std::make_unique<ops::ClockReader>(*plan.clock_reader, make, execution);
    clock_readers_.push_back(reader.get());
    in_turn_.push_back(std::move(reader));
  } else {
    in_turn_.push_back(make(execution));
    if (tree != nullptr) trees_[tree->constraint] = static_cast<paper::TreeEngine*>(in_turn_.back().get());
  }

  if (tree != nullptr) {
    holders_[tree->constraint] = in_turn_.back().get();
  } else {
    for (const plan::ClausePlan& clause : network->clauses) holders_[clause.constraint] = in_turn_.back().get();
  }
}

void Operators::Unit::run(std::size_t enough) {
  try {
    engine->check(rest, events, enough);
  } catch (...) {
    if (base::thread_is_cancelled()) throw;
    failure = std::current_exception();
  }
}

void Operators::Unit::run_timed(std::size_t enough) {
  const auto start = std::chrono::steady_clock::now();
  const std::size_t before = rest.size();
  run(enough);
  const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
  const double seen = took.count() / static_cast<double>(before - rest.size() + 1);
  ns_per_delta += (seen - ns_per_delta) / (ns_per_delta == 0 ? 1 : 4);
}

void Operators::run_ready(std::size_t enough, const std::function<void()>& meanwhile) {
  const auto expected_ns = [](const Unit* unit) {
    return static_cast<double>(unit->rest.size()) *
           (unit->ns_per_delta == 0 ? guessed_ns_per_delta : unit->ns_per_delta);
  };
  std::size_t deltas = 0;
  double ns = 0;
  for (const Unit* unit : ready_) {
    deltas += unit->rest.size();
    ns += expected_ns(unit);
  }

  if (tuning_.before_each_job || (workers_.concurrent() && ns >= ns_worth_waking_a_thread)) {
    // The slowest start first, so that the threads finish together.
    std::ranges::sort(ready_, std::greater{}, expected_ns);
    const auto job = [&](std::size_t i) {
      if (tuning_.before_each_job) tuning_.before_each_job(ready_.size());
      ready_[i]->run_timed(enough);
    };
    return workers_.for_each(ready_.size(), job, meanwhile);
  }
  const bool timed = workers_.concurrent() && deltas >= deltas_worth_timing;
  for (Unit* unit : ready_) {
    if (timed) {
      unit->run_timed(enough);
    } else {
      unit->run(enough);
    }
  }
  if (meanwhile) meanwhile();
}

void Operators::check(const window::LogPart& part, resolve::PendingResults* pending, const Deliver& deliver,
                      const std::function<void()>& meanwhile) {
  concerned_.clear();
  for (const auto& [reader, deltas] : part.inboxes) concerned_.emplace_back(&units_[reader])->rest = deltas;
  if (!started_) {
    // Every operator checks the first step, even if that changed nothing for it.
    started_ = true;
    concerned_.resize(units_.size());
    std::iota(concerned_.begin(), concerned_.end(), units_.data());
  }
  const std::size_t enough = tuning_.buffered_events / (concerned_.size() + 1) + 1;
  ready_ = concerned_;
  run_ready(enough, meanwhile);
  if (pending) {
    resolved_events_.events.swap(pending->events);
    resolved_events_.failure = pending->failure;
    resolved_events_.failed_step = pending->failed_step;
    concerned_.push_back(&resolved_events_);
  }

  while (!concerned_.empty()) {
    const Unit& slowest = **std::ranges::min_element(concerned_, {}, [](const Unit* unit) {
      return std::pair{unit->next_step(), !unit->failure};
    });
    deliver_before(slowest.next_step(), deliver);
    if (slowest.failure) std::rethrow_exception(slowest.failure);
    if (slowest.rest.empty()) return;
    ready_.clear();
    std::ranges::copy_if(concerned_, std::back_inserter(ready_), [enough](const Unit* unit) {
      return !unit->rest.empty() && !unit->failure && unit->events.size() < enough;
    });
    run_ready(enough, {});
  }
}

void Operators::deliver_before(std::uint32_t step, const Deliver& deliver) {
  const auto end_in = [step](Unit* unit) {
    return std::ranges::lower_bound(unit->events, step, {}, &ops::LinkEvent::step);
  };
  const auto in_order = [](const ops::LinkEvent* a, const ops::LinkEvent* b) { return *a < *b; };
  merged_.clear();
  for (Unit* unit : concerned_) {
    for (const ops::LinkEvent& event : std::span{unit->events.begin(), end_in(unit)}) merged_.push_back(&event);
  }
  if (merged_.empty()) return;
  if (!std::ranges::is_sorted(merged_, in_order)) std::ranges::stable_sort(merged_, in_order);
  for (auto first = merged_.begin(); first != merged_.end();) {
    const auto last =
        std::find_if(first, merged_.end(), [&](const ops::LinkEvent* event) { return event->step != (*first)->step; });
    deliver({first, last});
    first = last;
  }
  assert(std::ranges::is_sorted(merged_, in_order));
  for (Unit* unit : concerned_) unit->events.erase(unit->events.begin(), end_in(unit));
}

void Operators::reserve_events(std::size_t count) {
  if (units_.size() == 1) units_.front().events.reserve(count);
  merged_.reserve(count);
}

void Operators::release_events() {
  for (Unit& unit : units_) unit.events.shrink_to_fit();
  merged_ = std::vector<const ops::LinkEvent*>{};
}

std::vector<ops::LinkEvent> Operators::standing(std::uint32_t constraint) const {
  std::vector<ops::LinkEvent> events;
  if (holders_[constraint] != nullptr) holders_[constraint]->standing(constraint, events);
  for (const Unit& shard : std::span{units_}.first(shards_)) shard.engine->standing(constraint, events);
  std::ranges::sort(events, ops::comes_before, &ops::LinkEvent::link);
  return events;
}

}  // namespace infuse::runtime
