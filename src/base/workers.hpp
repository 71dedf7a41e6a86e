#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace infuse::base {

/// A checker's threads: a oneTBB arena of its own, which is entered only when there is work to share.
class Workers {
 public:
  /// 0 is every core. With 1, oneTBB is never touched.
  explicit Workers(std::size_t threads);
  ~Workers();

  [[nodiscard]] bool concurrent() const { return arena_ != nullptr; }
  [[nodiscard]] std::size_t threads() const;

  /// Runs `job(0)` to `job(count - 1)`, starting them in that order, and waits for all. A job may call this again.
  /// The calling thread does `meanwhile` before it joins in. All run in its floating-point mode.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& job,
                const std::function<void()>& meanwhile = {});

 private:
  struct Arena;
  std::unique_ptr<Arena> arena_;
};

}  // namespace infuse::base
