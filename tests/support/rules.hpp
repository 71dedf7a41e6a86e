#pragma once

#include <sstream>
#include <string>
#include <vector>

#include <infuse/catch2.hpp>

#include "support/catch.hpp"

using namespace std::chrono_literals;
using Lines = std::vector<std::string>;

inline infuse::Time at(infuse::Duration since_1970) { return infuse::Time{since_1970}; }

template <typename T>
std::string printed(const T& value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

/// Each event as `+name id id`, or with a minus for a clearing.
inline Lines brief(const infuse::Outcome& outcome) {
  Lines lines;
  for (const infuse::Event& event : outcome.events) {
    std::string& line = lines.emplace_back((event.raised() ? "+" : "-") + event.violation.constraint());
    for (const infuse::Binding& binding : event.violation.bindings()) line += ' ' + binding.record.id();
  }
  return lines;
}

inline infuse::Checker checker_for(const std::string& rules, const infuse::Options& options = {}) {
  return infuse::Checker{infuse::Rules::parse(rules), options};
}
