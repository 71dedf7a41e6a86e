// Applies the policies of `resolve`: it hears of the resolved constraints' violations, and says which records to drop.
#pragma once

#include <set>

#include "resolve/disputes.hpp"
#include "state/state.hpp"

namespace infuse::resolve {

/// The records to drop next. There may be none.
struct Victims {
  std::span<const base::Element* const> records;  ///< They last until the picker is asked again.
  std::optional<Violation> cause = std::nullopt;  ///< It is absent if the application asked for the drop.
};

class VictimPicker {
 public:
  explicit VictimPicker(const Rules& rules) : rules_(rules), program_(detail::Access::program(rules)) {}

  /// Takes the raisings and clearings of one step.
  void note(std::span<const ops::LinkEvent> events);

  /// Whether a violation stands whose policy names its victims at once, as all but `worst` and `manually` do.
  [[nodiscard]] bool has_victims() const { return !blames_.empty(); }

  /// The victims of the first such violation. There must be one.
  Victims first_victims();

  /// Under `drop worst`, whom to drop before this record can get its verdict.
  Victims worst_beside(const base::Element& due);

  /// A record that was dropped is in no dispute any more.
  void note_drop(const base::Element& element) { disputes_.end_all_of(element); }

  void add_to(state::State& state) const;
  void resume(const state::State& state);

 private:
  /// A standing violation that names a victim. They are ordered by their `resolve`, and then by their records.
  struct Blame {
    std::size_t resolution;
    ops::LinkEvent raising;

    bool operator<(const Blame& other) const {
      if (resolution != other.resolution) return resolution < other.resolution;
      return ops::comes_before(raising.link, other.raising.link);
    }
  };

  [[nodiscard]] std::size_t resolution_of(const ops::LinkEvent& event) const;

  Rules rules_;
  const language::Program& program_;
  std::set<Blame> blames_;
  Disputes disputes_;
  std::vector<const ops::LinkEvent*> disputed_;
  std::vector<const base::Element*> victims_;
};

}  // namespace infuse::resolve
