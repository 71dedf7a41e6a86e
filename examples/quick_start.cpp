#include <iostream>

#include <infuse/infuse.hpp>

using namespace std::chrono_literals;

int main() {
  infuse::Checker checker{infuse::Rules::parse(R"(
    record Swipe { at: time, card: text, site: text }
    context Recent of Swipe keep 10min
    constraint one_site "A card cannot be at two sites within ten minutes":
      forall a in Recent, b in Recent: a.card == b.card and a.at < b.at implies a.site == b.site
  )")};

  const auto noon = std::chrono::sys_days{2026y / 4 / 3} + 12h;
  checker.push("Swipe", {{"at", noon}, {"card", "C7"}, {"site", "Leeds"}});
  std::cout << checker.push("Swipe", {{"at", noon + 3min}, {"card", "C7"}, {"site", "York"}});
}
