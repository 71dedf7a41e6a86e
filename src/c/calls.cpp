#include "c/calls.hpp"

#include <fmt/format.h>

#include <array>

#include "syntax/text.hpp"

namespace infuse::c {
namespace {

// It has a fixed size, so that a shortage of memory can be reported too.
thread_local std::array<char, 4096> last_message;

}  // namespace

infuse_status fail(infuse_status status, std::string_view message) noexcept {
  message = message.substr(0, last_message.size() - 1);
  const std::size_t size = message.copy(last_message.data(), syntax::valid_prefix(message));
  last_message[size] = '\0';
  return status;
}

infuse_status status_of_exception() {
  // What is thrown to cancel a thread is no exception of C++, and so has no pointer.
  if (!std::current_exception()) throw;
  try {
    throw;
  } catch (const UsageError& error) {
    return fail(INFUSE_MISUSE, error.what());
  } catch (const LoadError& error) {
    return fail(INFUSE_BAD_RULES, error.what());
  } catch (const SnapshotError& error) {
    return fail(INFUSE_BAD_SNAPSHOT, error.what());
  } catch (const std::bad_alloc&) {
    return fail(INFUSE_NO_MEMORY, "there is not enough memory");
  } catch (const std::exception& error) {
    return fail(INFUSE_FAILED, error.what());
  } catch (...) {
    return fail(INFUSE_FAILED, "a callback has thrown an exception");
  }
}

void refuse_null(std::string_view name) { throw UsageError(fmt::format("'{}' is null", name)); }

}  // namespace infuse::c

const char* infuse_message() { return infuse::c::last_message.data(); }
