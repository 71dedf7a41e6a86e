#pragma once

#include <memory>
#include <string>

#include "io/reader.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace infuse::io {

/// Sorts entries stably by time, in bounded memory. SQLite does it, in a temporary file that has no name.
class Sorter {
 public:
  struct Item {
    Entry entry;
    std::uint64_t tag = 0;
    std::string_view attachment;
    std::size_t bytes = 0;  ///< About as many as it takes in a batch.
  };

  /// These throw ReadError if the temporary file fails.
  Sorter();

  /// The entry is sound, and its rules outlive this. With `Time::min()` it goes after all that came before it.
  void add(Time time, const Entry& entry, const Label& label, std::string_view attachment = {});

  /// After the last `add`. The label's id is the entry's. Null at the end, and valid until the next call.
  const Item* next();

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  Statement prepare(const char* sql);
  bool step(const Statement& statement);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
  Statement insert_;
  Statement select_;
  Time newest_ = Time::min();
  std::string bytes_;
  Item item_;
};

}  // namespace infuse::io
