#include "cli/cleaner.hpp"

#include <unistd.h>

#include <cstring>

#include <infuse/detail/insight.hpp>

#include "cli/console.hpp"
#include "io/episodes_csv.hpp"

namespace infuse::cli {
namespace {

using detail::json_quoted;
using Kind = Transcript::Piece::Kind;

std::string_view without_line_end(std::string_view row) { return row.substr(0, row.find_last_not_of("\r\n") + 1); }

[[noreturn]] void fail_to_write(const std::string& path) {
  throw io::InputError(path, 0, fmt::format("cannot write the rejects: {}", std::strerror(errno)));
}

}  // namespace

void Cleaner::Output::append(std::string_view text) {
  if (is_mid_line) pending += '\n';
  pending += text;
  is_mid_line = text.back() != '\n' && text.back() != '\r';
}

Cleaner::Cleaner(std::vector<std::string> files, std::optional<std::string> rejects, const Backlog* earlier)
    : files_(std::move(files)), rejects_path_(std::move(rejects)) {
  if (rejects_path_) rejects_file_.reset(std::fopen(rejects_path_->c_str(), earlier ? "ab" : "wb"));
  if (rejects_path_ && !rejects_file_) fail_to_write(*rejects_path_);
  if (!earlier) return;
  std::tie(kept_.is_mid_line, header_, form_) = std::tie(earlier->is_mid_line, earlier->header, earlier->form);
  if (rejects_file_ && form_ && std::ftell(rejects_file_.get()) <= 0) start_rejects();
  Transcript transcript;
  for (const auto& [kind, tag, text, fate] : earlier->rows) {
    transcript.text += text;
    transcript.pieces.push_back({kind, tag, text.size()});
    if (fate) fates_.emplace(tag, *fate);
  }
  expect(std::move(transcript));
}

Cleaner::Backlog Cleaner::sync() {
  if (rejects_file_ && fsync(fileno(rejects_file_.get())) != 0 && errno != EINVAL) fail_to_write(*rejects_path_);
  Backlog backlog{kept_.is_mid_line, header_, {}, form_};
  std::size_t pieces_done = pieces_done_, bytes_done = bytes_done_;
  for (const Transcript& transcript : waiting_) {
    for (const auto& [kind, tag, size] : std::span{transcript.pieces}.subspan(std::exchange(pieces_done, 0))) {
      const auto fate = fates_.find(tag);
      backlog.rows.push_back({kind, tag, transcript.text.substr(std::exchange(bytes_done, bytes_done + size), size),
                              fate == fates_.end() ? std::nullopt : std::optional{fate->second}});
    }
    bytes_done = 0;
  }
  return backlog;
}

void Cleaner::start_rejects() {
  if (form_->has_byte_order_mark) rejected_.pending = detail::byte_order_mark;
  if (!header_.empty()) rejected_.append(fmt::format("reject_reason{}{}", form_->delimiter, header_));
}

void Cleaner::expect(Transcript transcript) {
  if (transcript.form) form_ = transcript.form;
  if (transcript.form && form_->has_byte_order_mark) kept_.pending = detail::byte_order_mark;
  if (transcript.form) start_rejects();
  if (!transcript.pieces.empty()) waiting_.push_back(std::move(transcript));
  write_decided(false);
}

void Cleaner::note(const Verdict& verdict) {
  if (verdict.kind == Verdict::Kind::withdrawn || detail::is_managed(verdict.record)) return;
  Fate fate;
  if (const std::optional<Violation>& cause = verdict.cause) {
    fate.reason = "dropped by " + cause->constraint();
    for (const std::string& part : {cause->message(), rejects_path_ ? cause->reason() : ""})
      fate.reason += part.empty() ? "" : ": " + part;
  }
  if (verdict.passed() && verdict.record.tag() == next_piece().tag) {
    kept_.append(take_piece());
  } else {
    fates_.emplace(verdict.record.tag(), std::move(fate));
  }
  write_decided(false);
}

void Cleaner::note_refusal(io::Place place, std::string_view message) {
  fates_.emplace(place.tag(), Fate{true, fmt::format("refused: {}", message)});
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
    if (kind == Kind::header) header_ = text, start_rejects();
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
  rejected_.append(fmt::format(
      R"({{"file":{},"line":{},"reason":{},{}}}{})", json_quoted(file), place.line, json_quoted(fate.reason),
      fate.is_refused ? R"("text":)" + json_quoted(row) : fmt::format(R"("record":{})", row), '\n'));
}

void Cleaner::flush() {
  write_decided(true);
  if (!form_) return;
  if (rejects_file_ && !rejected_.pending.empty()) {
    const std::string bytes = io::encode(rejected_.pending, form_->encoding);
    if (std::fwrite(bytes.data(), 1, bytes.size(), rejects_file_.get()) < bytes.size() ||
        std::fflush(rejects_file_.get()) != 0)
      fail_to_write(*rejects_path_);
  }
  rejected_.pending.clear();
  if (!write_results(io::encode(kept_.pending, form_->encoding))) throw OutputClosed{};
  kept_.pending.clear();
}

}  // namespace infuse::cli
