// Keeps a run from writing over anything but an earlier output of the same kind.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace infuse::cli {

/// The files that a run reads or writes, so that none is used for two things.
class FilesInUse {
 public:
  /// `path` may be `/dev/stdin`.
  void add_input(const std::string& path) { files_.push_back({path, "this input"}); }

  /// Throws InputError if the run already uses the file. `writer` is the option that names it.
  void add_output(const std::string& path, const std::string& writer);

  /// Standard output counts as an output too, if it is a regular file.
  void add_standard_output();

 private:
  struct File {
    std::string path;
    std::string role;
  };

  std::vector<File> files_;
};

/// Throws InputError if the path is a regular file that holds something, and `is_own` says no to its first bytes.
void require_earlier_output(const std::string& path, std::string_view writer, std::string_view kind,
                            const std::function<bool(std::string_view start)>& is_own);

/// A file that is replaced only once its new content is whole, so that a run which fails leaves the earlier one.
class ReplacedFile {
 public:
  /// Throws InputError at once if the file could not be written, so that a bad path costs no run.
  ReplacedFile(std::string path, std::string what);

  [[nodiscard]] bool has_earlier_content() const;
  void replace(std::string_view content) const;

 private:
  [[noreturn]] void fail(int error) const;

  std::string path_;
  std::string what_;
};

}  // namespace infuse::cli
