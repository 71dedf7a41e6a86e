#pragma once

#include <fmt/format.h>

#include "support/rules.hpp"

inline const std::string prelude =
    "record R { at: time, n: int, x: real, s: text, b: bool, gone: int? } context C of R keep 1s\n";

inline std::string faults(const std::string& text) {
  try {
    infuse::Rules::parse(text, "f");
  } catch (const infuse::LoadError& error) {
    return error.what();
  }
  return "no fault";
}

/// "true", "false" or "unknown", for one record v.
inline std::string truth(const std::string& formula) {
  infuse::Checker checker = checker_for(
      fmt::format("{0}constraint yes: exists v in C: {1}\nconstraint no: exists v in C: not ({1})", prelude, formula));
  checker.push("R", {{"at", at(10s)}, {"n", 7}, {"x", 2.5}, {"s", "añb"}, {"b", true}});
  return checker.holds("yes") ? "true" : checker.holds("no") ? "false" : "unknown";
}

inline std::string repeated(const std::string& text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}
