// What to check together: Algorithm 1 of the paper, GEAS, and checking each step at once.
//
// Invariant: a task never holds a hiding step after an exposing one, so whatever a step in it raises still stands at
// its end. As printed, the paper breaks that in four ways, each marked "Trap" and shown in docs/architecture.md.
#pragma once

#include <optional>
#include <span>

#include <infuse/options.hpp>

#include "paper/impact.hpp"
#include "window/delta.hpp"

namespace infuse::paper {

/// What the runtime tree knew when it was last checked.
class LastCheck {
 public:
  [[nodiscard]] virtual bool was_present(std::uint32_t variable, const window::Delta& removal) const = 0;
  [[nodiscard]] virtual Branches branches(std::uint32_t variable, const window::Delta& removal) const = 0;

 protected:
  ~LastCheck() = default;
};

/// Definitions 1 to 3: an E-change exposes, an H-change hides and an I-change does neither. A step can do both.
struct Effect {
  language::Variables touched = 0;
  language::Variables exposing_additions = 0;
  bool exposes_otherwise = false;
  bool hides = false;

  [[nodiscard]] bool exposes() const { return exposing_additions != 0 || exposes_otherwise; }
};

class Arranger {
 public:
  Arranger(const plan::Shape& shape, Schedule schedule, const LastCheck& last_check)
      : shape_(shape), schedule_(schedule), last_check_(last_check) {}

  /// What the step would do after those that are pending.
  [[nodiscard]] Effect classify(std::span<const window::Delta> step) const;

  /// Adds the step to the pending task, unless that would break the validity criterion (Definition 4). Then the task
  /// must be checked first.
  bool try_append(std::span<const window::Delta> step);

  /// The pending task has been checked.
  void restart() { pending_ = {}; }

 private:
  [[nodiscard]] Branches last_branches(std::uint32_t variable, const window::Delta& removal,
                                       language::Variables touched) const;
  [[nodiscard]] bool hides_only_the_reported(std::uint32_t variable, const window::Delta& removal) const;

  const plan::Shape& shape_;
  Schedule schedule_;
  const LastCheck& last_check_;
  Effect pending_;
  bool started_ = false;
};

}  // namespace infuse::paper
