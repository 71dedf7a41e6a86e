// What comes from the broker, and what goes to it.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include <infuse/value.hpp>

namespace infuse::serve {

using Steady = std::chrono::steady_clock;

inline Time system_time() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

/// Anyone may publish on ever new topics, so what is kept for each topic is kept for only so many.
constexpr std::size_t most_remembered_topics = 100'000;

struct Message {
  std::uint64_t number = 0;  ///< It counts from 1, through all the runs on one state.
  Time received = {};
  std::string topic = {};
  std::string payload = {};  ///< It is left out if it is past the limit.
  std::size_t size = 0;      ///< This is the payload's true size.
  std::uint16_t packet_id = 0;
  bool is_retained = false;  ///< The broker sent it because of a subscription, and not because it was just published.
  bool replaces_retained = false;     ///< It was just published, and is known to be retained from now on.
  std::uint32_t subscription_id = 0;  ///< It is not stored.

  /// If this is set, it is no message. It says that none could be heard from then until `received`.
  std::optional<Time> absent_since = std::nullopt;

  [[nodiscard]] std::size_t bytes() const { return sizeof(Message) + topic.size() + payload.size(); }
};

struct Publication {
  std::string topic;
  std::string payload;
  bool is_retained = false;

  /// If a restart makes the same result again, it has the same digest.
  std::uint64_t digest = 0;

  [[nodiscard]] std::size_t bytes() const { return sizeof(Publication) + topic.size() + payload.size(); }
};

}  // namespace infuse::serve
