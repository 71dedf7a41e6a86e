#include "columns/key_ids.hpp"

#include "aggregate/ordering.hpp"

namespace infuse::columns {
namespace {

void append_word(std::uint64_t word, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
}

}  // namespace

[[gnu::noinline]] KeyId KeyIds::find_in_map(std::string_view bytes) {
  if (const auto known = ids_.find(bytes); known != ids_.end()) return known->second;
  return ids_.emplace(bytes, static_cast<KeyId>(size())).first->second;
}

[[gnu::always_inline]] inline KeyId KeyIds::find_bytes(std::string_view bytes) {
  constexpr std::size_t word = sizeof(std::uint64_t);
  if (bytes.size() > 2 * word) return find_in_map(bytes);
  const std::size_t part = std::min(bytes.size(), word);
  const std::uint64_t head = base::packed(bytes.data(), part);
  const std::uint64_t tail = base::packed(bytes.data() + bytes.size() - part, part);

  ShortKey& cached = cache_[base::mix(head, std::rotl(tail, 29)) & (cache_.size() - 1)];
  if (cached.words[0] != head || cached.words[1] != tail || cached.size != bytes.size()) [[unlikely]]
    cached = {{head, tail}, static_cast<std::uint32_t>(bytes.size()), find_in_map(bytes)};
  return cached.id;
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
  // With so many slots for each key, few keys share one.
  constexpr std::size_t slots_per_key = 8;
  constexpr std::size_t most_slots = std::size_t{1} << 16;
  if (cache_.size() < std::min(slots_per_key * size(), most_slots)) cache_.assign(2 * cache_.size(), {});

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
