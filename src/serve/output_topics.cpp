#include "serve/output_topics.hpp"

#include <fmt/format.h>
#include <mosquitto.h>

#include "serve/digest.hpp"
#include "syntax/text.hpp"

namespace infuse::serve {
namespace {

bool is_allowed_in_topic(std::string_view text) {
  return mosquitto_validate_utf8(text.data(), static_cast<int>(text.size())) == MOSQ_ERR_SUCCESS;
}

/// It writes bytes as a URL would, so that no two texts come out the same.
std::string escaped(std::string_view text, std::string_view also = {}) {
  constexpr std::int64_t longest = 200;
  const std::string_view start = syntax::slice(text, 0, longest);
  const bool keeps_unicode = start.empty() || is_allowed_in_topic(start);
  std::string level;
  for (const char byte : start) {
    const auto code = static_cast<unsigned char>(byte);
    const bool is_special =
        std::string_view{"/+#%"}.find(byte) != std::string_view::npos || also.find(byte) != std::string_view::npos;
    if (is_special || code < ' ' || (code > '~' && !keeps_unicode)) {
      level += fmt::format("%{:02X}", code);
    } else {
      level += byte;
    }
  }
  return start.size() == text.size() ? level : fmt::format("{}%~{:016x}", level, digest_of(text));
}

std::string part_of_key(Value value, std::string_view also) {
  if (value.missing()) return "%missing";
  return escaped(value.type() == Type::text ? value.get<std::string>() : to_string(value), also);
}

}  // namespace

OutputTopics::OutputTopics(std::string prefix) : prefix_(std::move(prefix)) {
  constexpr std::size_t longest = 1000;
  if (prefix_.ends_with('/')) prefix_.pop_back();
  if (prefix_.empty() || prefix_.size() > longest || prefix_.starts_with('$') ||
      prefix_.find_first_of("+#") != std::string::npos || !is_allowed_in_topic(prefix_))
    throw UsageError("--prefix: expected the start of a topic, such as site/infuse, with no '+', '#' or leading '$'");
}

std::string OutputTopics::topic(std::string_view kind, std::string_view name, std::span<const Value> key) const {
  std::string topic = fmt::format("{}/{}/{}", prefix_, kind, escaped(name));
  for (std::size_t place = 0; place < key.size(); ++place)
    topic.append(place == 0 ? "/" : ",").append(part_of_key(key[place], key.size() > 1 ? "," : ""));
  return topic;
}

std::string OutputTopics::alarm(std::string_view name, std::span<const Value> key) const {
  return topic("alarms", name, key);
}

std::string OutputTopics::clean(std::string_view record, std::span<const Value> key) const {
  return topic("clean", record, key);
}

std::string OutputTopics::dropped(std::string_view record, std::span<const Value> key) const {
  return topic("dropped", record, key);
}

std::string OutputTopics::machine(std::string_view name, std::span<const Value> key) const {
  return topic("machines", name, key);
}

std::vector<std::string> OutputTopics::retained_filters() const {
  return {prefix_ + "/alarms/#", prefix_ + "/machines/#"};
}

bool OutputTopics::has(std::string_view topic) const {
  if (!topic.starts_with(prefix_)) return false;
  topic.remove_prefix(prefix_.size());
  return topic == "/refused" || topic == "/status" || topic.starts_with("/alarms/") || topic.starts_with("/clean/") ||
         topic.starts_with("/dropped/") || topic.starts_with("/machines/");
}

}  // namespace infuse::serve
