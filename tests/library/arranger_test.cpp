#include "paper/arranger.hpp"

#include <deque>

#include "base/access.hpp"
#include "paper/tree_engine.hpp"
#include "plan/plan.hpp"
#include "support/rules.hpp"

namespace {

using infuse::Schedule;
using infuse::window::Delta;

const std::string warehouse = R"(
  record Robot { id: text }
  context Cx of Robot managed
  context Cy of Robot managed
  predicate Same(a: Robot, b: Robot) = a.id == b.id
  constraint S_loc: ∀ vx ∈ Cx (not (∃ vy ∈ Cy (Same(vx, vy))))
)";

/// The paper's Figure 1: the pool P0 has been checked, and five changes follow.
class Figure1 {
 public:
  Figure1() {
    const Delta r1 = change(cx, "r1"), r2 = change(cy, "r2"), r3 = change(cx, "r3");
    check(std::vector{r1, r2});
    changes = {change(cy, "r3"), removal(r2), change(cy, "r2"), r3, removal(r3)};
    for (std::uint32_t step = 0; step < changes.size(); ++step) changes[step].step = step;
  }

  /// E, H or I for each change, with a bar where a task ends.
  std::string classes(Schedule schedule) {
    infuse::paper::Arranger arranger{shape_, schedule, engine_};
    arranger.try_append({});
    arranger.restart();
    std::string letters;
    for (const Delta& change : changes) {
      const infuse::paper::Effect effect = arranger.classify({&change, 1});
      if (!arranger.try_append({&change, 1})) {
        letters += '|';
        arranger.restart();
      }
      letters += effect.hides ? 'H' : effect.exposes() ? 'E' : 'I';
    }
    return letters;
  }

  /// Returns how many tasks that took.
  std::uint64_t check(std::span<const Delta> deltas) {
    const std::uint64_t before = engine_.tasks();
    engine_.check(deltas, events, SIZE_MAX);
    return engine_.tasks() - before;
  }

  std::vector<Delta> changes;
  std::vector<infuse::ops::LinkEvent> events;

 private:
  static constexpr std::uint32_t cx = 0, cy = 1;

  Delta change(std::uint32_t context, const char* id) {
    auto& [element, value] = robots_.emplace_back();
    element.id = value = id;
    element.managed = true;
    element.arrival = robots_.size();
    return {&element, 0, context, true};
  }

  static Delta removal(Delta addition) {
    addition.enters = false;
    return addition;
  }

  infuse::Rules rules_ = infuse::Rules::parse(warehouse);
  infuse::plan::Shape shape_{infuse::detail::Access::program(rules_).constraints[0]};
  std::deque<std::pair<infuse::base::Element, infuse::Value>> robots_;
  std::function<void()> no_interrupt_;
  infuse::expr::Externs externs_{{}, no_interrupt_};
  infuse::paper::TreeEngine engine_{shape_, 0, {}, {externs_}};
};

}  // namespace

TEST_CASE("Figure 1's changes are classed E, I, E, E, H, and the first four form one task") {
  Figure1 figure;
  CHECK(figure.classes(Schedule::arranged) == "EIEE|H");
  CHECK(figure.check(figure.changes) == 2);
  REQUIRE(figure.events.size() == 2);
  CHECK((figure.events[0].raised && figure.events[0].step == 3));
  CHECK((!figure.events[1].raised && figure.events[1].step == 4));
}

TEST_CASE("GEAS knows no truth values, so it takes Figure 1's harmless removal to hide") {
  CHECK(Figure1{}.classes(Schedule::geas) == "E|HEE|H");
}

TEST_CASE("a task is netted into ASet, DSet and USet") {
  const Figure1 figure;
  infuse::paper::Members members{1};
  Delta first_r2 = figure.changes[1];
  first_r2.enters = true;
  members.decompose({&first_r2, 1});
  members.decompose(figure.changes);
  CHECK(members.d_set().empty());
  // r2 was updated in its place, and r3 added after it.
  CHECK(std::ranges::equal(members.fresh(), std::array{0U, 1U}));
  CHECK(std::ranges::equal(members.elements(), std::array{figure.changes[2].element, figure.changes[0].element}));
  CHECK(members.lost(first_r2.element));
}
