// The web page of what is open now, and whether the server is doing its work.
#pragma once

#include "serve/board.hpp"
#include "serve/metrics.hpp"

namespace infuse::serve {

/// These are sentences about what keeps the server from checking or reporting. There are none while it is healthy.
std::vector<std::string> ailments(const Metrics& metrics);

std::string alarms_page(const Board& board, const Metrics& metrics);

}  // namespace infuse::serve
