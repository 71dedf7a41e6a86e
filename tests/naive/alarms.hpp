// When alarms open and close, run literally over the model's steps.
#pragma once

#include "naive/model.hpp"

namespace naive {

/// The alarm that a test has by itself gets this number plus that of its constraint.
constexpr std::size_t first_usual_alarm = 100;

struct Reaction {
  std::optional<std::int64_t> time;
  std::size_t alarm;
  bool opened;
  Cell key;

  bool operator==(const Reaction&) const = default;
};

std::vector<Reaction> reactions(const Scenario& scenario, const Run& run);

}  // namespace naive
