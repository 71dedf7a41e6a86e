#include "serve/inbox.hpp"

namespace infuse::serve {
namespace {

constexpr std::size_t inbox_bytes = std::size_t{8} << 20;
constexpr std::size_t most_taken_at_once = 2048;

/// The subscriber asks a quiet broker for a sign of life each second.
constexpr std::chrono::milliseconds trust_in_broker{1500};

}  // namespace

void Inbox::expect() {
  const std::scoped_lock lock{mutex_};
  heard_at_.reset();
}

void Inbox::put(std::vector<Message>& messages, std::optional<Steady::time_point> heard_at) {
  {
    const std::scoped_lock lock{mutex_};
    for (Message& message : messages) bytes_ += messages_.emplace_back(std::move(message)).bytes();
    heard_at_ = heard_at;
  }
  messages.clear();
  changed_.notify_all();
}

bool Inbox::await_room(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  return changed_.wait_for(lock, stop, std::chrono::milliseconds{100}, [this] { return bytes_ < inbox_bytes; });
}

void Inbox::close() {
  const std::scoped_lock lock{mutex_};
  is_closed_ = true;
}

RecordStream::Status Inbox::status_if_empty() const {
  if (is_closed_) return RecordStream::Status::ended;
  const bool is_listening = heard_at_ && Steady::now() < *heard_at_ + trust_in_broker;
  return is_listening ? RecordStream::Status::quiet : RecordStream::Status::not_listening;
}

RecordStream::Status Inbox::take(std::vector<Message>& messages, Duration patience) {
  messages.clear();
  std::unique_lock lock{mutex_};
  const std::optional<Steady::time_point> heard_before = heard_at_;
  changed_.wait_for(lock, patience, [&] { return !messages_.empty() || is_closed_ || heard_at_ > heard_before; });
  if (messages_.empty()) return status_if_empty();

  do {
    bytes_ -= messages.emplace_back(std::move(messages_.front())).bytes();
    messages_.pop_front();
  } while (!messages_.empty() && !messages_.front().absent_since && messages.size() < most_taken_at_once);
  changed_.notify_all();
  return RecordStream::Status::more;
}

std::size_t Inbox::size() const {
  const std::scoped_lock lock{mutex_};
  return messages_.size();
}

}  // namespace infuse::serve
