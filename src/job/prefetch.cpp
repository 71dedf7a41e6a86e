#include "job/prefetch.hpp"

namespace infuse::job {
namespace {

constexpr std::size_t parts_ahead = 2;

/// It bounds how long a pause or the end of the job waits for the reading thread.
constexpr Duration reading_patience = std::chrono::milliseconds{50};

}  // namespace

Prefetcher::Prefetcher(RecordStream& stream, const Rules& rules)
    : stream_(stream), thread_(&Prefetcher::read_ahead, this, StreamPart{rules}) {}

Prefetcher::~Prefetcher() {
  {
    const std::scoped_lock lock{mutex_};
    is_closing_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

std::unique_lock<std::mutex> Prefetcher::pause() {
  const std::scoped_lock next_in_line{turnstile_};
  return std::unique_lock{stream_mutex_};
}

void Prefetcher::read_ahead(StreamPart part) {
  std::exception_ptr failure;
  try {
    for (RecordStream::Status status = RecordStream::Status::more; status != RecordStream::Status::ended;) {
      {
        const std::unique_lock own_turn = pause();
        status = stream_.read(part, reading_patience);
      }
      std::unique_lock lock{mutex_};
      changed_.wait(lock, [this] { return is_closing_ || ready_.size() < parts_ahead; });
      if (is_closing_) return;
      if (status != RecordStream::Status::more) continue;
      ready_.push_back(std::move(part));
      part = spare_.empty() ? StreamPart{ready_.back().batch.rules()} : std::move(spare_.back());
      if (!spare_.empty()) spare_.pop_back();
      changed_.notify_all();
    }
  } catch (...) {
    failure = std::current_exception();
  }
  const std::scoped_lock lock{mutex_};
  failure_ = failure;
  has_ended_ = true;
  changed_.notify_all();
}

RecordStream::Status Prefetcher::read(StreamPart& part, Duration patience) {
  std::unique_lock lock{mutex_};
  if (!changed_.wait_for(lock, patience, [this] { return has_ended_ || !ready_.empty(); }))
    return RecordStream::Status::quiet;
  if (ready_.empty()) {
    if (failure_) std::rethrow_exception(failure_);
    return RecordStream::Status::ended;
  }
  spare_.push_back(std::move(part));
  part = std::move(ready_.front());
  ready_.pop_front();
  changed_.notify_all();
  return RecordStream::Status::more;
}

}  // namespace infuse::job
