#include "read/messages/topics.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace infuse::io {
namespace {

bool is_wildcard(std::string_view level) { return level == "+" || level == "#" || level.starts_with('{'); }

/// MQTT keeps the topics that start with a dollar for the broker, and no wildcard covers that level.
bool covers(std::string_view pattern_level, std::string_view level, std::size_t place) {
  return is_wildcard(pattern_level) ? place > 0 || !level.starts_with('$') : pattern_level == level;
}

/// If some topic matches both filters, this is the narrowest filter that covers both.
std::optional<TopicPattern> union_if_overlapping(const TopicPattern& first, const TopicPattern& second) {
  TopicPattern both;
  for (std::size_t place = 0; place < std::max(first.size(), second.size()); ++place) {
    if (place == std::min(first.size(), second.size())) {
      if ((first.size() > place ? first : second)[place] != "#") return std::nullopt;
      both.emplace_back("#");
      break;
    }
    if (!covers(first[place], second[place], place) && !covers(second[place], first[place], place)) return std::nullopt;
    if (first[place] == "#" || second[place] == "#") {
      both.emplace_back("#");
      break;
    }
    both.push_back(first[place] == second[place] ? first[place] : "+");
  }
  return both;
}

void add_filter(TopicPattern filter, std::vector<TopicPattern>& filters) {
  for (std::size_t place = 0; place < filters.size();) {
    std::optional<TopicPattern> both = union_if_overlapping(filter, filters[place]);
    if (!both) {
      ++place;
      continue;
    }

    // The wider filter may overlap one that the narrower did not.
    filter = std::move(*both);
    filters.erase(filters.begin() + static_cast<std::ptrdiff_t>(place));
    place = 0;
  }
  filters.push_back(std::move(filter));
}

}  // namespace

std::string_view field_of_level(std::string_view level) {
  return level.starts_with('{') ? level.substr(1, level.size() - 2) : std::string_view{};
}

void split_topic(std::string_view topic, std::vector<std::string_view>& levels) {
  levels.clear();
  for (std::size_t slash = topic.find('/'); slash != std::string_view::npos; slash = topic.find('/')) {
    levels.push_back(topic.substr(0, slash));
    topic.remove_prefix(slash + 1);
  }
  levels.push_back(topic);
}

bool matches(const TopicPattern& pattern, std::span<const std::string_view> topic) {
  for (std::size_t place = 0; place < pattern.size(); ++place) {
    if (place == topic.size()) return pattern[place] == "#";
    if (!covers(pattern[place], topic[place], place)) return false;
    if (pattern[place] == "#") return true;
  }
  return pattern.size() == topic.size();
}

bool has_topics(const Rules& rules) {
  return std::ranges::any_of(rules.records(), [](const RecordInfo& record) { return !record.topics.empty(); });
}

std::vector<std::string> topic_filters(const Rules& rules) {
  std::vector<TopicPattern> filters;
  for (const RecordInfo& record : rules.records()) {
    for (TopicPattern filter : record.topics) {
      std::ranges::replace_if(
          filter, [](const std::string& level) { return level.starts_with('{'); }, "+");
      add_filter(std::move(filter), filters);
    }
  }
  std::vector<std::string> texts;
  texts.reserve(filters.size());
  for (const TopicPattern& filter : filters) texts.push_back(fmt::format("{}", fmt::join(filter, "/")));
  return texts;
}

}  // namespace infuse::io
