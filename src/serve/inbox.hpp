// Carries durable messages from the thread that receives them to the job, and says whether more could have come.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <stop_token>
#include <vector>

#include <infuse/stream.hpp>

#include "serve/message.hpp"

namespace infuse::serve {

class Inbox {
 public:
  /// Until the next `put`, no time passes for the job. So messages that are stamped after this call are never late.
  void expect();

  /// With a time, the broker was heard then, and the job may let a little time pass from there.
  void put(std::vector<Message>& messages, std::optional<Steady::time_point> heard_at);

  /// It returns whether there is room, after waiting a moment for some.
  bool await_room(const std::stop_token& stop);

  /// Nothing more will be put.
  void close();

  /// An absence is only ever the first of the messages that it gives.
  RecordStream::Status take(std::vector<Message>& messages, Duration patience);

  [[nodiscard]] std::size_t size() const;

 private:
  [[nodiscard]] RecordStream::Status status_if_empty() const;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Message> messages_;
  std::size_t bytes_ = 0;
  std::optional<Steady::time_point> heard_at_;
  bool is_closed_ = false;
};

}  // namespace infuse::serve
