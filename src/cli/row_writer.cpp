#include "cli/row_writer.hpp"

#include <unistd.h>

#include <cassert>
#include <cstring>

#include "cli/console.hpp"
#include "read/text.hpp"
#include "write/episodes_csv.hpp"

#include <infuse/checker.hpp>
#include "syntax/json.hpp"

namespace infuse::cli {
namespace {

using syntax::Json;
using Kind = SourceText::Piece::Kind;

std::string_view without_line_end(std::string_view row) {
  while (row.ends_with('\n') || row.ends_with('\r')) row.remove_suffix(1);
  return row;
}

/// Its message and its reason, each after a colon.
std::string explained(const Violation& violation, bool with_reason) {
  std::string text;
  for (const std::string& part : {violation.message(), with_reason ? violation.reason() : ""})
    text += part.empty() ? "" : ": " + part;
  return text;
}

}  // namespace

bool is_emptied(const FieldFlag& flag, const RecordInfo& record) {
  return flag.flag == Flag::fail && std::ranges::count(record.fields, flag.field, &FieldInfo::name) > 0;
}

void RowWriter::Output::append(std::string_view text) {
  if (text.empty()) return;
  if (is_mid_line) pending += '\n';
  pending += text;
  is_mid_line = text.back() != '\n' && text.back() != '\r';
}

RowWriter::RowWriter(Settings settings, const Rules& rules, const Backlog* earlier)
    : settings_(std::move(settings)),
      rules_(rules),
      kept_output_(STDOUT_FILENO, "cannot write the results", settings_.reading.quotes) {
  if (settings_.rejects) {
    rejects_file_.reset(std::fopen(settings_.rejects->c_str(), earlier ? "ab" : "wb"));
    if (!rejects_file_)
      throw io::InputError(*settings_.rejects, 0, fmt::format("cannot write the rejects: {}", std::strerror(errno)));
    rejects_output_.emplace(fileno(rejects_file_.get()), *settings_.rejects + ": cannot write the rejects",
                            settings_.reading.quotes);
  }
  if (!earlier) return;
  std::tie(kept_.is_mid_line, header_, form_) = std::tie(earlier->is_mid_line, earlier->header, earlier->form);
  if (earlier->kept_until) kept_output_.resume_at(*earlier->kept_until);
  if (earlier->rejected_until && rejects_output_) rejects_output_->resume_at(*earlier->rejected_until);
  if (rejects_output_ && form_ && rejects_output_->is_empty()) start_rejects();
  SourceText source;
  for (const auto& [kind, tag, text, fate] : earlier->rows) {
    source.add(kind, tag, text);
    if (fate) fates_.emplace(tag, *fate);
  }
  if (!source.pieces.empty()) waiting_.push_back(std::move(source));
  write_decided(false);
}

void RowWriter::use_rules(const Rules& rules) {
  editor_.reset();
  rules_ = rules;
}

io::RowEditor& RowWriter::editor() {
  if (!editor_) editor_ = io::make_row_editor(*form_, rules_, settings_.reading);
  return *editor_;
}

bool RowWriter::is_file_of_rejects(std::string_view start) {
  // Without its zeros and its byte order mark, the ASCII of UTF-16 and UTF-32 reads as that of UTF-8.
  std::string line{start.substr(0, start.find_first_of("\r\n"))};
  std::erase(line, '\0');
  line.erase(line.begin(), std::ranges::find_if(line, [](unsigned char byte) { return byte < 0x80; }));
  if (line.starts_with("reject_reason") || line.starts_with(R"({"file":)"))
    return line.find("reason") != std::string::npos;

  // A table with no header starts with its first reason.
  return std::ranges::any_of(std::array{": dropped by ", ": emptied ", ": refused: ", ": not checked: "},
                             [&line](const char* words) { return line.find(words) != std::string::npos; });
}

RowWriter::Backlog RowWriter::sync(bool is_last) {
  release();
  flush();
  const auto position_of = [is_last](RowOutput& output) {
    const std::optional<RowOutput::Position> position = output.sync();
    return is_last && !output.is_ahead() ? std::nullopt : position;
  };
  Backlog backlog{kept_.is_mid_line, header_, {}, form_, position_of(kept_output_)};
  backlog.adds_flags = settings_.adds_flags;
  if (rejects_output_) backlog.rejected_until = position_of(*rejects_output_);
  std::size_t first_piece = pieces_done_;
  std::size_t offset = bytes_done_;
  for (const SourceText& source : waiting_) {
    for (const auto& [kind, tag, size] : std::span{source.pieces}.subspan(first_piece)) {
      const auto fate = fates_.find(tag);
      backlog.rows.push_back({kind, tag, source.text.substr(offset, size),
                              fate == fates_.end() ? std::nullopt : std::optional{fate->second}});
      offset += size;
    }
    first_piece = 0;
    offset = 0;
  }
  return backlog;
}

void RowWriter::start_rejects() {
  if (form_->has_byte_order_mark) rejected_.pending = syntax::byte_order_mark;
  if (!header_.empty()) rejected_.append(fmt::format("reject_reason{}{}", form_->delimiter, header_));
}

void RowWriter::expect(SourceText text, const io::Form& form) {
  if (!form_) {
    form_ = form;
    if (form.has_byte_order_mark) kept_.pending = syntax::byte_order_mark;
    start_rejects();
  }
  waiting_.push_back(std::move(text));
  write_decided(false);
}

void RowWriter::note_failure(const Violation& violation) {
  if (settings_.rejects)
    failures_.try_emplace({violation.bindings().front().record.tag(), violation.constraint()},
                          explained(violation, true));
}

RowWriter::Fate RowWriter::fate_of(const Verdict& verdict) {
  Fate fate;
  const RecordInfo& record = verdict.record.info();
  if (!settings_.adds_flags && verdict.passed_unchecked()) {
    ++unchecked_;
    return {false, "not checked: it came too late to be compared with the records around it"};
  }
  if (!settings_.adds_flags && verdict.cause)
    return {false,
            "dropped by " + verdict.cause->constraint() + explained(*verdict.cause, settings_.rejects.has_value())};
  if (record.checked.empty()) return fate;

  for (const FieldFlag& own : verdict.flags()) {
    if (settings_.adds_flags) {
      fate.flags.push_back(
          {std::string{own.field}, own.flag, own.tests.empty() ? "" : fmt::to_string(fmt::join(own.tests, " "))});
    } else if (is_emptied(own, record)) {
      fate.flags.push_back({std::string{own.field}, own.flag});
      fate.reason += fmt::format("{}emptied {}, which failed ", fate.reason.empty() ? "" : "; ", own.field);
      for (const std::string_view test : own.tests) {
        const auto why = failures_.find({verdict.record.tag(), fmt::format("{}_{}", own.field, test)});
        fate.reason += fmt::format("{}{}{}", test == own.tests.front() ? "" : ", and ", test,
                                   why == failures_.end() ? "" : why->second);
      }
    }
  }
  if (!fate.flags.empty()) fate.record = record.name;
  return fate;
}

void RowWriter::decide(std::uint64_t tag, Fate fate) {
  if (!waiting_.empty() && tag == next_piece().tag && !fates_.contains(tag)) {
    write_record(tag, fate, take_piece());
  } else {
    fates_.emplace(tag, std::move(fate));
  }
  write_decided(false);
}

/// They all pass with nothing emptied. So those that are next to be written need no look at their fate.
void RowWriter::decide_followers(std::uint64_t tag, std::size_t count, const Fate& fate) {
  assert(fate.reason.empty() && (settings_.adds_flags || fate.flags.empty()));
  const std::uint64_t end = tag + count;
  if (fates_.empty() && !held_ && !waiting_.empty()) {
    const bool has_flags = gets_flags(fate);
    if (has_flags) editor().use_flags(fate.flags);
    for (const std::size_t pieces = waiting_.front().pieces.size();
         tag < end && pieces_done_ < pieces && next_piece().tag == tag; ++tag) {
      const std::string_view row = take_piece();
      kept_.append(has_flags ? flagged(row) : row);
    }
    write_decided(false);
  }
  for (; tag < end; ++tag) decide(tag, fate);
}

void RowWriter::note(const Verdict& verdict) {
  if (verdict.kind == Verdict::Kind::withdrawn || verdict.record.is_managed()) return;
  const std::uint64_t tag = verdict.record.tag();
  if (rejected_before_verdict_.erase(tag) == 0) decide(tag, fate_of(verdict));
  if (verdict.followers > 0) decide_followers(tag + 1, verdict.followers, fate_of(verdict));
  if (!failures_.empty()) failures_.erase(failures_.lower_bound({tag, ""}), failures_.lower_bound({tag + 1, ""}));
}

/// Under `clean`, a row with a refused value is rejected too, since that value would go out unchecked.
void RowWriter::note(const Refusal& refusal) {
  if (settings_.adds_flags) {
    if (refusal.reason != Refusal::Reason::bad_value) fates_.emplace(refusal.tag, Fate{true, ""});
    return;
  }

  const bool was_rejected = rejected_before_verdict_.contains(refusal.tag);
  if (refusal.reason == Refusal::Reason::bad_value) {
    rejected_before_verdict_.insert(refusal.tag);
  } else {
    rejected_before_verdict_.erase(refusal.tag);
  }
  if (!was_rejected) {
    fates_.emplace(refusal.tag, Fate{true, "refused: " + refusal.message});
  } else if (const auto fate = fates_.find(refusal.tag); fate != fates_.end()) {
    fate->second.reason += "; " + refusal.message;
  }
}

std::string_view RowWriter::take_piece() {
  const std::size_t size = waiting_.front().pieces[pieces_done_++].size;
  return std::string_view{waiting_.front().text}.substr(std::exchange(bytes_done_, bytes_done_ + size), size);
}

/// Leaves a piece at the front that must wait, or nothing.
void RowWriter::write_decided(bool call_is_over) {
  while (!waiting_.empty()) {
    if (pieces_done_ == waiting_.front().pieces.size()) {
      waiting_.pop_front();
      pieces_done_ = bytes_done_ = 0;
      continue;
    }
    const auto [kind, tag, size] = next_piece();
    const auto fate = fates_.extract(tag);
    if (!fate && (kind == Kind::record || (kind == Kind::command && !call_is_over))) return;
    const std::string_view text = take_piece();
    if (fate) {
      write_record(tag, fate.mapped(), text);
    } else {
      write_other(kind, tag, text);
    }
  }
}

void RowWriter::hold_for_input_order() {
  if (!held_) held_.emplace();
}

void RowWriter::keep(std::uint64_t tag, std::string_view text) {
  if (held_) {
    held_->add({.major = static_cast<std::int64_t>(tag)}, text);
  } else {
    kept_.append(text);
  }
}

void RowWriter::release() {
  if (!held_) return;
  flush();

  constexpr std::size_t bytes_at_once = 1 << 20;
  io::Sorter rows = *std::exchange(held_, std::nullopt);
  while (const std::optional<io::Sorter::Item> row = rows.next()) {
    kept_.append(row->bytes);
    if (kept_.pending.size() >= bytes_at_once) write_pending();
  }
  write_pending();
}

void RowWriter::write_other(Kind kind, std::uint64_t tag, std::string_view text) {
  if (kind == Kind::header) {
    header_ = text;
    start_rejects();
  }
  if (kind != Kind::header || !settings_.adds_flags) return keep(tag, text);

  const std::string_view names = without_line_end(text);
  keep(tag, editor().flagged_header(names).append(text.substr(names.size())));
}

bool RowWriter::gets_flags(const Fate& fate) const {
  return settings_.adds_flags && (fate.is_refused || !fate.flags.empty() || form_->is_table());
}

/// The row gets the editor's present flags. The result lasts until the next call.
std::string_view RowWriter::flagged(std::string_view row) {
  const std::string_view cells = without_line_end(row);
  flagged_row_.clear();
  editor_->append_flagged(cells, flagged_row_);
  for (const char line_end : row.substr(cells.size())) flagged_row_ += line_end;
  return flagged_row_;
}

void RowWriter::write_record(std::uint64_t tag, const Fate& fate, std::string_view row) {
  if (!fate.reason.empty()) reject(io::Place::of(tag), fate, row);
  const std::string_view cells = without_line_end(row);
  const std::string_view line_end = row.substr(cells.size());

  if (gets_flags(fate)) {
    editor().use_flags(fate.flags);
    return keep(tag, flagged(row));
  }
  if (fate.flags.empty()) return keep(tag, fate.reason.empty() ? row : "");

  // The row may have waited through a reload. If its failed value can no longer be found, none of it is written.
  const auto record = std::ranges::find(rules_.records(), fate.record, &RecordInfo::name);
  if (record == rules_.records().end()) return;
  std::string edited{cells};
  for (const io::FlagCells& failed : fate.flags) {
    const auto field = std::ranges::find(record->fields, failed.field, &FieldInfo::name);
    if (field == record->fields.end()) return;
    edited = editor().emptied(edited, *record, static_cast<std::size_t>(field - record->fields.begin()));
    if (edited.empty()) return;
  }
  keep(tag, edited.append(line_end));
}

/// The reason comes first, since a refused row may have any number of cells.
void RowWriter::reject(io::Place place, const Fate& fate, std::string_view row) {
  if (!settings_.rejects) return;
  const std::string& file = settings_.files[place.file];
  if (form_->is_table()) {
    const std::string reason = io::csv_cell(fmt::format("{}:{}: {}", file, place.line, fate.reason));
    return rejected_.append(fmt::format("{}{}{}", reason, form_->delimiter, row));
  }
  row = without_line_end(row);
  Json object = Json::object({{"file", file}, {"line", place.line}, {"reason", fate.reason}});
  if (fate.is_refused || !io::trimmed(row).starts_with('{')) {
    object.add("text", row);
  } else {
    object.add("record", Json::from_text(std::string{row}));
  }
  rejected_.append(object.text() + '\n');
}

void RowWriter::flush() {
  write_decided(true);
  write_pending();
}

void RowWriter::write_pending() {
  if (!form_) return;
  if (rejects_output_) rejects_output_->write(rejected_.pending, *form_);
  rejected_.pending.clear();
  if (!kept_output_.write(kept_.pending, *form_)) throw OutputClosed{};
  kept_.pending.clear();
}

}  // namespace infuse::cli
