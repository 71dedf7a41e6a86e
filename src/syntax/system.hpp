// All that the libraries ask of the operating system beyond POSIX. The build takes one of two files for it:
// system_linux.cpp, or system_posix.cpp for any other system.
#pragma once

#include <cstddef>

namespace infuse::syntax {

/// Whether the calling thread is known to have so many bytes of stack left.
bool has_stack_left(std::size_t bytes);

}  // namespace infuse::syntax
