#include "cli/console.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace infuse::cli {
namespace {

using namespace std::chrono_literals;

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

bool is_capable_terminal(int descriptor) { return isatty(descriptor) == 1 && environment("TERM") != "dumb"; }

}  // namespace

int write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd room{descriptor, POLLOUT, 0};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

void occupy_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

bool write_results(std::string_view text) {
  const int error = write_all(STDOUT_FILENO, text);
  if (error != 0 && error != EPIPE) throw std::system_error(error, std::generic_category(), "cannot write the results");
  return error == 0;
}

void sync_results() {
  if (fsync(STDOUT_FILENO) != 0 && errno != EINVAL && errno != EROFS)
    throw std::system_error(errno, std::generic_category(), "cannot write the results");
}

bool wants_colour() { return is_capable_terminal(STDOUT_FILENO) && environment("NO_COLOR").empty(); }

Console::Console()
    : terminal_(is_capable_terminal(STDERR_FILENO)), next_progress_(std::chrono::steady_clock::now() + 500ms) {}

void Console::say(std::string_view line) {
  clear_progress();
  write_all(STDERR_FILENO, fmt::format("{}\n", line));
}

void Console::show_progress(std::uint64_t records, double fraction) {
  if (!terminal_ || std::chrono::steady_clock::now() < next_progress_) return;
  next_progress_ = std::chrono::steady_clock::now() + 100ms;
  showing_ = true;
  write_all(STDERR_FILENO, fmt::format("\r{:3.0f}%  {} records\x1b[K", 100 * fraction, records));
}

void Console::clear_progress() {
  if (showing_) write_all(STDERR_FILENO, "\r\x1b[K");
  showing_ = false;
}

void ResultBuffer::flush() {
  if (pending.empty()) return;
  console_.clear_progress();
  if (!write_results(pending)) throw OutputClosed{};
  pending.clear();
}

void ResultBuffer::flush_if_large() {
  constexpr std::size_t large = std::size_t{64} << 10;
  if (!waits_for_flush_ && pending.size() >= large) flush();
}

}  // namespace infuse::cli
