#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include <infuse/checker.hpp>

namespace infuse {

/// A snapshot on disk, which after a crash, a power cut or a full disk is still the last whole one. Beside it go
/// `PATH.lock`, and for a moment `PATH.new`. Every call throws SnapshotError, naming the path.
class INFUSE_API StateFile {
 public:
  /// Throws if another StateFile has that path, in any process.
  explicit StateFile(const std::filesystem::path& path);
  StateFile(const StateFile&) = delete;
  StateFile& operator=(const StateFile&) = delete;
  ~StateFile();

  /// Nothing if there is no such file yet.
  [[nodiscard]] std::optional<Restored> restore(const Options& options = {}) const;

  /// Returns once it is on the disk. If it throws, the file is as it was.
  void save(const Checker& checker, std::string_view bookmark = {}) const;

 private:
  std::filesystem::path path_;
  int lock_ = -1;
};

}  // namespace infuse
