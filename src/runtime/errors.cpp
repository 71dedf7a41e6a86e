#include <fmt/format.h>

#include <infuse/outcome.hpp>

#include "syntax/text.hpp"

namespace infuse {

TooManyViolations::TooManyViolations(const std::string& constraint, std::size_t limit)
    : std::runtime_error(syntax::printable(
          fmt::format("constraint '{}' would pass the limit of {} standing violations", constraint, limit))) {}

}  // namespace infuse
