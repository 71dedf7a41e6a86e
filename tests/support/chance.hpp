#pragma once

#include <cstdint>
#include <random>
#include <string>

/// Makes the random choices of one seeded case.
class Chance {
 public:
  explicit Chance(std::uint64_t seed) : random_(seed) {}

  int below(int limit) { return static_cast<int>(random_() % static_cast<std::uint64_t>(limit)); }
  bool one_in(int count) { return below(count) == 0; }

  template <typename Item>
  Item among(std::initializer_list<Item> items) {
    return items.begin()[below(static_cast<int>(items.size()))];
  }
  std::string text(std::initializer_list<std::string> items) { return among(items); }

 private:
  std::mt19937_64 random_;
};
