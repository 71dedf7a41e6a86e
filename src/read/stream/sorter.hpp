#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace infuse::io {

/// Sorts items stably by key, in bounded memory. SQLite does it, in a temporary file that has no name.
class Sorter {
 public:
  struct Item {
    std::uint64_t number = 0;  ///< It is what `add` returned.
    std::string_view bytes;
  };

  struct Key {
    std::int64_t major = std::numeric_limits<std::int64_t>::min();
    std::uint32_t minor = 0;

    auto operator<=>(const Key&) const = default;
  };

  /// These throw ReadError if the temporary file fails.
  Sorter();

  /// Returns the item's number, from 1.
  std::uint64_t add(Key key, std::string_view bytes);

  /// It is called after the last `add`, and gives nothing at the end. An item is valid until the next call.
  std::optional<Item> next();

  [[nodiscard]] double share_given() const { return static_cast<double>(given_) / static_cast<double>(added_ + 1); }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  Statement prepare(const char* sql);
  bool step(const Statement& statement);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
  Statement insert_;
  Statement select_;
  std::uint64_t added_ = 0;
  std::uint64_t given_ = 0;
};

}  // namespace infuse::io
