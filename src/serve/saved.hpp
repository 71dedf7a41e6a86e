// What the server keeps in a snapshot beside the checker. Users have files of it, so a field's number and meaning stay.
#pragma once

#include <set>
#include <unordered_map>

#include "serve/board.hpp"
#include "serve/message.hpp"

namespace infuse::serve {

/// These are digests of the last payloads on one topic.
struct LastPayloads {
  std::uint64_t any = 0;
  std::uint64_t retained = 0;
};

struct Saved {
  std::uint64_t checked_through = 0;  ///< The journal's later messages are still to be checked.
  std::optional<Time> backlog_time;   ///< While a backlog is being checked, all its messages have this time.
  std::unordered_map<std::uint64_t, LastPayloads> last_payloads;  ///< They are by the digest of the topic.
  std::set<std::string> filters;                                  ///< The broker's session may have any of these.
  std::string prefix;
  std::vector<SharedAlarm> alarms;
  std::vector<Publication> unsent;
  std::vector<std::string> unsent_alerts;
};

std::string encode(const Saved& saved);

/// The snapshot's checksum has vouched for the bytes.
Saved decode_saved(std::string_view bytes);

}  // namespace infuse::serve
