// Checks a logger's file, as `infuse check RULES DATA --sort --timezone Europe/Berlin --missing -9999` does.
#include <iostream>

#include <infuse/infuse.hpp>
#include <infuse/read.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: check_file RULES DATA");
  const infuse::Rules rules = infuse::Rules::load(argv[1]);
  infuse::Checker checker{rules};
  infuse::FileReader reader{rules, argv[2], {.missing = {"-9999"}, .time_zone = "Europe/Berlin", .sort = true}};
  while (const auto part = reader.next()) {
    for (const std::string& note : part->notes) std::cerr << note << '\n';
    for (const infuse::Refusal& refusal : part->refusals) std::cerr << refusal.message << '\n';
    std::cout << checker.apply(part->batch);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
