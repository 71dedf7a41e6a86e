// The public face of a runner, and of its events.
#include <fmt/format.h>

#include <array>
#include <ostream>

#include "adapt/output/spelling.hpp"
#include "adapt/runner/core.hpp"

#include "syntax/text.hpp"

namespace infuse::adapt {

Runner::Runner(std::unique_ptr<Core> core) : core_(std::move(core)) {}

Runner::Runner(const Machine& machine, std::span<const Finding> findings)
    : Runner(std::make_unique<Core>(machine, findings)) {
  core_->start(true);
}

Runner::Runner(const Runner& other) : Runner(std::make_unique<Core>(*other.core_)) {}

Runner& Runner::operator=(const Runner& other) {
  if (this != &other) core_ = std::make_unique<Core>(*other.core_);
  return *this;
}

Runner::~Runner() = default;

const std::vector<Runner::Event>& Runner::start() const noexcept { return core_->start_; }

Runner::Event Runner::status() const { return core_->status(); }

std::vector<Runner::Event> Runner::report(std::string_view sensor, std::span<const VariableValue> values,
                                          std::optional<Time> time) {
  return core_->report(sensor, values, time);
}

std::vector<Runner::Event> Runner::advance(Time time) { return core_->advance(time); }

std::optional<Runner::Time> Runner::next_due() const noexcept { return core_->due_; }

const Machine& Runner::machine() const noexcept { return core_->machine_; }

const std::string& Runner::state() const noexcept { return core_->model_->states[core_->now_.state].name; }

Scalar Runner::value(std::string_view variable) const {
  return core_->now_.value(core_->model_->quantities.require("variable", variable));
}

std::string Runner::save() const { return encode(core_->saved()); }

Runner Runner::restore(const Machine& machine, std::string_view saved, std::span<const Finding> findings) {
  auto core = std::make_unique<Core>(machine, findings);
  core->start(core->restore(decode(saved)));
  return Runner{std::move(core)};
}

namespace {

std::string_view name_of(Runner::Event::Kind kind) {
  constexpr std::array names{"fired",
                             "held",
                             "refused",
                             "nondeterminism",
                             "cycle",
                             "assumption_violation",
                             "invariant_violation",
                             "always_violation",
                             "started"};
  return names.at(static_cast<std::size_t>(kind));
}

}  // namespace

std::string Runner::Event::json() const {
  using syntax::Json;
  Json object = Json::object({{"event", name_of(kind)}});
  const auto add_unless_empty = [&object](std::string_view key, std::string_view value) {
    if (!value.empty()) object.add(key, value);
  };
  if (key) object.add("key", *key);
  add_unless_empty("rule", rule);
  add_unless_empty(rule.empty() ? "state" : "from", from);
  add_unless_empty("to", to);
  object.add("time", time ? Json{spelt(*time)} : Json{});
  if (kind == Kind::fired || kind == Kind::started) object.add("settings", json_object(settings));
  add_unless_empty("message", message);
  return std::move(object).text();
}

std::ostream& operator<<(std::ostream& out, const Runner::Event& event) {
  if (event.time) out << spelt(*event.time) << ' ';
  if (event.key) out << '[' << syntax::json_quoted(*event.key) << "] ";
  if (event.kind == Runner::Event::Kind::started) {
    out << "started in " << event.from;
  } else if (event.kind == Runner::Event::Kind::fired) {
    out << event.rule << ": " << event.from << " -> " << event.to;
  } else {
    return out << name_of(event.kind) << ": " << event.rule << (event.rule.empty() ? "in " : " in ") << event.from
               << ": " << event.message;
  }
  return event.settings.empty() ? out : out << ", " << spelt(event.settings, "=", ", ");
}

}  // namespace infuse::adapt
