// Recognises the constraints which say that something must have been heard lately, as a heartbeat does.
#pragma once

#include "expr/term.hpp"
#include "language/program.hpp"

namespace infuse::plan {

struct Silence {
  /// How lately something must have been heard. Where that differs by device, this is a guess, for use when no device
  /// is at hand.
  Duration window{0};

  /// The timeouts as they are written, such as `d.timeout` in `now - s.at < d.timeout`.
  std::vector<expr::Term> own_windows = {};

  [[nodiscard]] Duration window_for(const expr::Scope& violation) const;
};

std::optional<Silence> silence_of(const language::Constraint& constraint, const language::Program& program);

}  // namespace infuse::plan
