#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

namespace infuse::cli {

/// A file, a pipe, or standard input.
class InputFile {
 public:
  /// Called when a read would have to wait. It returns how long to wait before calling it again, if at all.
  using WhenQuiet = std::function<std::optional<std::chrono::milliseconds>()>;

  /// "-" is standard input. These throw InputError.
  explicit InputFile(const std::string& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  /// Nothing for a stream, which has no known end.
  static std::optional<std::uint64_t> size_of(const std::string& path);
  static std::string name_of(const std::string& path) { return path == "-" ? "<stdin>" : path; }

  std::size_t read(std::span<char> buffer, const WhenQuiet& when_quiet);

 private:
  std::string path_;
  int descriptor_;
};

}  // namespace infuse::cli
