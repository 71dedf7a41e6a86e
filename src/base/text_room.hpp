#pragma once

#include <memory>
#include <string>

namespace infuse::base {

/// Somewhere for immutable, shared code to put a text that it makes: one string for each thread. Copies share them.
class TextRoom {
 public:
  TextRoom();
  [[nodiscard]] std::string& of_this_thread() const;

 private:
  struct Strings;
  std::shared_ptr<Strings> strings_;
};

}  // namespace infuse::base
