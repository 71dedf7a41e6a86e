// The messages on disk, from when they arrive until a saved state covers them.
//
// A journal is some files, numbered in the order of their writing. Each starts with a line that has the format's
// version, and then has frames: a length of 4 bytes, a checksum of 8, and a body of Protocol Buffers. Users have such
// files, so a field's number and meaning stay.
#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <span>
#include <stdexcept>
#include <vector>

#include "serve/log.hpp"

namespace infuse::serve {

class JournalError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One thread uses it at a time, and its calls throw JournalError.
class Journal {
 public:
  struct Frame {
    std::vector<Message> messages;

    /// These are the digests of publications that the broker has taken.
    std::vector<std::uint64_t> delivered;
  };

  /// It shows each frame that the folder has. A last one that a crash cut short is removed.
  Journal(std::filesystem::path folder, Log& log, const std::function<void(Frame&)>& visit);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  /// If there are messages, it returns once they are on the disk. If it throws, it has added nothing.
  void append(std::span<const Message> messages, std::span<const std::uint64_t> delivered);

  /// Removes the files that have no later message. The last two stay, since they show what a broker may send again.
  void forget_through(std::uint64_t number);

 private:
  struct File {
    std::uint64_t index;
    std::uint64_t last_number = 0;
  };

  [[nodiscard]] std::filesystem::path path_of(const File& file) const;
  [[noreturn]] void fail(std::string_view what, int error) const;
  void read(File& file, Log& log, const std::function<void(Frame&)>& visit);
  void open_last();
  void start_file();

  std::filesystem::path folder_;
  std::deque<File> files_;
  int descriptor_ = -1;
  std::size_t size_ = 0;  // So much of the last file is sound.
  std::string buffer_;
};

}  // namespace infuse::serve
