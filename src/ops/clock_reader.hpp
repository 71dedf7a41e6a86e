// The operator of a constraint that reads `now`. It wraps any other operator, which knows nothing of time passing.
//
// Whenever the inner operator evaluates a test of `now`, the test says when it will change, and names one of its
// elements. At that instant the element is taken out under the old time, and put back under the new one. To the inner
// operator it is then a new element, so no test that it has seen ever changes. A test that reads no element starts the
// inner operator afresh. Whatever clears and is raised again on the way cancels out.
#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <functional>
#include <map>
#include <memory>
#include <unordered_map>

#include "expr/clock.hpp"
#include "ops/operator.hpp"

namespace infuse::ops {

class ClockReader final : public Operator, expr::ChangeListener {
 public:
  /// The inner operator must use only the calling thread.
  using MakeInner = std::function<std::unique_ptr<Operator>(const ExecutionContext&)>;

  ClockReader(std::uint32_t constraint, MakeInner make_inner, const ExecutionContext& execution);

  /// It is called before each `check`, which then covers the one step of this number.
  void prepare(std::optional<Time> now, std::uint32_t step);

  void check(std::span<const window::Delta>& deltas, std::vector<LinkEvent>& events, std::size_t enough) override;
  void standing(std::uint32_t constraint, std::vector<LinkEvent>& events) override;

  /// The next instant at which a test may change. Changes of a calendar count only if asked for.
  [[nodiscard]] std::optional<Time> next_change(bool with_calendars) const;

  /// Whether it must check, even with no deltas.
  [[nodiscard]] bool is_due() const;

 private:
  /// It has the elements by their next changes. Null stands for the tests that read no element.
  using Schedule = std::multimap<Time, const base::Element*>;

  struct Member {
    boost::container::small_vector<std::uint32_t, 2> sources;
    std::array<std::optional<Schedule::iterator>, 2> changes;  ///< They stand beside `schedules_`.
    bool is_taken_out = false;
  };

  void expect(const base::Element* subject, expr::Change change) override;
  void unschedule(Member& member);
  [[nodiscard]] std::optional<const base::Element*> first_due() const;

  void catch_up();
  void take_out_due(std::vector<const base::Element*>& taken);
  void start_afresh();
  void check_members(std::span<const base::Element* const> elements, bool enters);
  void check_deltas(std::span<const window::Delta> deltas);
  void check_inner();
  void give_net_events(std::vector<LinkEvent>& events);
  void add_clock(LinkEvent& raising) const;

  std::uint32_t constraint_;
  MakeInner make_inner_;
  expr::Clock clock_;
  ExecutionContext execution_;
  std::unique_ptr<Operator> inner_;

  std::unordered_map<const base::Element*, Member> members_;
  std::array<Schedule, 2> schedules_;  // The first is for comparisons, and the second for calendars.

  std::optional<Time> now_;  // `clock_` is brought up to this.
  std::uint32_t step_ = 0;
  bool has_started_ = false;
  std::vector<window::Delta> inner_deltas_;
  std::vector<LinkEvent> inner_events_;
};

}  // namespace infuse::ops
