#pragma once

#include <infuse/detail/fields.hpp>

#include "language/program.hpp"

namespace infuse::language {

std::vector<detail::TextKey> find_text_keys(const Program& program);

}  // namespace infuse::language
