#include "cli/adapt/machines.hpp"

namespace infuse::cli {
namespace {

std::vector<adapt::Finding> hazards_of(const adapt::Machine& machine) {
  using enum adapt::Kind;
  adapt::Options options{.hazards = true, .max_time = default_max_time};
  for (const adapt::Kind kind : {nondeterminism, dead_rule, unreachable_state, cycle, assumption_violation,
                                 invariant_violation, always_violation, unrecoverable}) {
    options.ignore.push_back({kind});
  }
  return verify_in_view(machine, options).findings;
}

}  // namespace

Machines::Machines(MachineArguments arguments, const Setup& setup, Console& console)
    : arguments_(std::move(arguments)),
      console_(console),
      text_(syntax::read_source(arguments_.model)),
      earlier_(setup.earlier ? setup.earlier->machines : std::nullopt) {
  if (earlier_ && !earlier_->by_key.empty() && earlier_->per != arguments_.per) {
    throw io::InputError(
        *setup.arguments.state, 0,
        fmt::format("it has a machine for each '{0}', and would lose them without --per {0}", earlier_->per));
  }
  first_runners_.emplace(runners_from(text_, earlier_));
}

adapt::Runners Machines::runners_from(const std::string& text, const std::optional<SavedMachines>& saved) const {
  const auto machine = adapt::Machine::parse(text, arguments_.model);
  const std::vector<adapt::Finding> hazards = arguments_.hazards ? hazards_of(machine) : std::vector<adapt::Finding>{};
  if (!saved) return {adapt::Runner{machine, hazards}, arguments_.per};
  try {
    adapt::Runners runners{adapt::Runner::restore(machine, saved->common, hazards), arguments_.per};
    for (const auto& [key, bytes] : saved->by_key)
      runners.by_key.emplace(key, adapt::Runner::restore(machine, bytes, hazards));
    return runners;
  } catch (const SnapshotError& error) {
    throw io::InputError(arguments_.model, 0, error.what());
  }
}

void Machines::start(Run& run, std::function<void(const adapt::Runner::Event&)> on_event) {
  job_ = &run.job();
  const auto note_and_tell = [this, on_event = std::move(on_event)](const adapt::Runner::Event& event) {
    has_changed_ |= event.kind == adapt::Runner::Event::Kind::fired;
    on_event(event);
  };
  driver_.emplace(*job_, *std::exchange(first_runners_, std::nullopt), note_and_tell, run.results());
}

/// A firing is made durable before it is written, so that a restart does not undo it.
bool Machines::after_checking(std::optional<Time> idle_time) {
  if (!driver_) return false;
  for (std::optional<Time> due = driver_->next_due(); due && due < idle_time; due = driver_->next_due())
    driver_->advance(*due + Duration{1});
  driver_->advance(job_->checker().clock());
  return std::exchange(has_changed_, false);
}

SavedMachines Machines::saved() const {
  SavedMachines all{driver_->runner().save(), arguments_.per};
  for (const std::string& key : driver_->keys()) all.by_key.emplace_back(key, driver_->runner(key).save());
  return all;
}

void Machines::add_to(Bookmark& bookmark) const { bookmark.machines = driver_ ? saved() : earlier_; }

void Machines::reload(const std::function<void()>& reload_rules) {
  const std::string text = syntax::read_source(arguments_.model);
  if (text == text_) {
    if (reload_rules) reload_rules();
    return;
  }
  driver_->replace_runner(runners_from(text, saved()), reload_rules);
  text_ = text;
  console_.say(io::located(arguments_.model, 0, "note: this machine has been reloaded"));
  driver_->advance(job_->checker().clock());
}

}  // namespace infuse::cli
