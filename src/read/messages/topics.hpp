// Matches MQTT's topics against the patterns of a rule file.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <infuse/rules.hpp>

namespace infuse::io {

/// The levels of one of `RecordInfo::topics`.
using TopicPattern = std::vector<std::string>;

/// It is empty unless the level is `{field}`.
std::string_view field_of_level(std::string_view level);

void split_topic(std::string_view topic, std::vector<std::string_view>& levels);

bool matches(const TopicPattern& pattern, std::span<const std::string_view> topic);

bool has_topics(const Rules& rules);

/// The filters to subscribe to, for all that the rules take. No topic matches two of them, since a broker may then send
/// its messages twice.
std::vector<std::string> topic_filters(const Rules& rules);

}  // namespace infuse::io
