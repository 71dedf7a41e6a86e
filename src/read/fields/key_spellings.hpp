#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <infuse/rules.hpp>

namespace infuse::io {

/// Notices keys such as "Hall" and "hall ", which the rules tell apart, though their writers hardly meant them to be.
/// All the inputs of a run share one, so that a list of devices is compared with their records.
class KeySpellings {
 public:
  /// Takes the place of a record among those given, and a note about it.
  using Report = std::function<void(std::size_t row, const std::string& note)>;

  /// It forgets what it has seen, unless these are the rules that it has.
  void use_rules(const Rules& rules);

  /// Gives a text field's value in each of some records. One that is missing has no data.
  using TextsOf = std::function<std::span<const std::string_view>(std::size_t field)>;

  void inspect(const RecordInfo& record, const TextsOf& texts_of, const Report& report);

 private:
  struct Spelling {
    std::string text;
    bool is_in_rules = false;
    bool was_told = false;
  };

  /// The spellings of one key, by their folded text.
  using Spellings = std::unordered_map<std::string, Spelling>;

  struct KeyField {
    std::size_t field;
    std::size_t key;
  };

  std::string note_on(std::string_view text, Spellings& spellings);

  std::optional<Rules> rules_;
  std::vector<Spellings> keys_;
  std::map<const RecordInfo*, std::vector<KeyField>> fields_;
  std::vector<std::uint64_t> recent_hashes_;  // A text whose hash is here needs no second look.
  std::size_t kept_bytes_ = 0;
  std::size_t notes_ = 0;
};

}  // namespace infuse::io
