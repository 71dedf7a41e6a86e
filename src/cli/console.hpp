#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "syntax/text.hpp"

namespace infuse::cli {

/// Thrown when nobody reads the results any more.
struct OutputClosed {};

using syntax::counted;

/// Returns 0, or the `errno` of the failure.
int write_all(int descriptor, std::string_view text);

/// One that is closed would be given to the next file opened. It gets a stand-in on which its use fails as before.
void occupy_standard_descriptors();

/// Writes to standard output. False if its reader has gone; any other failure, such as a full disk, throws.
bool write_results(std::string_view text);

/// If they go to a file, returns once they are on the disk.
void sync_results();

/// Whether standard output is a terminal, and NO_COLOR is not set.
bool wants_colour();

/// Standard error: messages, and on a terminal a line of progress that gets out of their way.
class Console {
 public:
  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { clear_progress(); }

  void say(std::string_view line);

  /// Shows nothing in a run's first moments, nor more often than can be read.
  void show_progress(std::uint64_t records, double fraction);
  void clear_progress();

 private:
  bool terminal_;
  bool showing_ = false;
  std::chrono::steady_clock::time_point next_progress_;
};

/// Standard output, a batch of results at a time.
class ResultBuffer {
 public:
  /// If it `waits_for_flush`, it writes nothing sooner, however much it holds.
  ResultBuffer(Console& console, bool waits_for_flush) : console_(console), waits_for_flush_(waits_for_flush) {}

  /// Results are appended to this.
  std::string pending;

  // These throw OutputClosed if the reader has gone.
  void flush();
  void flush_if_large();

 private:
  Console& console_;
  bool waits_for_flush_;
};

}  // namespace infuse::cli
