#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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

  /// Returns once it is on the disk. If it throws, the file is as it was. The file keeps its mode, and its owner and
  /// group too where this process may set them.
  void save(const Checker& checker, std::string_view bookmark = {}) const;

  /// Notes that the results which the last save covers have reached their receiver. It is quick, and survives the end
  /// of the process, but perhaps not a power cut.
  void mark_delivered() const;

  /// Whether `mark_delivered` has been called since the last save, in any process. If not, results that the bookmark
  /// holds should be sent again.
  [[nodiscard]] bool is_delivered() const;

 private:
  std::filesystem::path name_;  // It is the path as given, for messages.
  std::filesystem::path path_;
  int lock_ = -1;
};

/// An alarm that is open for a key, or whose key is failing while the alarm waits to open.
struct SavedAlarm {
  AlarmInfo info;
  std::vector<NamedValue> key;  ///< The values of its `per` terms. Their names are empty.
  bool is_open = false;
  std::optional<Time> since;
  std::uint64_t violations = 0;
  std::string message;  ///< It is empty until the alarm opens.
};

struct SavedStatus {
  std::optional<Time> clock;
  std::uint64_t records = 0;
  std::vector<SavedAlarm> alarms;  ///< They are ordered by declaration, and then by key.
};

/// Says what is failing in a state file. It takes no lock, so it also works while a run holds the state, and it needs
/// no extern predicates. Throws SnapshotError.
[[nodiscard]] INFUSE_API SavedStatus read_status(const std::filesystem::path& path);

}  // namespace infuse
