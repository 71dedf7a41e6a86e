// When alarms open and close, run literally over the model's steps.
#pragma once

#include "naive/model.hpp"

namespace naive {

struct Reaction {
  std::optional<std::int64_t> time;
  std::size_t alarm;
  bool opened;
  Cell key;

  bool operator==(const Reaction&) const = default;
};

std::vector<Reaction> reactions(const Scenario& scenario, const Run& run);

}  // namespace naive
