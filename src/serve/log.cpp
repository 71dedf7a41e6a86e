#include "serve/log.hpp"

#include "syntax/text.hpp"

namespace infuse::serve {

void Log::say(std::string_view line) {
  const std::scoped_lock lock{mutex_};
  write_(syntax::printable(line));
}

void Log::say_rarely(const std::string& cause, std::string_view line) {
  const std::scoped_lock lock{mutex_};
  const auto [last, is_first] = last_said_.try_emplace(cause);
  if (!is_first && Steady::now() < last->second + std::chrono::minutes{1}) return;
  last->second = Steady::now();
  write_(syntax::printable(line));
}

bool Log::end(const std::string& cause) {
  const std::scoped_lock lock{mutex_};
  return last_said_.erase(cause) > 0;
}

}  // namespace infuse::serve
