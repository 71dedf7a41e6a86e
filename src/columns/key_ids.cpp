#include "columns/key_ids.hpp"

#include "aggregate/ordering.hpp"

namespace infuse::columns {
namespace {

void append_word(std::uint64_t word, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
}

}  // namespace

[[gnu::always_inline]] inline KeyIds::Fingerprint KeyIds::fingerprint_of(std::string_view bytes) {
  const std::size_t part = std::min(bytes.size(), sizeof(std::uint64_t));
  return {bytes.size() > longest_short_key ? base::hash_at_length(0, bytes) : base::packed(bytes.data(), part),
          base::packed(bytes.data() + bytes.size() - part, part), bytes.size()};
}

void KeyIds::grow() {
  slots_.assign(2 * slots_.size(), 0);
  for (KeyId id = 1; id < keys_.size(); ++id) {
    std::size_t slot = keys_[id].hash() & (slots_.size() - 1);
    while (slots_[slot] != 0) slot = (slot + 1) & (slots_.size() - 1);
    slots_[slot] = id;
  }
}

[[gnu::noinline]] KeyId KeyIds::find_or_add(std::string_view bytes) {
  const Fingerprint key = fingerprint_of(bytes);
  const bool is_long = bytes.size() > longest_short_key;
  std::size_t slot = key.hash() & (slots_.size() - 1);
  for (; slots_[slot] != 0; slot = (slot + 1) & (slots_.size() - 1)) {
    if (keys_[slots_[slot]] == key && (!is_long || long_keys_[slots_[slot]] == bytes)) return slots_[slot];
  }

  const auto id = static_cast<KeyId>(keys_.size());
  if (is_long) {
    long_keys_.resize(id + 1);
    long_keys_[id] = bytes;
  }
  keys_.push_back(key);
  slots_[slot] = id;

  // While the table is small enough for the caches, many slots for each key mean that few keys are not in their first.
  constexpr std::size_t most_sparse_slots = std::size_t{1} << 15;
  if (slots_.size() < (slots_.size() < most_sparse_slots ? 32 : 3) * keys_.size()) grow();
  return id;
}

[[gnu::always_inline]] inline KeyId KeyIds::find_bytes(std::string_view bytes) {
  if (bytes.size() > longest_short_key) return find_or_add(bytes);
  const Fingerprint key = fingerprint_of(bytes);
  const KeyId first = slots_[key.hash() & (slots_.size() - 1)];
  if (keys_[first] == key) [[likely]]
    return first;
  return find_or_add(bytes);
}

KeyId KeyIds::find(std::span<const Value> key) {
  if (key.empty() || (key.size() == 1 && key.front().missing())) return 0;
  if (key.size() == 1 && base::is_text(key.front())) return find_bytes(base::text(key.front()));

  bytes_.clear();
  for (const Value value : key) {
    bytes_ += value.missing() ? '-' : '+';
    if (value.missing()) continue;
    append_word(
        base::is_text(value) ? base::text(value).size() : static_cast<std::uint64_t>(aggregate::sort_key(value)),
        bytes_);
    if (base::is_text(value)) bytes_ += base::text(value);
  }
  return find_bytes(bytes_);
}

void KeyIds::find_all(std::span<const base::Column* const> columns, std::size_t rows, KeyId* ids) {
  if (columns.size() == 1 && columns.front()->is_text()) {
    const std::string_view* const texts = columns.front()->texts();
    const std::uint8_t* const known = columns.front()->known();
    for (std::size_t row = 0; row < rows; ++row) ids[row] = known[row] != 0 ? find_bytes(texts[row]) : 0;
    return;
  }

  values_.resize(columns.size());
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t part = 0; part < columns.size(); ++part)
      values_[part] = columns[part]->at(static_cast<std::ptrdiff_t>(row));
    ids[row] = find(values_);
  }
}

}  // namespace infuse::columns
