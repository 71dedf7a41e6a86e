#pragma once

#include "read/bytes/origin.hpp"

namespace infuse::io {

/// The same bytes, or what they unpack to if they are gzip or zstd. A read throws Unreadable if those are damaged or
/// cut short.
ReadBytes unpacking(ReadBytes read);

}  // namespace infuse::io
