#pragma once

#include <re2/re2.h>

#include <memory>
#include <string>

namespace infuse::base {

/// It may not be `ok()`. RE2 matches in linear time, and here in bounded memory too.
inline std::shared_ptr<const RE2> compile_pattern(const std::string& text) {
  RE2::Options options{RE2::Quiet};
  options.set_never_capture(true);
  options.set_max_mem(2 << 20);
  return std::make_shared<const RE2>(text, options);
}

}  // namespace infuse::base
