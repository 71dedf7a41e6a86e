#include "serve/packet_ids.hpp"

#include <utility>

#include "serve/connection.hpp"
#include "serve/digest.hpp"

namespace infuse::serve {
namespace {

constexpr std::size_t id_count = 65'535;  // No packet has the id 0.

std::uint64_t digest_of_content(const Message& message) {
  return digest_of(message.payload, digest_of(message.topic, message.size));
}

}  // namespace

void PacketIds::start_connection(bool has_resumed) {
  expects_repeats_ = has_resumed;
  repeated_through_ = serial_ - std::min<std::uint64_t>(serial_, Connection::most_in_flight);
  if (!has_resumed) consecutive_ = 0;
}

bool PacketIds::is_redelivered(const Message& message) {
  if (!expects_repeats_ || message.packet_id == 0) return false;

  // Repeats come first and in their old order, so the first message that is none ends them.
  const auto seen = newest_.find(message.packet_id);
  expects_repeats_ = seen != newest_.end() && seen->second.serial > repeated_through_ &&
                     seen->second.digest == digest_of_content(message);
  if (expects_repeats_) repeated_through_ = seen->second.serial;
  return expects_repeats_;
}

std::size_t PacketIds::note(const Message& message) {
  if (message.packet_id == 0) return 0;
  newest_[message.packet_id] = {digest_of_content(message), ++serial_};

  // MQTT does not promise consecutive ids, so a gap counts only from a broker that has long given such.
  constexpr std::size_t convincing_run = 100;
  const std::size_t skipped =
      (message.packet_id + id_count - 1 - std::exchange(last_id_, message.packet_id)) % id_count;
  const bool is_loss = consecutive_ >= convincing_run && skipped < id_count / 2;
  consecutive_ = skipped == 0 ? consecutive_ + 1 : 0;
  return is_loss ? skipped : 0;
}

}  // namespace infuse::serve
