#include "read/stream/sorter.hpp"

#include <sqlite3.h>

#include "read/error.hpp"

namespace infuse::io {
namespace {

sqlite3* open_temporary_database() {
  sqlite3* database = nullptr;
  sqlite3_open_v2("", &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  sqlite3_exec(
      database,
      "PRAGMA page_size = 65536; PRAGMA cache_size = -16384; PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE;"
      "PRAGMA threads = 1; CREATE TABLE entries (time INTEGER, input INTEGER, bytes BLOB); BEGIN",
      nullptr, nullptr, nullptr);
  return database;
}

[[noreturn]] void fail_to_sort(sqlite3* database) {
  throw ReadError(fmt::format("cannot sort the input: {}; the temporary files go to $TMPDIR, or else /var/tmp",
                              sqlite3_errmsg(database)));
}

}  // namespace

Sorter::Sorter()
    : database_(open_temporary_database(), sqlite3_close),
      insert_(prepare("INSERT INTO entries VALUES (?, ?, ?)")),
      select_(prepare("SELECT rowid, bytes FROM entries ORDER BY time, input, rowid")) {}

Sorter::Statement Sorter::prepare(const char* sql) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(database_.get(), sql, -1, &statement, nullptr) != SQLITE_OK) fail_to_sort(database_.get());
  return {statement, sqlite3_finalize};
}

bool Sorter::step(const Statement& statement) {
  const int status = sqlite3_step(statement.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) fail_to_sort(database_.get());
  return status == SQLITE_ROW;
}

std::uint64_t Sorter::add(Key key, std::string_view bytes) {
  sqlite3_bind_int64(insert_.get(), 1, key.major);
  sqlite3_bind_int64(insert_.get(), 2, key.minor);
  sqlite3_bind_blob64(insert_.get(), 3, bytes.data(), bytes.size(), SQLITE_STATIC);
  step(insert_);
  sqlite3_reset(insert_.get());
  return ++added_;  // That is the row's id too, since rows are never deleted.
}

std::optional<Sorter::Item> Sorter::next() {
  if (!step(select_)) return std::nullopt;
  ++given_;
  const auto* const bytes = static_cast<const char*>(sqlite3_column_blob(select_.get(), 1));
  return Item{static_cast<std::uint64_t>(sqlite3_column_int64(select_.get(), 0)),
              {bytes, static_cast<std::size_t>(sqlite3_column_bytes(select_.get(), 1))}};
}

}  // namespace infuse::io
