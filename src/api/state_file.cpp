#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>

#include <infuse/detail/text.hpp>
#include <infuse/state_file.hpp>

namespace infuse {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, std::string_view what, int error = 0) {
  throw SnapshotError(fmt::format("{}: {}{}", detail::printable(path.string()), what,
                                  error == 0 ? "" : ": " + std::generic_category().message(error)));
}

bool sync(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool synced = fsync(descriptor) == 0;
  return close(descriptor) == 0 && synced;
}

bool write(const Checker& checker, std::string_view bookmark, const fs::path& path, fs::file_status replaced) {
  std::ofstream file{path, std::ios::binary};
  std::error_code ignored;
  if (fs::exists(replaced)) fs::permissions(path, replaced.permissions(), ignored);
  try {
    checker.save(file, bookmark);
  } catch (const SnapshotError&) {
    return false;
  }
  file.close();
  return file && sync(path);
}

}  // namespace

// A link is followed, so that it stays one and shares its target's lock.
StateFile::StateFile(const fs::path& path) {
  std::error_code error;
  path_ = fs::is_symlink(path, error) ? fs::weakly_canonical(path.parent_path() / fs::read_symlink(path, error), error)
                                      : path;
  const fs::file_status status = fs::status(path_, error);
  if (!path_.has_filename() || (fs::exists(status) && !fs::is_regular_file(status)))
    fail(path, "the state needs a regular file");
  lock_ = open((path_.string() + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (lock_ < 0) fail(path, "cannot keep the state there", errno);
  if (flock(lock_, LOCK_EX | LOCK_NB) == 0) return;
  const int cause = errno;
  close(lock_);
  cause == EWOULDBLOCK ? fail(path, "this state is in use by another process") : fail(path, "cannot lock it", cause);
}

StateFile::~StateFile() { close(lock_); }

std::optional<Restored> StateFile::restore(const Options& options) const {
  std::ifstream file{path_, std::ios::binary};
  if (!file && errno == ENOENT) return std::nullopt;
  if (!file) fail(path_, "cannot read it", errno);
  try {
    Restored restored = Checker::restore(file, options);
    if (file.peek() != EOF) throw SnapshotError("the snapshot is damaged: more follows its end");
    return restored;
  } catch (const SnapshotError& error) {
    fail(path_, error.what());
  }
}

void StateFile::save(const Checker& checker, std::string_view bookmark) const {
  const fs::path next = path_.string() + ".new";
  std::error_code ignored;
  if (!write(checker, bookmark, next, fs::status(path_, ignored)) || std::rename(next.c_str(), path_.c_str()) != 0) {
    const int cause = errno;
    fs::remove(next, ignored);
    fail(path_, "cannot save the state", cause);
  }
  sync(path_.has_parent_path() ? path_.parent_path() : ".");  // some file systems cannot, and the old file is whole too
}

}  // namespace infuse
