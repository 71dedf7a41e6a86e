#include "cli/input_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "cli/interrupt.hpp"
#include "io/error.hpp"
#include "io/lines.hpp"

namespace infuse::cli {
namespace {

[[noreturn]] void cannot_read(const std::string& path, int error) {
  throw io::InputError(InputFile::name_of(path), 0, "cannot read it: " + std::generic_category().message(error));
}

}  // namespace

// Not blocking, so that waiting for a named pipe's writer happens in `poll`, where it can be interrupted.
InputFile::InputFile(const std::string& path)
    : path_(path), descriptor_(path == "-" ? STDIN_FILENO : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  if (descriptor_ < 0) cannot_read(path, errno);
}

InputFile::~InputFile() {
  if (path_ != "-") close(descriptor_);
}

std::optional<std::uint64_t> InputFile::size_of(const std::string& path) {
  struct stat status {};
  if ((path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status)) != 0) cannot_read(path, errno);
  if (S_ISDIR(status.st_mode)) cannot_read(path, EISDIR);
  return S_ISREG(status.st_mode) ? std::optional{static_cast<std::uint64_t>(status.st_size)} : std::nullopt;
}

std::size_t InputFile::read(std::span<char> buffer, const WhenQuiet& when_quiet) {
  using namespace std::chrono_literals;
  for (std::chrono::milliseconds patience = 0ms;;) {
    std::array<pollfd, 2> waits{{{descriptor_, POLLIN, 0}, {stop_descriptor(), POLLIN, 0}}};
    const int ready = poll(waits.data(), waits.size(), static_cast<int>(patience.count()));
    if (waits[1].revents != 0) throw io::Stopped{};
    if (ready == 0) {
      patience = std::clamp<std::chrono::milliseconds>(when_quiet().value_or(1h), 0ms, 1h);
      continue;
    }
    const ssize_t count = ready < 0 ? -1 : ::read(descriptor_, buffer.data(), buffer.size());
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR && errno != EAGAIN) cannot_read(path_, errno);
  }
}

}  // namespace infuse::cli
