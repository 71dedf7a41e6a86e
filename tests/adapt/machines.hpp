// The machines that the tests share.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>

#include <infuse/adapt.hpp>

#include "generator.hpp"

inline constexpr std::array all_methods{infuse::adapt::Method::enumerative, infuse::adapt::Method::global,
                                        infuse::adapt::Method::local, infuse::adapt::Method::reachable};

inline std::filesystem::path cases_directory() { return INFUSE_SOURCE_DIR "/tests/adapt/cases"; }

/// One of the cases, or else one of the examples.
inline infuse::adapt::Machine machine_named(const std::string& name) {
  const std::filesystem::path path = cases_directory() / (name + ".machine");
  return infuse::adapt::Machine::load(exists(path) ? path : INFUSE_SOURCE_DIR "/examples/machines" / path.filename());
}

/// Small enough for brute force, and with every feature of the language.
inline random_machine::Blueprint small_blueprint(std::uint32_t seed) {
  const std::size_t states = 2 + seed % 4;
  return random_machine::generate({states, states * (2 + seed % 3 / 2), 4 + seed % 3}, seed,
                                  random_machine::every_extra(2 + seed % 5 / 2 % 2, seed / 7 % 2, seed / 2 % 3));
}

/// It counts by itself, a firing for each number, and wraps around.
inline infuse::adapt::Machine counter_machine(int bits) {
  infuse::adapt::MachineBuilder builder{"Counter"};
  std::string carry = "true";
  std::vector<std::string> cleared;
  for (int bit = 0; bit < bits; ++bit) {
    const std::string name = fmt::format("b{}", bit);
    std::vector<std::string> action = cleared;
    action.push_back(name);
    builder.setting(name).rule({"Set_" + name, {"S"}, "S", fmt::format("{} and not {}", carry, name), 5, action});
    carry += " and " + name;
    cleared.push_back("not " + name);
  }
  return builder.state({"S", true}).rule({"Wrap", {"S"}, "S", carry, 5, cleared}).build();
}
