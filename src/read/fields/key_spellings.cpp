#include "read/fields/key_spellings.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "read/error.hpp"
#include "read/folding.hpp"
#include "read/text.hpp"

#include "api/subjects.hpp"

namespace infuse::io {
namespace {

constexpr std::size_t recent_hash_count = std::size_t{1} << 15;
constexpr std::size_t most_notes = 10;

/// Past this, new keys are still compared with the earlier ones, but are not kept.
constexpr std::size_t most_kept_bytes = std::size_t{4} << 20;

/// Two forms of one character look the same, so they are shown by their bytes.
std::string with_bytes(std::string_view text) {
  std::string spelt;
  for (const char c : excerpt(text))
    spelt += !is_ascii(c) ? fmt::format("\\x{:02X}", static_cast<unsigned char>(c)) : std::string{c};
  return spelt;
}

}  // namespace

void KeySpellings::use_rules(const Rules& rules) {
  if (rules_ && rules_->records().data() == rules.records().data()) return;
  *this = {};
  rules_ = rules;
  for (const language::TextKey& key : api::text_keys(rules)) {
    for (const RecordInfo& record : rules.records()) {
      for (std::size_t field = 0; field < record.fields.size(); ++field) {
        if (record.fields[field].type == Type::text && key.fields.contains(record.fields[field].name))
          fields_[&record].push_back({field, keys_.size()});
      }
    }
    Spellings& spellings = keys_.emplace_back();
    for (const std::string& literal : key.literals) {
      // Rules that name two spellings know of both.
      const auto [spelling, is_new] = spellings.try_emplace(folded(literal), Spelling{literal, true});
      spelling->second.was_told = !is_new;
    }
  }
  if (!keys_.empty()) recent_hashes_.resize(recent_hash_count);
}

void KeySpellings::inspect(const RecordInfo& record, const TextsOf& texts_of, const Report& report) {
  const auto own_fields = fields_.find(&record);
  if (own_fields == fields_.end() || notes_ == most_notes) return;
  std::uint64_t* const recent_hashes = recent_hashes_.data();
  for (const auto [field, key] : own_fields->second) {
    const std::span<const std::string_view> texts = texts_of(field);
    for (std::size_t row = 0; row < texts.size(); ++row) {
      const std::string_view text = texts[row];
      if (text.data() == nullptr) continue;
      const std::uint64_t hash = XXH3_64bits(text.data(), text.size()) + key;

      // Two places for each hash keep a few thousand keys from pushing one another out.
      std::uint64_t* const pair = recent_hashes + (hash % recent_hash_count & ~std::uint64_t{1});
      if (std::min(pair[0] ^ hash, pair[1] ^ hash) == 0) continue;
      pair[1] = std::exchange(pair[0], hash);
      if (const std::string note = note_on(text, keys_[key]); !note.empty())
        report(row, fmt::format("note: field '{}': {}", record.fields[field].name, note));
    }
  }
}

std::string KeySpellings::note_on(std::string_view text, Spellings& spellings) {
  constexpr std::size_t bytes_per_entry = 128;
  std::string folded_text = folded(text);
  const auto known = spellings.find(folded_text);
  if (known == spellings.end()) {
    if (kept_bytes_ > most_kept_bytes) return "";
    kept_bytes_ += bytes_per_entry + 2 * text.size();
    spellings.emplace(std::move(folded_text), Spelling{std::string{text}});
    return "";
  }
  Spelling& first = known->second;
  if (first.text == text || first.was_told || notes_ == most_notes) return "";
  first.was_told = true;
  ++notes_;
  const bool is_beyond_ascii = !same_ignoring_case(without_white_space(text), without_white_space(first.text));
  const bool as_bytes = is_beyond_ascii && without_white_space(text).size() != without_white_space(first.text).size();
  return fmt::format("{} and {} {} differ only in case, blanks or Unicode form, and count as two{}{}", excerpt(text),
                     first.is_in_rules ? "the rules'" : "the earlier", excerpt(first.text),
                     as_bytes ? fmt::format(" ({} and {})", with_bytes(text), with_bytes(first.text)) : "",
                     notes_ == most_notes ? "; more like this are not told" : "");
}

}  // namespace infuse::io
