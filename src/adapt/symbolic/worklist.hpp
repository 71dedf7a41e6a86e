#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "adapt/model.hpp"

namespace infuse::adapt {

/// The states that a fixed point has yet to look at again: first in, first out, and none twice.
class Worklist {
 public:
  explicit Worklist(Id states) : is_waiting_(states) {}

  void add(Id state) {
    if (!is_waiting_[state]) queue_.push_back(state);
    is_waiting_[state] = true;
  }

  std::optional<Id> take() {
    if (queue_.empty()) return std::nullopt;
    const Id state = queue_.front();
    queue_.pop_front();
    is_waiting_[state] = false;
    return state;
  }

 private:
  std::deque<Id> queue_;
  std::vector<bool> is_waiting_;
};

}  // namespace infuse::adapt
