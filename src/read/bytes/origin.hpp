#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include <infuse/value.hpp>

namespace infuse::io {

/// Thrown by a read that was told to give up.
struct Stopped {};

/// Thrown by a read that failed, with the cause. Lines adds the place.
class Unreadable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Fills some of the buffer, waiting if it must, and returns how much. 0 is the end.
using ReadBytes = std::function<std::size_t(std::span<char> buffer)>;

/// Tells the user of something that is no error.
using Notify = std::function<void(const std::string& message)>;

/// Sees all of a stream after its byte order mark, unpacked but otherwise as it is. If its encoding does not have the
/// line ends of ASCII, it sees UTF-8.
using Tee = std::function<void(std::string_view text)>;

/// Where bytes come from.
struct Origin {
  std::string name;
  ReadBytes read;
  Notify notify;
  bool is_finished = true;  ///< So reading ahead holds nothing up.
  Tee tee = nullptr;
  bool is_live = false;

  /// For an origin that is not finished: whether a read would give something, after waiting no longer than this.
  std::function<bool(Duration patience)> is_ready = nullptr;

  /// For a regular file, it gives a second way to read it, from the start.
  std::function<ReadBytes()> reopen = nullptr;
};

}  // namespace infuse::io
