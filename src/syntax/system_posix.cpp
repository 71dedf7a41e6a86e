#include "syntax/system.hpp"

namespace infuse::syntax {

// POSIX cannot say where a running thread's stack ends.
bool has_stack_left(std::size_t /*bytes*/) { return false; }

}  // namespace infuse::syntax
