#include <fmt/format.h>

#include <infuse/detail/text.hpp>
#include <infuse/outcome.hpp>

namespace infuse {

TooManyViolations::TooManyViolations(const std::string& constraint, std::size_t limit)
    : std::runtime_error(detail::printable(
          fmt::format("constraint '{}' would pass the limit of {} standing violations", constraint, limit))) {}

}  // namespace infuse
