#include "serve/board.hpp"

#include <algorithm>

namespace infuse::serve {

void Board::set(const std::string& topic, const SharedAlarm& alarm) {
  const std::scoped_lock lock{mutex_};
  if (alarm) {
    alarms_[topic] = alarm;
  } else {
    alarms_.erase(topic);
  }
}

std::vector<SharedAlarm> Board::alarms() const {
  std::vector<SharedAlarm> all;
  {
    const std::scoped_lock lock{mutex_};
    for (const auto& [topic, alarm] : alarms_) all.push_back(alarm);
  }
  std::ranges::stable_sort(all, std::greater{}, [](const SharedAlarm& alarm) { return alarm->since; });
  return all;
}

void Board::set_warnings(std::vector<std::string> warnings) {
  const std::scoped_lock lock{mutex_};
  warnings_ = std::move(warnings);
}

std::vector<std::string> Board::warnings() const {
  const std::scoped_lock lock{mutex_};
  return warnings_;
}

}  // namespace infuse::serve
