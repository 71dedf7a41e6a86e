// A subscription brings a copy of each message that the broker retains. This tells those copies from new messages.
//
// With MQTT 5 we ask to see the retain flag of new messages too, to know what the broker retains from then on. Each
// round of subscribing has an id of its own, and the first flagged message of a topic with that id is the copy.
#pragma once

#include <unordered_set>

#include "serve/message.hpp"

namespace infuse::serve {

class RetainedCopies {
 public:
  /// It returns the id to subscribe with. If the broker has no such ids, that is 0, and only the copies are flagged.
  std::uint32_t start_round(bool broker_has_ids);

  /// It sets `is_retained` for a copy, and `replaces_retained` for a new message that has the flag.
  void classify(Message& message);

 private:
  std::uint32_t id_ = 0;
  std::unordered_set<std::uint64_t> copied_topics_;  // These are digests.
};

}  // namespace infuse::serve
