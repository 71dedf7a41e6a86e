#include "cli/outputs.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "cli/console.hpp"
#include "read/error.hpp"

namespace infuse::cli {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const std::string& path) {
  std::error_code error;
  return fs::weakly_canonical(fs::absolute(path, error), error);
}

/// Two writers may share a terminal or /dev/null, so only regular files count, and those that do not exist yet.
bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code error;
  if (fs::exists(a, error)) return fs::is_regular_file(a, error) && fs::equivalent(a, b, error);
  return !resolved(a).empty() && resolved(a) == resolved(b);
}

bool has_content(const std::string& path) {
  std::error_code error;
  return fs::is_regular_file(path, error) && fs::file_size(path, error) > 0;
}

}  // namespace

void FilesInUse::add_output(const std::string& path, const std::string& writer) {
  for (const File& file : files_) {
    if (is_same_file(file.path, path))
      throw io::InputError(path, 0, fmt::format("{} would overwrite {}", writer, file.role));
  }
  files_.push_back({path, fmt::format("what {} writes", writer)});
}

void FilesInUse::add_standard_output() {
  const std::string path = "/dev/stdout";
  for (const File& file : files_) {
    if (is_same_file(file.path, path))
      throw io::InputError(file.path, 0, fmt::format("standard output would overwrite or feed {}", file.role));
  }
  files_.push_back({path, "standard output"});
}

void require_earlier_output(const std::string& path, std::string_view writer, std::string_view kind,
                            const std::function<bool(std::string_view)>& is_own) {
  if (!has_content(path)) return;
  constexpr std::streamsize enough = 16 << 10;
  std::string start(enough, '\0');
  std::ifstream file{path, std::ios::binary};
  start.resize(static_cast<std::size_t>(file.read(start.data(), enough).gcount()));
  if (is_own(start)) return;
  throw io::InputError(
      path, 0,
      fmt::format("{} would overwrite this file, which is no earlier {}; name another, or delete it", writer, kind));
}

ReplacedFile::ReplacedFile(std::string path, std::string what) : path_(std::move(path)), what_(std::move(what)) {
  std::error_code error;
  if (fs::is_directory(path_, error)) fail(EISDIR);
  if (fs::exists(path_, error) && access(path_.c_str(), W_OK) != 0) fail(errno);
  const bool is_special = fs::exists(path_, error) && !fs::is_regular_file(path_, error);
  if (!is_special && access(resolved(path_).parent_path().c_str(), W_OK) != 0) fail(errno);
}

bool ReplacedFile::has_earlier_content() const { return has_content(path_); }

void ReplacedFile::replace(std::string_view content) const {
  struct stat earlier {};
  const bool exists = stat(path_.c_str(), &earlier) == 0;
  const bool is_special = exists && !S_ISREG(earlier.st_mode);
  const std::string target = resolved(path_).string();
  const std::string written = is_special ? path_ : fmt::format("{}.{}.new", target, getpid());

  const int descriptor = open(written.c_str(), O_WRONLY | O_CLOEXEC | (is_special ? 0 : O_CREAT | O_EXCL), 0666);
  if (descriptor < 0) fail(errno);
  if (exists && !is_special) fchmod(descriptor, earlier.st_mode & 0777);
  int error = write_all(descriptor, content);
  if (close(descriptor) != 0 && error == 0) error = errno;
  if (error == 0 && !is_special && std::rename(written.c_str(), target.c_str()) != 0) error = errno;
  if (error == 0) return;
  if (!is_special) unlink(written.c_str());
  fail(error);
}

void ReplacedFile::fail(int error) const {
  throw io::InputError(path_, 0, fmt::format("cannot write {}: {}", what_, std::strerror(error)));
}

}  // namespace infuse::cli
