#pragma once

#include <memory>
#include <vector>

#include "base/element.hpp"

namespace infuse::base {

/// An element that is no record, and whose values start out missing. It lets a term be evaluated where there is none.
class BlankElement {
 public:
  explicit BlankElement(std::size_t fields)
      : words_((sizeof(Element) + fields * sizeof(Value)) / sizeof(std::uint64_t)) {
    std::uninitialized_default_construct_n((new (words_.data()) Element)->values(), fields);
  }

  [[nodiscard]] Element* get() { return std::launder(reinterpret_cast<Element*>(words_.data())); }
  [[nodiscard]] const Element* get() const { return std::launder(reinterpret_cast<const Element*>(words_.data())); }

 private:
  std::vector<std::uint64_t> words_;
};

}  // namespace infuse::base
