// Reads a recording of messages: JSON Lines that each have a topic, a time and a payload.
#pragma once

#include "read/reader.hpp"

namespace infuse::io {

/// Whether the rules take messages, and the first line is one.
bool starts_with_message(Lines& lines, const Rules& rules, const ReadOptions& options);

std::unique_ptr<Reader> open_recording(std::unique_ptr<Lines> lines, const Rules& rules, const ReadOptions& options);

}  // namespace infuse::io
