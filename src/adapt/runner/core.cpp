#include "adapt/runner/core.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "adapt/output/spelling.hpp"

#include "syntax/text.hpp"

namespace infuse::adapt {

Runner::Core::Core(const Machine& machine, std::span<const Finding> findings)
    : machine_(machine),
      model_(&model_of(machine)),
      tables_(std::make_shared<Tables>(tables_for(*model_, findings))),
      now_(*model_),
      is_broken_(model_->properties.size() + 1) {}

void Runner::Core::start(bool settles) {
  start_.push_back(status());
  if (settles) settle(std::nullopt, start_);
}

Runner::Event Runner::Core::status() const {
  Event started = event(Event::Kind::started, {});
  for (Id quantity = 0; quantity < model_->quantities.size(); ++quantity) {
    if (!model_->quantities[quantity].sensor) started.settings.push_back(now_.named(quantity));
  }
  return started;
}

Runner::Core::Events Runner::Core::report(std::string_view name, std::span<const VariableValue> values,
                                          std::optional<Time> time) {
  const Id sensor = model_->sensors.require("sensor", name);
  read(sensor, values);
  Events events;
  if (due_ && time > due_) {  // a report that comes just as the delay ends is in time
    release(events);
    read(sensor, values);
  }
  clock_ = std::max(clock_, time);
  if (accept(sensor, values, events) && !is_at_rest_) settle(sensor, events);
  return events;
}

Runner::Core::Events Runner::Core::advance(Time time) {
  Events events;
  if (due_ && time >= due_) release(events);
  clock_ = std::max(clock_, std::optional{time});
  return events;
}

/// Lists the changes that a report would make, one for each value.
void Runner::Core::read(Id sensor, std::span<const VariableValue> values) {
  changes_.clear();
  for (const auto& [name, value] : values) {
    const Id id = model_->quantities.require("variable", name);
    const Quantity& quantity = model_->quantities[id];
    if (quantity.sensor != sensor) {
      throw std::invalid_argument(fmt::format("'{}' is not a variable of {}", name, model_->sensors[sensor].name));
    }
    if (value.index() != quantity.initial.index()) {
      throw std::invalid_argument(
          fmt::format("'{}' is {}, so it cannot be {}", name, type_name(quantity.initial), spelt(value)));
    }
    changes_.push_back({id, quantity.domain.cell_of(value)});
  }
}

/// Whether any cell is another now. Each change is left with the cell that it replaced.
bool Runner::Core::try_changes() {
  bool has_moved = false;
  for (auto& [quantity, cell] : changes_) {
    has_moved |= now_.cell(quantity) != cell;
    cell = now_.try_cell(quantity, cell);
  }
  return has_moved;
}

void Runner::Core::undo_changes() {
  for (; !changes_.empty(); changes_.pop_back()) now_.try_cell(changes_.back().quantity, changes_.back().cell);
}

const Assumption* Runner::Core::first_broken(const Ids& assumptions) const {
  for (const Id id : assumptions) {
    if (!now_.holds(model_->assumptions[id].formula)) return &model_->assumptions[id];
  }
  return nullptr;
}

bool Runner::Core::accept(Id sensor, std::span<const VariableValue> values, Events& events) {
  const auto refuse = [&](std::string_view why) {
    events.push_back(event(Event::Kind::refused, fmt::format("{} reports {}, which {}", model_->sensors[sensor].name,
                                                             spelt(values, "==", " and "), why)));
    return false;
  };
  for (const VariableValue& given : values) {
    const double* number = std::get_if<double>(&given.value);
    if (number != nullptr && std::isnan(*number)) return refuse("is not a number");
  }
  if (try_changes()) {
    if (const Assumption* broken = first_broken(tables_->assumptions_of_sensor[sensor])) {
      undo_changes();
      return refuse(fmt::format("breaks the assumption on line {}", broken->line));
    }
    is_at_rest_ = false;
  }
  for (std::size_t i = 0; i < values.size(); ++i) now_.confirm(changes_[i].quantity, values[i].value);
  return true;
}

void Runner::Core::release(Events& events) {
  clock_ = std::max(clock_, due_);
  settle(std::nullopt, events);
}

/// Only the rule that a report enables can be held back, and not those that follow it.
void Runner::Core::settle(std::optional<Id> reporter, Events& events) {
  due_.reset();
  now_.find_enabled(enabled_);
  if (!enabled_.empty()) {
    is_broken_.assign(is_broken_.size(), false);
    if (reporter && holds_back(enabled_.front(), *reporter, events)) return;
    visited_.clear();
    is_first_visit(now_.state);
  }
  holds_.clear();
  for (std::size_t firings = 0; !enabled_.empty(); ++firings, now_.find_enabled(enabled_)) {
    const Id exit = enabled_.front();
    if (firings == most_firings) {
      const std::string why = fmt::format("the machine has not settled after {} firings", most_firings);
      return events.push_back(event(Event::Kind::cycle, why, exit));
    }
    if (enabled_.size() > 1) {
      std::vector<std::string_view> rivals;
      for (const Id rival : std::span{enabled_}.subspan(1)) rivals.emplace_back(model_->rule_of(rival).name);
      const std::string why = fmt::format("it is enabled together with {}, and goes first", fmt::join(rivals, " and "));
      events.push_back(event(Event::Kind::nondeterminism, why, exit));
    }
    if (!fire(exit, events)) return;
  }
  rest(events);
}

bool Runner::Core::holds_back(Id transition, Id reporter, Events& events) {
  if (const auto hold = std::ranges::find(holds_, transition, &Hold::transition); hold != holds_.end()) {
    if (hold->due >= clock_) due_ = hold->due;
    return due_.has_value();
  }
  const auto found = tables_->delays.find({transition, reporter});
  if (found == tables_->delays.end() || !clock_) return false;
  const std::chrono::milliseconds delay = found->second;
  due_ = std::min(*clock_, Time::max() - delay) + delay;
  holds_.push_back({transition, *due_});
  events.push_back(event(Event::Kind::held, fmt::format("it waits {} for other sensors", spelt(delay)), transition));
  return true;
}

bool Runner::Core::fire(Id transition, Events& events) {
  const auto [id, source, target] = model_->transitions[transition];
  const Rule& rule = model_->rules[id];
  const auto refuse = [&](Event::Kind kind, std::string why) {
    undo_changes();
    events.push_back(event(kind, std::move(why), transition));
    return false;
  };
  changes_.clear();
  for (const Write& write : rule.writes) changes_.push_back({write.quantity, write.cell});
  try_changes();
  if (const Assumption* broken = first_broken(tables_->assumptions_of_rule[id])) {
    return refuse(Event::Kind::assumption_violation,
                  fmt::format("it does not fire, as its action breaks the assumption on line {}", broken->line));
  }
  if (!is_first_visit(target)) return refuse(Event::Kind::cycle, "it does not fire, as that would close a loop");

  Event& fired = events.emplace_back(event(Event::Kind::fired, {}, transition));
  for (const Write& write : rule.writes) {
    const Quantity& quantity = model_->quantities[write.quantity];
    if (!quantity.sensor) fired.settings.push_back(quantity.with(write.value));
  }
  now_.fire(transition);
  return true;
}

/// Notes the visit of a state with the present cells.
bool Runner::Core::is_first_visit(Id state) {
  const std::size_t before = visited_.size();
  visited_.push_back(state);
  for (const Id quantity : tables_->written) visited_.push_back(now_.cell(quantity));
  const std::span<const Cell> latest = std::span{visited_}.subspan(before);
  for (std::size_t i = 0; i < before; i += latest.size()) {
    if (visited_[i] == state && std::ranges::equal(std::span{visited_}.subspan(i, latest.size()), latest)) return false;
  }
  return true;
}

void Runner::Core::rest(Events& events) {
  is_at_rest_ = true;
  const auto judge = [&](std::size_t index, const Formula& formula, Event::Kind kind) {
    const bool was_broken = is_broken_[index];
    is_broken_[index] = !now_.holds(formula);
    if (is_broken_[index] && !was_broken) events.push_back(event(kind, syntax::printable(claim(index)) + " is false"));
  };
  const std::vector<Property>& properties = model_->properties;
  if (const auto& invariant = model_->states[now_.state].invariant) {
    judge(properties.size(), *invariant, Event::Kind::invariant_violation);
  }
  for (std::size_t i = 0; i < properties.size(); ++i) {
    if (const auto* always = std::get_if<Formula>(&properties[i].claim))
      judge(i, *always, Event::Kind::always_violation);
  }
}

/// A saved state lists this among the faults that have been told.
std::string Runner::Core::stuck_at(Id transition) const { return "stuck at " + model_->rule_of(transition).name; }

/// The text of what an index into `is_broken_` stands for.
std::string Runner::Core::claim(std::size_t index) const {
  const bool is_invariant = index == model_->properties.size();
  return fmt::format(
      "'{}'", is_invariant ? "invariant " + model_->states[now_.state].invariant_text : model_->properties[index].text);
}

Runner::Event Runner::Core::event(Event::Kind kind, std::string message, std::optional<Id> transition) const {
  Event event{.kind = kind, .time = clock_, .from = model_->states[now_.state].name, .message = std::move(message)};
  if (transition) {
    event.rule = model_->rule_of(*transition).name;
    event.to = model_->states[model_->transitions[*transition].target].name;
  }
  return event;
}

}  // namespace infuse::adapt
