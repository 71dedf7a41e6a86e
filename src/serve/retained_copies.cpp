#include "serve/retained_copies.hpp"

#include <random>

#include "serve/digest.hpp"

namespace infuse::serve {

std::uint32_t RetainedCopies::start_round(bool broker_has_ids) {
  // The messages that waited at the broker have the id of an earlier run, which a random one will hardly equal.
  constexpr std::uint32_t largest_id = 268'435'455;
  std::random_device random;
  id_ = broker_has_ids ? std::uniform_int_distribution<std::uint32_t>{1, largest_id}(random) : 0;
  copied_topics_.clear();
  return id_;
}

void RetainedCopies::classify(Message& message) {
  if (id_ == 0 || !message.is_retained) return;
  const std::uint64_t topic = digest_of(message.topic);
  message.is_retained = message.subscription_id == id_ && !copied_topics_.contains(topic);
  message.replaces_retained = !message.is_retained;
  if (message.is_retained && copied_topics_.size() < most_remembered_topics) copied_topics_.insert(topic);
}

}  // namespace infuse::serve
