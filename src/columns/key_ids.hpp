#pragma once

#include <string>

#include "base/column.hpp"

namespace infuse::columns {

using KeyId = std::uint32_t;

/// Numbers the distinct values of some fields, so that all that is kept for a key can be in an array. "Missing" is a
/// key like any other.
class KeyIds {
 public:
  /// Every id is less than this.
  [[nodiscard]] std::size_t size() const { return keys_.size(); }

  /// The columns are those of the key's fields.
  void find_all(std::span<const base::Column* const> columns, std::size_t rows, KeyId* ids);
  KeyId find(std::span<const Value> key);

 private:
  /// A key of at most 16 bytes is exactly these. Of a longer one, `head` is a hash.
  struct Fingerprint {
    std::uint64_t head = 0;
    std::uint64_t tail = 0;
    std::size_t size = SIZE_MAX;

    [[nodiscard]] std::uint64_t hash() const { return base::mix(head, std::rotl(tail, 29) + size); }
    bool operator==(const Fingerprint&) const = default;
  };

  static constexpr std::size_t longest_short_key = 2 * sizeof(std::uint64_t);

  static Fingerprint fingerprint_of(std::string_view bytes);
  KeyId find_bytes(std::string_view bytes);
  KeyId find_or_add(std::string_view bytes);
  void grow();

  // These two are indexed by id. The id 0 is for a key whose one field is missing, and for the key of no fields.
  std::vector<Fingerprint> keys_{1};
  std::vector<std::string> long_keys_;

  std::vector<KeyId> slots_ = std::vector<KeyId>(64);  // It is a hash table, with 0 in each free slot.
  std::vector<Value> values_;
  std::string bytes_;
};

}  // namespace infuse::columns
