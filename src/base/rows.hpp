// Copying values into a block that then owns their text: the values first, and the text after them.
#pragma once

#include <cstring>
#include <new>
#include <span>
#include <utility>

#include "base/values.hpp"

namespace infuse::base {

inline std::size_t bytes_to_own(std::span<const Value> values, Value id) {
  std::size_t bytes = values.size_bytes() + text(id).size();
  for (const Value& value : values) bytes += text(value).size();  // which is 0 for all but a text
  return bytes;
}

/// Returns the id, as the block owns it.
inline Value copy_to_own(std::span<const Value> values, Value id, Value* block) {
  char* free_text = reinterpret_cast<char*>(block + values.size());
  const auto owned = [&free_text](std::string_view original) {
    if (!original.empty()) std::memcpy(free_text, original.data(), original.size());
    return Value{std::string_view{std::exchange(free_text, free_text + original.size()), original.size()}};
  };
  for (const Value value : values) new (block++) Value{is_text(value) ? owned(text(value)) : value};
  return is_text(id) ? owned(text(id)) : id;
}

}  // namespace infuse::base
