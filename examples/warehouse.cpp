// The paper's warehouse: a robot is in one place at a time. The application keeps the contexts, and supplies Same.
#include <iostream>

#include <infuse/infuse.hpp>

int main() {
  const auto rules = infuse::Rules::parse(R"(
    record Robot { serial: text }
    context Cx of Robot managed
    context Cy of Robot managed
    extern predicate Same(a: Robot, b: Robot)
    constraint S_loc "A robot cannot be in both warehouses": ∀ vx ∈ Cx (not (∃ vy ∈ Cy (Same(vx, vy))))
  )");

  const auto serial = rules.field<std::string_view>("Robot", "serial");
  infuse::Predicates predicates;
  predicates.define("Same",
                    [serial](infuse::RecordView a, infuse::RecordView b) { return a.get(serial) == b.get(serial); });
  infuse::Checker checker{rules, {.predicates = predicates}};

  checker.add("Cy", "r2", {{"serial", "K-2"}});
  checker.add("Cy", "r3", {{"serial", "K-3"}});

  // r2 moves in one step, so it is never in two places.
  infuse::Batch move{rules};
  move.add("Cx", "r2", {{"serial", "K-2"}}).remove("Cy", "r2");
  std::cout << checker.apply(infuse::Batch{rules}.group(move));

  // The reader at Cy's door misses r3 leaving.
  std::cout << checker.add("Cx", "r3", {{"serial", "K-3"}});

  for (const infuse::Violation& violation : checker.violations("S_loc")) {
    std::cout << "Dropping the older sighting of " << violation["vy"].get<std::string>("serial") << '\n';
    checker.remove("Cy", violation["vy"].id());
  }
  return checker.holds("S_loc") ? 0 : 1;
}
