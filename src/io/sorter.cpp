#include "io/sorter.hpp"

#include <sqlite3.h>

#include <bit>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace infuse::io {
namespace {

/// A value's field number is its Type. Only this process reads the bytes, so they can hold pointers.
enum Part : protozero::pbf_tag_type { no_value = 7, kind, record, context, time, change, tag, attachment };

void pack(Value value, protozero::pbf_writer& out) {
  if (value.missing()) return out.add_int64(no_value, 0);
  const auto field = static_cast<protozero::pbf_tag_type>(*value.type());
  switch (*value.type()) {
    case Type::text: {
      const auto text = value.get<std::string_view>();
      return out.add_string(field, text.data(), text.size());
    }
    case Type::real:
      return out.add_double(field, value.get<double>());
    case Type::boolean:
      return out.add_int64(field, value.get<bool>() ? 1 : 0);
    case Type::time:
      return out.add_int64(field, value.get<Time>().time_since_epoch().count());
    default:
      return out.add_int64(field, value.get<std::int64_t>());
  }
}

/// The id is the last value.
void pack(const Entry& entry, Value id, protozero::pbf_writer& out) {
  out.add_int64(kind, static_cast<std::int64_t>(entry.kind));
  out.add_int64(record, std::bit_cast<std::intptr_t>(entry.record));
  if (entry.kind == Entry::Kind::push || entry.kind == Entry::Kind::add) {
    for (const Value value : entry.values) pack(value, out);
  }
  if (entry.kind == Entry::Kind::advance) out.add_int64(time, entry.time.time_since_epoch().count());
  if (entry.kind != Entry::Kind::push) out.add_int64(context, std::bit_cast<std::intptr_t>(entry.context));
  for (std::size_t i = 0; entry.kind == Entry::Kind::group && i < entry.group.size(); ++i) {
    protozero::pbf_writer inner{out, change};
    pack(entry.group[i], entry.group[i].id, inner);
  }
  pack(entry.kind == Entry::Kind::advance || entry.kind == Entry::Kind::group ? Value{} : id, out);
}

std::string_view next_text(protozero::pbf_reader& in) {
  const protozero::data_view text = in.get_view();
  return {text.data(), text.size()};
}

Value unpack_value(protozero::pbf_reader& in) {
  const auto type = static_cast<Type>(in.tag());
  if (type == Type::text) return next_text(in);
  if (type == Type::real) return in.get_double();
  const std::int64_t whole = in.get_int64();
  if (type == Type::integer) return whole;
  return type == Type::time ? Value{Time{Duration{whole}}} : type == Type::boolean ? Value{whole != 0} : Value{};
}

void unpack(protozero::pbf_reader in, Entry& entry, Sorter::Item& item) {
  entry.values.clear();
  entry.group.clear();
  while (in.next()) {
    switch (in.tag()) {
      case kind:
        entry.kind = static_cast<Entry::Kind>(in.get_int64());
        break;
      case record:
        entry.record = std::bit_cast<const RecordInfo*>(static_cast<std::intptr_t>(in.get_int64()));
        break;
      case context:
        entry.context = std::bit_cast<const ContextInfo*>(static_cast<std::intptr_t>(in.get_int64()));
        break;
      case time:
        entry.time = Time{Duration{in.get_int64()}};
        break;
      case change:
        unpack(in.get_message(), entry.group.emplace_back(), item);
        break;
      case tag:
        item.tag = in.get_uint64();
        break;
      case attachment:
        item.attachment = next_text(in);
        break;
      default:
        entry.values.push_back(unpack_value(in));
    }
  }
  entry.id = entry.values.back();
  entry.values.pop_back();
}

sqlite3* open_temporary_database() {
  sqlite3* database = nullptr;
  sqlite3_open_v2("", &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  sqlite3_exec(
      database,
      "PRAGMA page_size = 65536; PRAGMA cache_size = -16384; PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE;"
      "PRAGMA threads = 1; CREATE TABLE entries (time INTEGER, bytes BLOB); BEGIN",
      nullptr, nullptr, nullptr);
  return database;
}

[[noreturn]] void fail_to_sort(sqlite3* database) {
  throw ReadError(
      fmt::format("--sort: {}; its temporary files go to $TMPDIR, or else /var/tmp", sqlite3_errmsg(database)));
}

}  // namespace

Sorter::Sorter()
    : database_(open_temporary_database(), sqlite3_close),
      insert_(prepare("INSERT INTO entries VALUES (?, ?)")),
      select_(prepare("SELECT bytes FROM entries ORDER BY time, rowid")) {}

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

void Sorter::add(Time own_time, const Entry& entry, const Label& label, std::string_view attached) {
  newest_ = std::max(newest_, own_time);
  bytes_.clear();
  protozero::pbf_writer out{bytes_};
  pack(entry, label.id, out);
  out.add_uint64(tag, label.tag);
  out.add_string(attachment, attached.data(), attached.size());
  sqlite3_bind_int64(insert_.get(), 1, (own_time == Time::min() ? newest_ : own_time).time_since_epoch().count());
  sqlite3_bind_blob64(insert_.get(), 2, bytes_.data(), bytes_.size(), SQLITE_STATIC);
  step(insert_);
  sqlite3_reset(insert_.get());
}

const Sorter::Item* Sorter::next() {
  if (!step(select_)) return nullptr;
  const auto* const bytes = static_cast<const char*>(sqlite3_column_blob(select_.get(), 0));
  item_.bytes = static_cast<std::size_t>(sqlite3_column_bytes(select_.get(), 0));
  unpack({bytes, item_.bytes}, item_.entry, item_);
  return &item_;
}

}  // namespace infuse::io
