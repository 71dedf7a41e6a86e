// Where every method puts what it finds.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "adapt/model.hpp"

namespace infuse::adapt {

/// What identifies a finding, and gives it its place in the list.
struct Fault {
  Kind kind;
  Id state;
  Ids rules;
  Id sensor = 0;
  Id property = 0;
  auto operator<=>(const Fault&) const = default;
};

/// An example of a fault.
struct Evidence {
  Assignment example;
  std::string count;
  std::optional<std::vector<Step>> trace;
};

struct HazardEvidence {
  Assignment early;
  Assignment settled;
  Ids awaits;
};

/// Keeps a result, whose size can be quadratic in the machine's or worse, from taking all the memory.
class SizeLimit {
 public:
  /// Throws LimitError, with the advice, once the total passes the limit.
  void add(std::size_t bytes, std::string_view advice);

 private:
  std::size_t bytes_ = 0;
};

class Findings {
 public:
  /// Throws std::invalid_argument if something to ignore is not in the model. Both must outlive this.
  Findings(const Model& model, const std::vector<Ignore>& ignore);

  /// False if the whole kind is ignored, so that it need not be looked for.
  [[nodiscard]] bool wants(Kind kind) const;
  [[nodiscard]] bool ignores(Kind kind, Id state, const Ids& rules) const;

  void add(Fault fault, Evidence evidence);
  void add_hazard(Fault fault, Evidence evidence, const HazardEvidence& hazard);
  /// The first transition of the loop is the one at fault.
  void add_cycle(const Ids& loop, Evidence evidence);

  /// What was seen of one transition, in scope.
  struct Use {
    bool enabled = false;
    bool leads_somewhere = false;
  };
  enum class InUnreachableStates : bool { skip, report };

  /// Adds the dead rules, dead states and unreachable states that follow from the use of every transition.
  void add_absences(const std::vector<Use>& uses, InUnreachableStates dead_rules);

  /// The parts of `add`, for a method that has more to say in between.
  [[nodiscard]] Finding describe(const Fault& fault, std::optional<Evidence> evidence = std::nullopt) const;
  [[nodiscard]] Hazard describe_hazard(Id sensor, const HazardEvidence& hazard) const;
  void keep(Fault fault, Finding finding);

  std::vector<Finding> sorted() &&;

 private:
  [[nodiscard]] TrueVariables true_booleans(const Assignment& assignment) const;

  const Model& model_;
  const std::vector<Ignore>& ignore_;
  std::vector<std::pair<Fault, std::size_t>> order_;  // with the index of the finding, which is slower to move
  std::vector<Finding> findings_;
  SizeLimit size_;
};

}  // namespace infuse::adapt
