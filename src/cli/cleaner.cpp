#include "cli/cleaner.hpp"

#include <unistd.h>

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

std::string_view without_line_end(std::string_view row) { return row.substr(0, row.find_last_not_of("\r\n") + 1); }

}  // namespace

void Cleaner::Output::append(std::string_view text) {
  if (is_mid_line) pending += '\n';
  pending += text;
  is_mid_line = text.back() != '\n' && text.back() != '\r';
}

Cleaner::Cleaner(std::vector<std::string> files, std::optional<std::string> rejects, bool has_quotes,
                 const Backlog* earlier)
    : files_(std::move(files)),
      rejects_path_(std::move(rejects)),
      kept_output_(STDOUT_FILENO, "cannot write the results", has_quotes) {
  if (rejects_path_) {
    rejects_file_.reset(std::fopen(rejects_path_->c_str(), earlier ? "ab" : "wb"));
    if (!rejects_file_)
      throw io::InputError(*rejects_path_, 0, fmt::format("cannot write the rejects: {}", std::strerror(errno)));
    rejects_output_.emplace(fileno(rejects_file_.get()), *rejects_path_ + ": cannot write the rejects", has_quotes);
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

bool Cleaner::is_file_of_rejects(std::string_view start) {
  // Without its zeros and its byte order mark, the ASCII of UTF-16 and UTF-32 reads as that of UTF-8.
  std::string line{start.substr(0, start.find_first_of("\r\n"))};
  std::erase(line, '\0');
  line.erase(line.begin(), std::ranges::find_if(line, [](unsigned char byte) { return byte < 0x80; }));
  if (line.starts_with("reject_reason") || line.starts_with(R"({"file":)"))
    return line.find("reason") != std::string::npos;

  // A table with no header starts with its first reason.
  return std::ranges::any_of(std::array{": dropped by ", ": refused: ", ": not checked: "},
                             [&line](const char* words) { return line.find(words) != std::string::npos; });
}

Cleaner::Backlog Cleaner::sync(bool is_last) {
  flush();
  const auto position_of = [is_last](RowOutput& output) {
    const std::optional<RowOutput::Position> position = output.sync();
    return is_last && !output.is_ahead() ? std::nullopt : position;
  };
  Backlog backlog{kept_.is_mid_line, header_, {}, form_, position_of(kept_output_)};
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

void Cleaner::start_rejects() {
  if (form_->has_byte_order_mark) rejected_.pending = syntax::byte_order_mark;
  if (!header_.empty()) rejected_.append(fmt::format("reject_reason{}{}", form_->delimiter, header_));
}

void Cleaner::expect(SourceText text, const io::Form& form) {
  if (!form_) {
    form_ = form;
    if (form.has_byte_order_mark) kept_.pending = syntax::byte_order_mark;
    start_rejects();
  }
  waiting_.push_back(std::move(text));
  write_decided(false);
}

void Cleaner::note(const Verdict& verdict) {
  if (verdict.kind == Verdict::Kind::withdrawn || verdict.record.is_managed()) return;
  if (rejected_before_verdict_.erase(verdict.record.tag()) > 0) return;
  Fate fate;
  if (verdict.passed_unchecked()) {
    fate.reason = "not checked: it came too late to be compared with the records around it";
    ++unchecked_;
  }
  if (const std::optional<Violation>& cause = verdict.cause) {
    fate.reason = "dropped by " + cause->constraint();
    for (const std::string& part : {cause->message(), rejects_path_ ? cause->reason() : ""})
      fate.reason += part.empty() ? "" : ": " + part;
  }
  if (fate.reason.empty() && !waiting_.empty() && verdict.record.tag() == next_piece().tag &&
      !fates_.contains(next_piece().tag)) {
    kept_.append(take_piece());
  } else {
    fates_.emplace(verdict.record.tag(), std::move(fate));
  }
  write_decided(false);
}

/// A row with a refused value is rejected too, since that value would go out unchecked.
void Cleaner::note(const Refusal& refusal) {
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

std::string_view Cleaner::take_piece() {
  const std::size_t size = waiting_.front().pieces[pieces_done_++].size;
  return std::string_view{waiting_.front().text}.substr(std::exchange(bytes_done_, bytes_done_ + size), size);
}

/// Leaves a piece at the front that must wait, or nothing.
void Cleaner::write_decided(bool call_is_over) {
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
    if (kind == Kind::header) {
      header_ = text;
      start_rejects();
    }
    fate && !fate.mapped().reason.empty() ? reject(io::Place::of(tag), fate.mapped(), text) : kept_.append(text);
  }
}

/// The reason comes first, since a refused row may have any number of cells.
void Cleaner::reject(io::Place place, const Fate& fate, std::string_view row) {
  if (!rejects_path_) return;
  const std::string& file = files_[place.file];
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

void Cleaner::flush() {
  write_decided(true);
  if (!form_) return;
  if (rejects_output_) rejects_output_->write(rejected_.pending, *form_);
  rejected_.pending.clear();
  if (!kept_output_.write(kept_.pending, *form_)) throw OutputClosed{};
  kept_.pending.clear();
}

}  // namespace infuse::cli
