#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include <infuse/state_file.hpp>

#include "snapshot/frame.hpp"
#include "snapshot/snapshot.hpp"

#include "syntax/text.hpp"

namespace infuse {
namespace {

namespace fs = std::filesystem;

/// The lock file is empty, or holds this and the checksum of the snapshot whose results were delivered.
constexpr std::string_view delivery_mark = "infuse delivered\n";

[[noreturn]] void fail(const fs::path& path, std::string_view what, int error = 0) {
  throw SnapshotError(fmt::format("{}: {}{}", syntax::printable(path.string()), what,
                                  error == 0 ? "" : ": " + std::generic_category().message(error)));
}

bool sync(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool synced = fsync(descriptor) == 0;
  return close(descriptor) == 0 && synced;
}

/// A process that may not give a file away may still be able to set its group.
void copy_owner_and_mode(const fs::path& from, const fs::path& to) {
  struct stat status {};
  if (stat(from.c_str(), &status) != 0) return;
  if (chown(to.c_str(), status.st_uid, status.st_gid) != 0) {
    [[maybe_unused]] const int failed = chown(to.c_str(), static_cast<uid_t>(-1), status.st_gid);
  }
  chmod(to.c_str(), status.st_mode & 0777);
}

bool write(const Checker& checker, std::string_view bookmark, const fs::path& path, const fs::path& replaced) {
  std::ofstream file{path, std::ios::binary};
  copy_owner_and_mode(replaced, path);
  try {
    checker.save(file, bookmark);
  } catch (const SnapshotError&) {
    return false;
  } catch (const std::bad_alloc&) {
    errno = ENOMEM;
    return false;
  }
  file.close();
  return file && sync(path);
}

/// Links are followed to their end, also where that does not exist yet, so that they stay links and share one lock.
fs::path final_target(const fs::path& given) {
  constexpr int most_links = 40;
  std::error_code error;
  fs::path path = fs::absolute(given, error);
  for (int links = 0; fs::is_symlink(path, error); ++links) {
    if (links == most_links) fail(given, "cannot keep the state there", ELOOP);
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

/// As many as there are, up to `count`.
std::string first_bytes(const fs::path& path, std::size_t count) {
  std::string bytes(count, '\0');
  std::ifstream file{path, std::ios::binary};
  file.read(bytes.data(), static_cast<std::streamsize>(count));
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  return bytes;
}

/// A power cut can leave a file of ours that holds only zeros.
void require_ours(const fs::path& path, std::string_view signature, const fs::path& state) {
  const std::string start = first_bytes(path, signature.size());
  if (!signature.starts_with(start) && start.find_first_not_of('\0') != std::string::npos)
    fail(state, fmt::format("keeping the state there would overwrite {}", syntax::printable(path.filename().string())));
}

std::string mark_for(const fs::path& snapshot) {
  std::string checksum(sizeof(std::uint64_t), '\0');
  std::ifstream file{snapshot, std::ios::binary};
  file.seekg(-std::ssize(checksum), std::ios::end).read(checksum.data(), std::ssize(checksum));
  return std::string{delivery_mark} + checksum;
}

/// Calls `read` on the open file, and puts the name to what it throws.
template <typename Read>
auto read_snapshot(std::ifstream& file, const fs::path& name, Read read) {
  if (!file) fail(name, "cannot read it", errno);
  try {
    auto result = read();
    if (file.peek() != EOF) throw SnapshotError("the snapshot is damaged: more follows its end");
    return result;
  } catch (const SnapshotError& error) {
    fail(name, error.what());
  }
}

}  // namespace

StateFile::StateFile(const fs::path& path) : name_(path), path_(final_target(path)) {
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  if (!path_.has_filename() || (fs::exists(status) && !fs::is_regular_file(status)))
    fail(path, "the state needs a regular file");
  const fs::path lock = path_.string() + ".lock";
  require_ours(path_.string() + ".new", snapshot::signature, path);
  require_ours(lock, delivery_mark, path);

  const bool is_new_lock = !fs::exists(lock, error);
  lock_ = open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (lock_ < 0) fail(path, "cannot keep the state there", errno);
  if (is_new_lock) copy_owner_and_mode(path_, lock);
  if (flock(lock_, LOCK_EX | LOCK_NB) == 0) return;
  const int cause = errno;
  close(lock_);
  if (cause == EWOULDBLOCK) fail(path, "this state is in use by another process");
  fail(path, "cannot lock it", cause);
}

StateFile::~StateFile() { close(lock_); }

std::optional<Restored> StateFile::restore(const Options& options) const {
  std::ifstream file{path_, std::ios::binary};
  if (!file && errno == ENOENT) return std::nullopt;
  return read_snapshot(file, name_, [&] { return Checker::restore(file, options); });
}

void StateFile::save(const Checker& checker, std::string_view bookmark) const {
  const fs::path next = path_.string() + ".new";
  if (!write(checker, bookmark, next, path_) || std::rename(next.c_str(), path_.c_str()) != 0) {
    const int cause = errno;
    std::error_code ignored;
    fs::remove(next, ignored);
    fail(name_, "cannot save the state", cause);
  }
  sync(path_.parent_path());  // some file systems cannot, and the old file is whole too
}

// If the mark cannot be written, the only harm is that some results are sent twice.
void StateFile::mark_delivered() const {
  const std::string mark = mark_for(path_);
  [[maybe_unused]] const ssize_t written = pwrite(lock_, mark.data(), mark.size(), 0);
}

bool StateFile::is_delivered() const {
  const std::string mark = mark_for(path_);
  return first_bytes(path_.string() + ".lock", mark.size()) == mark;
}

SavedStatus read_status(const fs::path& path) {
  std::ifstream file{path, std::ios::binary};
  return read_snapshot(file, path, [&] { return snapshot::read_status(file); });
}

}  // namespace infuse
