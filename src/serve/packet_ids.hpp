// What the ids of a broker's packets show: that it sends a message again, or that it has dropped some.
#pragma once

#include <unordered_map>

#include "serve/message.hpp"

namespace infuse::serve {

class PacketIds {
 public:
  /// After a connection that resumes a session, the broker first repeats the messages whose acknowledgements it missed.
  void start_connection(bool has_resumed);

  /// Whether the message is such a repeat. It is called for each that arrives.
  bool is_redelivered(const Message& message);

  /// It is called for each message that is taken. It returns how many the broker seems to have dropped just before it.
  std::size_t note(const Message& message);

 private:
  struct Seen {
    std::uint64_t digest;
    std::uint64_t serial;
  };

  std::unordered_map<std::uint16_t, Seen> newest_;  // It is by the packet's id.
  std::uint64_t serial_ = 0;
  std::uint64_t repeated_through_ = 0;
  bool expects_repeats_ = false;
  std::uint16_t last_id_ = 0;
  std::size_t consecutive_ = 0;
};

}  // namespace infuse::serve
