#include "cli/bookmark.hpp"

#include <protozero/pbf_builder.hpp>
#include <protozero/pbf_message.hpp>

namespace infuse::cli {
namespace {

constexpr std::string_view signature = "infuse command\n";

enum class Top : std::uint32_t {
  pushed = 1,
  rejected,
  file,
  clock,
  shown_alarms,
  loaded,
  backlog,
  runner,
  unwritten,
  per,
  keyed_runner,
  server
};
enum class Keyed : std::uint32_t { key = 1, runner };
enum class Held : std::uint32_t {
  is_mid_line = 1,
  header,
  row,
  encoding,
  has_byte_order_mark,
  delimiter,
  column,
  kept_until,
  rejected_until,
  adds_flags
};
enum class Until : std::uint32_t { device = 1, inode, offset };
enum class Row : std::uint32_t { kind = 1, tag, text, is_refused, reason, record, flag };
enum class Cells : std::uint32_t { field = 1, flag, tests };

void write_position(const RowOutput::Position& position, protozero::pbf_builder<Until>&& out) {
  out.add_uint64(Until::device, position.device);
  out.add_uint64(Until::inode, position.inode);
  out.add_uint64(Until::offset, position.offset);
}

void write_flag(const io::FlagCells& flag, protozero::pbf_builder<Cells>&& out) {
  out.add_string(Cells::field, flag.field);
  out.add_uint64(Cells::flag, static_cast<std::uint64_t>(flag.flag));
  out.add_string(Cells::tests, flag.tests);
}

void write_backlog(const RowWriter::Backlog& backlog, protozero::pbf_builder<Held>&& out) {
  out.add_uint64(Held::is_mid_line, backlog.is_mid_line ? 1 : 0);
  out.add_string(Held::header, backlog.header);
  for (const auto& [kind, tag, text, fate] : backlog.rows) {
    protozero::pbf_builder<Row> row{out, Held::row};
    row.add_uint64(Row::kind, static_cast<std::uint64_t>(kind));
    row.add_uint64(Row::tag, tag);
    row.add_string(Row::text, text);
    if (fate) {
      row.add_uint64(Row::is_refused, fate->is_refused ? 1 : 0);
      row.add_string(Row::reason, fate->reason);
      row.add_string(Row::record, fate->record);
      for (const io::FlagCells& flag : fate->flags) write_flag(flag, {row, Row::flag});
    }
  }
  if (backlog.form) {
    out.add_string(Held::encoding, backlog.form->encoding);
    out.add_uint64(Held::has_byte_order_mark, backlog.form->has_byte_order_mark ? 1 : 0);
    out.add_uint64(Held::delimiter, static_cast<unsigned char>(backlog.form->delimiter));
    for (const std::string& column : backlog.form->header) out.add_string(Held::column, column);
  }
  if (backlog.kept_until) write_position(*backlog.kept_until, {out, Held::kept_until});
  if (backlog.rejected_until) write_position(*backlog.rejected_until, {out, Held::rejected_until});
  if (backlog.adds_flags) out.add_uint64(Held::adds_flags, 1);
}

void write_keyed_runners(const SavedMachines& machines, protozero::pbf_builder<Top>& out) {
  out.add_string(Top::per, machines.per);
  for (const auto& [key, runner] : machines.by_key) {
    protozero::pbf_builder<Keyed> keyed{out, Top::keyed_runner};
    keyed.add_string(Keyed::key, key);
    keyed.add_string(Keyed::runner, runner);
  }
}

/// Takes the fields of one message in the order that they were written. One that is absent is zero or empty.
template <typename Field>
class Reading {
 public:
  explicit Reading(std::string_view bytes) : in_(bytes.data(), bytes.size()) {}

  [[nodiscard]] bool has(Field field) const { return more_ && in_.tag() == field; }

  std::uint64_t number(Field field) {
    return starts(field, protozero::pbf_wire_type::varint) ? ending(in_.get_uint64()) : 0;
  }
  std::string text(Field field) {
    return starts(field, protozero::pbf_wire_type::length_delimited) ? ending(in_.get_string()) : "";
  }

  std::vector<std::string> texts(Field field) {
    std::vector<std::string> all;
    while (has(field)) all.push_back(text(field));
    return all;
  }

