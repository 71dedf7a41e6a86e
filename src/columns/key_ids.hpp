#pragma once

#include <array>
#include <string>
#include <unordered_map>

#include "base/column.hpp"

namespace infuse::columns {

using KeyId = std::uint32_t;

/// Numbers the distinct values of some fields, so that all that is kept for a key can be in an array. "Missing" is a
/// key like any other.
class KeyIds {
 public:
  /// Every id is less than this.
  [[nodiscard]] std::size_t size() const { return ids_.size() + 1; }

  /// The columns are those of the key's fields.
  void find_all(std::span<const base::Column* const> columns, std::size_t rows, KeyId* ids);
  KeyId find(std::span<const Value> key);

 private:
  /// A key of at most 16 bytes is exactly its size and these two words.
  struct ShortKey {
    std::array<std::uint64_t, 2> words{};
    std::uint32_t size = UINT32_MAX;
    KeyId id = 0;
  };

  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
  };

  KeyId find_bytes(std::string_view bytes);
  KeyId find_in_map(std::string_view bytes);

  /// The id 0 is for a key whose one field is missing, and for the key of no fields.
  std::unordered_map<std::string, KeyId, Hash, std::equal_to<>> ids_;
  std::vector<ShortKey> cache_{64};  // Its size is a power of two.
  std::vector<Value> values_;
  std::string bytes_;
};

}  // namespace infuse::columns
