// Checks a logger's file, as `infuse check RULES DATA --timezone Europe/Berlin --missing -9999` does.
#include <iostream>

#include <infuse/infuse.hpp>
#include <infuse/read.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: check_file RULES DATA");
  const infuse::Rules rules = infuse::Rules::load(argv[1]);
  infuse::FileReader reader{rules, argv[2], {.missing = {"-9999"}, .time_zone = "Europe/Berlin"}};
  const auto print = [](const auto& result) { std::cout << result << '\n'; };
  const infuse::Sink results{.on_event = print, .on_refusal = print, .on_alarm = print, .on_verdict = print};
  infuse::Job job{infuse::Checker{rules}, {.results = results, .on_note = print}};
  const infuse::Summary summary = job.run(reader);
  std::cout << summary;
  return static_cast<int>(summary.status());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
