#include "runtime/pipeline.hpp"

#include <cassert>

#include <fmt/format.h>

#include "ops/violations.hpp"
#include "plan/time_uses.hpp"
#include "runtime/predicates.hpp"
#include "store/refusals.hpp"

namespace infuse::runtime {
namespace {

using detail::Access;

/// It allocates nothing, as there may be nothing to allocate.
class OutOfMemory : public std::bad_alloc {
 public:
  explicit OutOfMemory(const ConstraintStats& worst) {
    fmt::format_to_n(message_.data(), message_.size() - 1,
                     "out of memory, with {} violations of constraint '{:.100}' standing", worst.raised - worst.cleared,
                     worst.name);
    std::ranges::replace_if(
        message_, [](char c) { return c > 0 && c < ' '; }, '?');
  }

  [[nodiscard]] const char* what() const noexcept override { return message_.data(); }

 private:
  std::array<char, 512> message_{};
};

/// On one thread, a part is best small enough for the nearest caches. The other schedules gather steps within a part,
/// so theirs stays large.
base::Tuning fitted(base::Tuning tuning, const Options& options) {
  constexpr std::size_t small_part = 512;
  if (options.threads == 1 && options.schedule == Schedule::immediate)
    tuning.steps_per_part = std::min(tuning.steps_per_part, small_part);
  return tuning;
}

}  // namespace

Pipeline::Pipeline(const Rules& rules, const Options& options, const base::Tuning& tuning, const alarm::Trace& trace,
                   bool inherits)
    : rules_(rules),
      plan_(Access::plans(rules).get(options.steps, options.engine, trace != nullptr)),
      tuning_(fitted(tuning, options)),
      options_(options),
      stores_(rules.records(), plan_.layouts, inherits),
      externs_(resolve_predicates(Access::program(rules), options.predicates), options_.interrupt),
      execution_{externs_, base::CancellationPoll{options_.interrupt}, options.max_violations.value_or(SIZE_MAX)},
      operators_(plan_, options, tuning_, execution_),
      timeline_(Access::program(rules), plan_, options, operators_.shards(), tuning_.steps_per_part, stores_, externs_),
      intake_(Access::program(rules), plan_.layouts, stores_, timeline_, externs_, tuning.inputs_per_slice),
      delivery_(rules, plan_, options, execution_, tuning_, trace),
      spare_batch_(rules) {
  if (Access::program(rules).has_verdicts() || Access::program(rules).reads_clock() || options.all_verdicts)
    start_resolving();
}

void Pipeline::start_resolving() {
  resolver_.emplace(rules_, plan_, operators_.in_turn(), timeline_.writer(), timeline_.fed(),
                    resolve::Resolver::Settings{options_.all_verdicts, tuning_.buffered_events});
  timeline_.resolve_with(&*resolver_);
}

bool Pipeline::could_be_in_columns() const {
  const bool holds_back_records = options_.reorder > Duration::zero() || options_.application_clock;
  return plan_.columns && !holds_back_records && !options_.max_elements && options_.schedule == Schedule::immediate;
}

bool Pipeline::start_in_columns(const state::State& state) {
  assert(could_be_in_columns());
  timeline_.resolve_with(nullptr);
  resolver_.reset();
  const auto for_each_alarm_key = [this](std::uint32_t alarm, const auto& visit) {
    delivery_.alarms().for_each_key(alarm, visit);
  };
  columns_ = std::make_unique<columns::ColumnEngine>(columns::ColumnEngine::Surroundings{
      Access::program(rules_), plan_, tuning_, stores_[0], timeline_.fed(), timeline_.computed(), for_each_alarm_key,
      options_.all_verdicts, options_.group_verdicts});
  timeline_.use_columns(*columns_);
  return columns_->load(state.contents);
}

void Pipeline::continue_from(Pipeline& earlier) {
  intake_.continue_from(earlier.intake_);
  timeline_.continue_from(earlier.timeline_);
  std::swap(spare_batch_, earlier.spare_batch_);  // The call's input may be in it.

  // What was never decided is judged over the whole run, so the counts go on. They wrap.
  earlier_coverage_ = earlier.earlier_coverage_;
  const std::vector<std::uint64_t> counters = earlier.stores_.counters();
  for (std::size_t counter = 0; counter < counters.size(); ++counter)
    counters_at_start_[counter] -=
        counters[counter] - (earlier.counters_at_start_.empty() ? 0 : earlier.counters_at_start_[counter]);
  for (std::size_t type = 0; type < rules_.records().size(); ++type) {
    if (const store::Store* const store = earlier.stores_.of_type(type)) stores_[type].count_rows_of(*store);
  }
}

void Pipeline::guarded(const std::function<void()>& work) {
  failed = true;
  try {
    work();
  } catch (const ops::TooManyRaised& too_many) {
    const std::size_t declared = rules_.constraints().size();
    const std::size_t number =
        too_many.constraint < declared ? too_many.constraint : plan_.doubts[too_many.constraint - declared].constraint;
    throw TooManyViolations{rules_.constraints()[number].name, execution_.max_violations};
  } catch (const std::bad_alloc&) {
    if (delivery_.standing() <= timeline_.writer().live()) throw;
    throw OutOfMemory{delivery_.worst()};
  }
  failed = false;
}

/// `take_one()` gives the timeline one more thing to do, or returns false.
Outcome Pipeline::run(const auto& take_one, bool draining) {
  const auto work = [&] {
    bool more = true;
    const auto fill_part = [&] {
      // An input that is refused makes no step, but takes memory all the same.
      for (std::size_t taken = 0; taken < tuning_.steps_per_part && !timeline_.is_part_full(); ++taken) {
        if (!take_one()) {
          more = false;
          return;
        }
      }
    };
    fill_part();
    while (more) {
      check_part(std::cref(fill_part));
      execution_.cancellation.poll();
    }
    check_part({});
    if (draining) drain_alarms();
    if (externs_.failed()) delivery_.errors(take_errors(externs_, rules_));
  };
  guarded(std::cref(work));
  return delivery_.take_outcome();
}

/// A calendar could start an alarm's wait again and again, so under `now` this goes on only for as long as one whole
/// episode can take.
void Pipeline::drain_alarms() {
  const language::Program& program = Access::program(rules_);
  const bool follows_calendar = resolver_ && resolver_->next_change(true);
  const Time end = follows_calendar ? timeline_.writer().clock() + plan::longest_alarm_wait(program) : window::never;
  const auto next_alarm = [&] {
    const std::optional<Time> due = delivery_.alarms().next_due();
    return due && *due - Duration{1} <= end ? due : std::nullopt;
  };
  while (timeline_.drain_one(next_alarm())) check_part({});
}

/// New rules may name victims at once, or leave a record nothing to wait for.
Outcome Pipeline::resolve(bool has_stepped) {
  return run([&] {
    if (has_stepped && resolver_) resolver_->resolve();
    timeline_.end_lapsed_waits();
    return false;
  });
}

void Pipeline::deliver_from_columns() {
  window::LogPart part = timeline_.writer().seal();
  const bool has_steps = columns_->has_steps();
  if (has_steps) columns_->add_steps_to(part);
  timeline_.writer().log().count_from(part.earlier_steps + part.instants.size());

  delivery_.start(part, has_steps ? &columns_->verdicts() : nullptr, timeline_.take_refusals());
  if (has_steps) columns_->deliver([this, &part](auto events) { delivery_.events(part, events); });
  delivery_.finish(part);
}

void Pipeline::check_part(const std::function<void()>& fill_next_part) {
  if (columns_) {
    deliver_from_columns();
    if (fill_next_part) fill_next_part();
    return;
  }

  const std::span<base::Element* const> retired = timeline_.writer().seal_retired();
  const window::LogPart& part = timeline_.writer().seal();
  resolve::PendingResults* const pending = resolver_ ? &resolver_->seal() : nullptr;
  delivery_.start(part, pending, timeline_.take_refusals());
  if (!part.instants.empty()) {
    operators_.check(
        part, pending, [this, &part](auto events) { delivery_.events(part, events); }, fill_next_part);
  } else if (fill_next_part) {
    fill_next_part();
  }
  delivery_.finish(part);
  for (base::Element* element : retired) {
    assert(element->retainers == 0);
    stores_.recycle(element);
  }
}

Outcome Pipeline::take_inputs(std::uint64_t review_at) {
  pause_ = Pause::none;
  return run([&] {
    if (!intake_.has_input()) return false;
    if (intake_.pushed() >= review_at && intake_.is_between_slices()) {
      pause_ = Pause::for_review;
    } else if (!columns_) {
      intake_.take();
    } else if (columns_->is_crowded() || !intake_.take_as_columns(columns_->room())) {
      pause_ = Pause::for_elements;
    }
    return pause_ == Pause::none && !intake_.is_finished();
  });
}

Outcome Pipeline::catch_up() {
  return run([this] {
    timeline_.catch_up();
    return false;
  });
}

Outcome Pipeline::drain() {
  bool has_caught_up = false;
  const auto take_one = [&] {
    if (has_caught_up) return timeline_.drain_one();
    timeline_.catch_up(true);
    has_caught_up = true;
    return true;
  };
  return run(take_one, true);
}

Outcome Pipeline::settle() {
  return run([this] {
    timeline_.catch_up();
    timeline_.end_all_waits();
    if (resolver_) resolver_->settle();
    return false;
  });
}

Outcome Pipeline::drop(const base::Element& element) {
  return run([&] {
    if (const base::Element* own = stores_.find(element)) {
      resolver_->drop(*own);
      return false;
    }
    timeline_.note(store::refuse(Refusal::Reason::bad_id, store::label_of(element),
                                 "it is no longer live, so it cannot be dropped"),
                   0);
    return false;
  });
}

Outcome Pipeline::judge_suspects_before_pause(Time system, Time newest_at_start) {
  return run([&] {
    timeline_.judge_suspects_before_pause(system, newest_at_start);
    return false;
  });
}

Outcome Pipeline::refuse(std::vector<Refusal> refusals) {
  for (Refusal& refusal : refusals) timeline_.note(std::move(refusal), std::nullopt);
  return run([] { return false; });
}

Outcome Pipeline::go_on_after_rewind(std::vector<Refusal> refusals) {
  for (Refusal& refusal : refusals) timeline_.note(std::move(refusal), std::nullopt);
  std::deque<base::Element*> waiting = timeline_.take_far_behind();
  return run([&] {
    if (waiting.empty()) return false;
    timeline_.offer_again(waiting.front());
    waiting.pop_front();
    return true;
  });
}

std::vector<ops::LinkEvent> Pipeline::standing(std::uint32_t constraint) const {
  return columns_ ? columns_->standing(constraint) : operators_.standing(constraint);
}

void Pipeline::append_standing(std::uint32_t constraint, std::vector<Violation>& violations) const {
  for (const ops::LinkEvent& event : standing(constraint)) violations.push_back(ops::violation_of(event, rules_));
}

std::vector<Violation> Pipeline::violations() const {
  std::vector<Violation> all;
  for (std::uint32_t number = 0; number < rules_.constraints().size(); ++number) append_standing(number, all);
  return all;
}

Stats Pipeline::own_stats() const {
  Stats stats{.records = intake_.records(),
              .steps = timeline_.writer().log().all_steps(),
              .constraints = delivery_.counts(),
              .predicate_errors = externs_.throws(),
              .dropped = delivery_.dropped(),
              .withdrawn = delivery_.withdrawn()};
  timeline_.add_to(stats);
  stores_.count_unknowns(stats.constraints);
  for (std::uint32_t number = 0; number < stats.constraints.size(); ++number) {
    const paper::TreeEngine* tree = columns_ ? nullptr : operators_.tree_of(number);
    const std::uint32_t set = plan_.context_set_of[number];
    ConstraintStats& own = stats.constraints[number];
    own.steps = tree ? tree->steps() : columns_ ? columns_->steps_of(set) : timeline_.writer().log().counts().of(set);
    own.tasks = tree ? tree->tasks() : own.steps;
  }
  return stats;
}

}  // namespace infuse::runtime
