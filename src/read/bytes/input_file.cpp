#include "read/bytes/input_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <istream>
#include <system_error>

#include "read/error.hpp"

namespace infuse::io {
namespace {

[[noreturn]] void fail_to_read(const DataFile& file, int error) {
  throw InputError(file.name, 0, "cannot read it: " + std::generic_category().message(error));
}

}  // namespace

std::optional<std::uint64_t> size_of(const DataFile& file) {
  struct stat status {};
  if ((file.path ? stat(file.path->c_str(), &status) : fstat(STDIN_FILENO, &status)) != 0) fail_to_read(file, errno);
  if (S_ISDIR(status.st_mode)) fail_to_read(file, EISDIR);
  return S_ISREG(status.st_mode) ? std::optional{static_cast<std::uint64_t>(status.st_size)} : std::nullopt;
}

// It is opened without blocking, so that the wait for a named pipe's writer happens in `poll`, which can time out.
InputFile::InputFile(const DataFile& file, bool look_ahead) : file_(file) {
  if (file.given) return;
  descriptor_ = file.path ? open(file.path->c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC) : STDIN_FILENO;
  if (descriptor_ < 0) fail_to_read(file, errno);
  start_ = lseek(descriptor_, 0, SEEK_CUR);
  if (look_ahead) offset_ = start_;
}

InputFile::~InputFile() {
  if (file_.path) close(descriptor_);
}

bool InputFile::is_ready(Duration patience) const {
  if (!file_.is_pipe()) return true;
  pollfd wanted{descriptor_, POLLIN, 0};
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(std::min<Duration>(patience, std::chrono::hours{1}));
  int ready = poll(&wanted, 1, static_cast<int>(wait.count()));
  while (ready < 0 && errno == EINTR) ready = poll(&wanted, 1, 0);
  if (ready < 0) fail_to_read(file_, errno);
  return ready > 0;
}

std::optional<std::size_t> InputFile::read(std::span<char> buffer) {
  if (file_.given) {
    if (file_.given->read(buffer.data(), std::ssize(buffer)).bad()) fail_to_read(file_, errno);
    return static_cast<std::size_t>(file_.given->gcount());
  }
  while (is_ready(Duration::zero())) {
    const ssize_t count = offset_ ? pread(descriptor_, buffer.data(), buffer.size(), *offset_)
                                  : ::read(descriptor_, buffer.data(), buffer.size());
    if (count >= 0) {
      if (offset_) *offset_ += count;
      return static_cast<std::size_t>(count);
    }
    if (errno != EINTR && errno != EAGAIN) fail_to_read(file_, errno);
  }
  return std::nullopt;
}

std::function<ReadBytes()> InputFile::second_readers() const {
  if (!file_.size) return nullptr;
  return [this] {
    return [this, offset = start_](std::span<char> buffer) mutable {
      const ssize_t count = pread(descriptor_, buffer.data(), buffer.size(), offset);
      if (count < 0) fail_to_read(file_, errno);
      offset += count;
      return static_cast<std::size_t>(count);
    };
  };
}

}  // namespace infuse::io
