// The folder that holds all that a server must remember, and through which other commands reach it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace infuse::serve {

/// A request from `infuse retire`.
struct Retirement {
  std::string field;
  std::string value;
  std::filesystem::path file = {};
};

struct RetirementAnswer {
  bool has_worked;
  std::string text;
};

/// Its calls throw InputError.
class StateFolder {
 public:
  explicit StateFolder(std::filesystem::path path) : path_(std::move(path)) {}

  /// If it is missing, it is made, for its owner alone.
  void make() const;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path snapshot() const { return path_ / "state"; }

  /// The first call chooses one. The caller must hold the snapshot's lock.
  [[nodiscard]] std::string client_id() const;

  /// It waits a moment for a running server's answer. Without one, the request stays for the next server.
  [[nodiscard]] std::optional<RetirementAnswer> ask(const Retirement& retirement) const;

  /// The oldest comes first.
  [[nodiscard]] std::vector<Retirement> requests() const;
  static void answer(const Retirement& request, const RetirementAnswer& answer);

 private:
  std::filesystem::path path_;
};

/// Makes the names in a folder durable, where the file system can.
void sync_folder(const std::filesystem::path& folder);

}  // namespace infuse::serve
