#pragma once

#include <string_view>

#include <infuse/adapt.hpp>

namespace infuse::adapt {

inline std::string_view name_of(Step::Verb verb) {
  if (verb == Step::Verb::fire) return "fire";
  return verb == Step::Verb::set ? "set" : "clear";
}

}  // namespace infuse::adapt
