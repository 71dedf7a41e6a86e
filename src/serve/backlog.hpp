// Finds the end of the messages that waited at the broker, which MQTT does not mark.
//
// A broker sends only so many messages ahead of their acknowledgements. So while a backlog lasts, each round trip to
// the broker brings at least that many, and less than twice as many. A round trip that brings far fewer is the last.
#pragma once

#include <algorithm>
#include <utility>

#include "serve/message.hpp"

namespace infuse::serve {

class Backlog {
 public:
  void note(const Message& message) {
    size_ += message.is_retained ? 0 : 1;
    in_round_trip_ += message.packet_id == 0 ? 0 : 1;
  }

  /// It returns whether the backlog is over.
  bool end_round_trip() {
    const std::size_t count = std::exchange(in_round_trip_, 0);
    largest_round_trip_ = std::max(largest_round_trip_, count);
    return 2 * count <= largest_round_trip_ || Steady::now() > deadline_;
  }

  /// The copies of retained messages do not count.
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::size_t size_ = 0;
  std::size_t in_round_trip_ = 0;
  std::size_t largest_round_trip_ = 0;

  // A feed that is as fast as we are looks like a backlog, and must not stop time for good.
  Steady::time_point deadline_ = Steady::now() + std::chrono::minutes{2};
};

}  // namespace infuse::serve
