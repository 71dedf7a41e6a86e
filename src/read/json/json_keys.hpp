// Where a record's fields are in a JSON object.
#pragma once

#include <simdjson.h>

#include <array>
#include <deque>
#include <map>
#include <set>

#include "read/bytes/origin.hpp"
#include "read/fields/columns.hpp"

namespace infuse::io {

using simdjson::dom::element;

/// An object's keys and values, which can be looked through many times.
struct Members {
  std::vector<std::string_view> keys;
  std::vector<element> values;

  /// Throws BadRecord, naming it as `what`, if it is no object.
  void assign(element from, std::string_view what);
  void append(std::string_view key, element value) { keys.push_back(key), values.push_back(value); }

  [[nodiscard]] const element* find(std::string_view key) const;

  /// Throws BadRecord if it is there, and no string.
  [[nodiscard]] std::optional<std::string_view> text(std::string_view key) const;
};

class KeyFinder {
 public:
  /// The options must outlive it. The function may be empty.
  KeyFinder(const ReadOptions& options, Notify notify) : options_(options), notify_(std::move(notify)) {}

  /// The members are the object's. It adds those that the paths of `--map` lead to; and for a push, those under
  /// "fields" and "tags", where the Java INFUSE and Telegraf have them.
  const ColumnLayout& find(const RecordInfo& record, element object, Members& members, bool is_push);

  /// Whether that member is the "timestamp" beside "fields".
  [[nodiscard]] bool is_timestamp(std::size_t member) const { return member == timestamp_; }

  /// It is called when the rules change.
  void forget();

  /// Of each optional field whose key no record has had: whether it was mapped, and what to tell the user.
  [[nodiscard]] std::vector<std::pair<bool, std::string>> never_found() const;

 private:
  /// Where each starts among the members: what is under "fields", what is under "tags", and the paths.
  using Layers = std::array<std::size_t, 3>;

  struct Known {
    std::vector<std::string> keys;
    Layers layers;
    ColumnLayout layout;
  };

  struct Sought {
    std::vector<std::string> paths;
    std::vector<bool> found;         // by field
    std::vector<std::string> hints;  // likewise
    bool has_fitted = false;         // Some record had all the fields that must be there.
  };

  Sought& sought_for(const RecordInfo& record);
  [[nodiscard]] ColumnLayout match(const RecordInfo& record, std::span<const std::string_view> keys,
                                   const Layers& layers) const;
  void note(ColumnLayout& layout, element object, std::span<const std::string_view> keys);
  void inspect_times(ColumnLayout& layout, const Members& members);

  const ReadOptions& options_;
  Notify notify_;
  std::set<std::string> told_;
  std::deque<Known> known_;  // records mostly repeat the keys of one that came shortly before
  std::map<const RecordInfo*, Sought> sought_;
  std::set<std::pair<std::string, std::string>> found_before_reload_;  // These are record types and fields.
  std::size_t timestamp_ = ColumnLayout::absent;
};

}  // namespace infuse::io