 private:
  [[nodiscard]] bool starts(Field field, protozero::pbf_wire_type wire) const {
    if (has(field) && in_.wire_type() != wire) throw protozero::unknown_pbf_wire_type_exception{};
    return has(field);
  }

  auto ending(auto value) {
    more_ = in_.next();
    return value;
  }

  protozero::pbf_message<Field> in_;
  bool more_ = in_.next();
};

RowOutput::Position read_position(std::string_view bytes) {
  Reading<Until> in{bytes};
  return {in.number(Until::device), in.number(Until::inode), in.number(Until::offset)};
}

void read_keyed_runners(Reading<Top>& in, SavedMachines& machines) {
  machines.per = in.text(Top::per);
  for (const std::string& message : in.texts(Top::keyed_runner)) {
    Reading<Keyed> keyed{message};
    std::string key = keyed.text(Keyed::key);
    machines.by_key.emplace_back(std::move(key), keyed.text(Keyed::runner));
  }
}

RowWriter::Backlog read_backlog(std::string_view bytes) {
  Reading<Held> in{bytes};
  RowWriter::Backlog backlog{in.number(Held::is_mid_line) != 0, in.text(Held::header)};
  for (const std::string& message : in.texts(Held::row)) {
    Reading<Row> row{message};
    backlog.rows.push_back(
        {static_cast<SourceText::Piece::Kind>(row.number(Row::kind)), row.number(Row::tag), row.text(Row::text)});
    if (!row.has(Row::is_refused)) continue;

    RowWriter::Fate fate{row.number(Row::is_refused) != 0, row.text(Row::reason), row.text(Row::record)};
    for (const std::string& flag : row.texts(Row::flag)) {
      Reading<Cells> cells{flag};
      fate.flags.push_back(
          {cells.text(Cells::field), static_cast<Flag>(cells.number(Cells::flag)), cells.text(Cells::tests)});
    }
    backlog.rows.back().fate = std::move(fate);
  }
  if (in.has(Held::encoding)) {
    backlog.form = {in.text(Held::encoding), in.number(Held::has_byte_order_mark) != 0,
                    static_cast<char>(in.number(Held::delimiter)), in.texts(Held::column)};
  }
  if (in.has(Held::kept_until)) backlog.kept_until = read_position(in.text(Held::kept_until));
  if (in.has(Held::rejected_until)) backlog.rejected_until = read_position(in.text(Held::rejected_until));
  backlog.adds_flags = in.number(Held::adds_flags) != 0;
  return backlog;
}

}  // namespace

std::string encode(const Bookmark& bookmark) {
  std::string bytes{signature};
  protozero::pbf_builder<Top> out{bytes};
  for (const std::string& file : bookmark.files) out.add_string(Top::file, file);
  out.add_string(Top::clock, bookmark.clock);
  out.add_uint64(Top::shown_alarms, bookmark.shown_alarms);
  out.add_uint64(Top::loaded, bookmark.loaded);
  if (bookmark.backlog) write_backlog(*bookmark.backlog, {out, Top::backlog});
  if (bookmark.machines) out.add_string(Top::runner, bookmark.machines->common);
  out.add_string(Top::unwritten, bookmark.unwritten);
  if (bookmark.machines) write_keyed_runners(*bookmark.machines, out);
  if (bookmark.server) out.add_string(Top::server, *bookmark.server);
  return bytes;
}

std::optional<Bookmark> decode_bookmark(std::string_view bytes) {
  if (!bytes.starts_with(signature)) return std::nullopt;
  try {
    Reading<Top> in{bytes.substr(signature.size())};
    Bookmark bookmark{in.number(Top::pushed), in.number(Top::rejected),     in.texts(Top::file),
                      in.text(Top::clock),    in.number(Top::shown_alarms), in.number(Top::loaded)};
    if (in.has(Top::backlog)) bookmark.backlog = read_backlog(in.text(Top::backlog));
    if (in.has(Top::runner)) bookmark.machines = {in.text(Top::runner)};
    bookmark.unwritten = in.text(Top::unwritten);
    if (bookmark.machines) read_keyed_runners(in, *bookmark.machines);
    if (in.has(Top::server)) bookmark.server = in.text(Top::server);
    return bookmark;
  } catch (const protozero::exception&) {
    return std::nullopt;
  }
}

}  // namespace infuse::cli
