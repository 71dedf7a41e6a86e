// What the subcommands do once their arguments are read. CLI11 compiles slowly, so only main.cpp sees it.
#pragma once

#include <cstdint>

namespace infuse::cli {

enum class Exit : std::uint8_t { nothing_found = 0, found = 1, error = 2 };

}  // namespace infuse::cli
