// A sensor that repeats one value makes a violation of every pair of its readings. A sink and two limits keep that in
// hand.
#include <iostream>

#include <infuse/infuse.hpp>

using namespace std::chrono_literals;

int main() {
  const auto rules = infuse::Rules::parse(R"(
    record Reading { at: time, celsius: real }
    context Recent of Reading keep 1h
    constraint moves: forall a in Recent, b in Recent: a.at < b.at implies a.celsius != b.celsius
  )");
  infuse::Options options{.max_violations = 10'000};
  options.interrupt = [deadline = std::chrono::steady_clock::now() + 1min] {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("out of time");
  };
  infuse::Checker checker{rules, options};

  std::size_t raised = 0;
  checker.deliver_to({.on_event = [&raised](const infuse::Event& event) { raised += event.raised() ? 1 : 0; }});

  infuse::Batch stuck{rules};
  for (int i = 0; i < 3'600; ++i) stuck.push("Reading", {{"at", infuse::Time{i * 1s}}, {"celsius", 21.5}});
  try {
    checker.apply(stuck);
  } catch (const infuse::TooManyViolations& error) {
    std::cout << error.what() << '\n' << raised << " were raised before that\n";
  }
}
