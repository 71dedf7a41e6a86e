#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include <infuse/stream.hpp>

namespace infuse::job {

/// Reads a stream on a thread of its own, so that reading and checking go side by side. It cannot tell whether the
/// input is empty just now, nor how far a save would reach, so it is not for a job that is live or has a state.
class Prefetcher {
 public:
  /// The stream has been started, and outlives this.
  Prefetcher(RecordStream& stream, const Rules& rules);
  Prefetcher(const Prefetcher&) = delete;
  Prefetcher& operator=(const Prefetcher&) = delete;
  ~Prefetcher();

  /// As RecordStream::read.
  RecordStream::Status read(StreamPart& part, Duration patience);

  /// Keeps the reading thread away from the stream, for as long as the lock is held.
  [[nodiscard]] std::unique_lock<std::mutex> pause();

 private:
  void read_ahead(StreamPart part);

  RecordStream& stream_;
  std::mutex stream_mutex_;
  std::mutex turnstile_;  // Whoever holds it gets the stream next, so the reading thread cannot starve the other.

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<StreamPart> ready_;
  std::vector<StreamPart> spare_;  // Their memory is used again.
  bool has_ended_ = false;
  bool is_closing_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace infuse::job
