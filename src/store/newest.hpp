#pragma once

#include <set>
#include <tuple>
#include <unordered_map>

#include "base/steps.hpp"
#include "base/values.hpp"
#include "language/program.hpp"

namespace infuse::store {

struct Member {
  base::Element* element;
  base::Slot slot;

  /// Oldest first.
  bool operator<(const Member& other) const {
    return std::tie(element->time, element->arrival) < std::tie(other.element->time, other.element->arrival);
  }
};

/// The members of a `keep last N per KEY` context, by key.
class Newest {
 public:
  explicit Newest(const language::Window& window) : count_(*window.last), per_(window.per) {}

  /// The oldest member with this element's key, if there is no room beside it.
  [[nodiscard]] const Member* oldest_if_full(const base::Element& element) {
    const auto peers = by_key_.find(key(element));
    return peers != by_key_.end() && peers->second.size() == count_ ? &*peers->second.begin() : nullptr;
  }

  void insert(const Member& member) {
    std::set<Member>& peers = by_key_[key(*member.element)];
    peers.insert(peers.end(), member);
  }

  void erase(const Member& member) {
    const auto peers = by_key_.find(key(*member.element));
    peers->second.erase(member);
    if (peers->second.empty()) by_key_.erase(peers);
  }

 private:
  /// Bytes that are equal exactly when the keys are. Missing is a key like any other.
  const std::string& key(const base::Element& element) {
    key_.clear();
    for (const std::uint32_t field : per_) {
      const Value value = element.values()[field];
      key_ += value.missing() ? '-' : '+';
      const std::uint64_t word = base::is_text(value) ? base::text(value).size()
                                 : base::is_real(value)
                                     ? std::bit_cast<std::uint64_t>(base::number(value) + 0.0)  // not -0.0
                                     : static_cast<std::uint64_t>(base::whole(value));
      key_.append(reinterpret_cast<const char*>(&word), sizeof word);
      if (base::is_text(value)) key_ += base::text(value);
    }
    return key_;
  }

  std::size_t count_;
  std::vector<std::uint32_t> per_;
  std::unordered_map<std::string, std::set<Member>> by_key_;
  std::string key_;
};

}  // namespace infuse::store
