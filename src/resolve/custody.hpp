// Takes the place of the fed contexts' quick way in, where records get verdicts.
//
// A drop changes what the next step holds, so here the timeline cannot run ahead: after each step it asks a judge. Only
// the resolved constraints are behind that judge. All others still read the log later, a part at a time.
#pragma once

#include <queue>

#include "state/contents.hpp"
#include "window/fed_contexts.hpp"
#include "window/managed_contexts.hpp"

namespace infuse::resolve {

/// Says who is at fault.
class Judge {
 public:
  /// They last until the next question.
  using Victims = std::span<const base::Element* const>;

  virtual ~Judge() = default;

  /// Checks the step that has just ended, and names those to drop at once, if any.
  virtual Victims after_step() = 0;

  /// Of a record whose verdict is due: whom to drop first, or no one if it is in no dispute.
  virtual Victims settle_dispute(const base::Element& due) = 0;

  /// Hears of each verdict, before the step that carries it out.
  virtual void note(Verdict::Kind kind, const base::Element& element) = 0;

  /// How many verdicts it will deliver with the part that is being made.
  [[nodiscard]] virtual std::size_t verdicts_in_part() const = 0;
};

class Custody {
 public:
  Custody(const language::Program& program, const plan::ElementLayouts& layouts, window::DeltaWriter& writer,
          window::FedContexts& fed, window::ManagedContexts& managed, Judge& judge)
      : program_(program), layouts_(layouts), writer_(writer), fed_(fed), managed_(managed), judge_(judge) {}

  std::optional<Refusal> push(base::Element* element, const plan::ElementLayout& layout);
  std::optional<Refusal> change(std::span<const window::Edit> group);

  /// `mover` is the record that brought the time, if one did.
  void advance(Time time, const base::Element* mover = nullptr);

  /// A live element, on the application's word.
  void drop(const base::Element& element);

  /// Gives all that are held their verdicts now.
  void settle();

  [[nodiscard]] std::optional<Time> next_due() const;

  [[nodiscard]] std::size_t verdicts_in_part() const { return judge_.verdicts_in_part(); }

  /// The records that have no verdict yet.
  [[nodiscard]] std::uint64_t held() const { return undecided_; }

  [[nodiscard]] std::vector<state::Contents::Hold> holds() const;
  void resume_hold(base::Element* element, Time due);

  /// Drops all that the judge names at once.
  void resolve();

 private:
  struct Wait {
    base::TimeAndArrival due;
    base::Element* element;

    bool operator<(const Wait& other) const { return due > other.due; }
  };

  [[nodiscard]] const plan::ElementLayout& layout_of(const base::Element& element) const {
    return layouts_.types[static_cast<std::size_t>(element.record - program_.records.data())];
  }
  void end_step();
  void take_out(Judge::Victims victims);
  bool decide(base::Element& element);
  void end_hold(base::Element* element);

  const language::Program& program_;
  const plan::ElementLayouts& layouts_;
  window::DeltaWriter& writer_;
  window::FedContexts& fed_;
  window::ManagedContexts& managed_;
  Judge& judge_;
  std::priority_queue<Wait> waits_;
  std::uint64_t undecided_ = 0;
};

}  // namespace infuse::resolve
