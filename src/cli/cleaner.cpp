#include "cli/cleaner.hpp"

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

Cleaner::Cleaner(std::vector<std::string> files, std::optional<std::string> rejects)
    : files_(std::move(files)), rejects_path_(std::move(rejects)) {
  if (!rejects_path_) return;
  rejects_file_.open(*rejects_path_, std::ios::binary);
  if (!rejects_file_) fail_to_write(*rejects_path_);
}

void Cleaner::expect(Transcript transcript) {
  if (transcript.form) {
    form_ = *transcript.form;
    if (form_.has_byte_order_mark) kept_.pending = rejected_.pending = detail::byte_order_mark;
  }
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
    if (kind == Kind::header) rejected_.append(fmt::format("reject_reason{}{}", form_.delimiter, text));
    fate && !fate.mapped().reason.empty() ? reject(io::Place::of(tag), fate.mapped(), text) : kept_.append(text);
  }
}

/// The reason comes first, since a refused row may have any number of cells.
void Cleaner::reject(io::Place place, const Fate& fate, std::string_view row) {
  if (!rejects_path_) return;
  const std::string& file = files_[place.file];
  if (form_.is_table()) {
    const std::string reason = io::csv_cell(fmt::format("{}:{}: {}", file, place.line, fate.reason));
    return rejected_.append(fmt::format("{}{}{}", reason, form_.delimiter, row));
  }
  row = without_line_end(row);
  rejected_.append(fmt::format(
      R"({{"file":{},"line":{},"reason":{},{}}}{})", json_quoted(file), place.line, json_quoted(fate.reason),
      fate.is_refused ? R"("text":)" + json_quoted(row) : fmt::format(R"("record":{})", row), '\n'));
}

void Cleaner::flush() {
  write_decided(true);
  if (rejects_path_ && !rejected_.pending.empty()) {
    rejects_file_ << io::encode(rejected_.pending, form_.encoding) << std::flush;
    if (!rejects_file_) fail_to_write(*rejects_path_);
  }
  rejected_.pending.clear();
  if (!write_results(io::encode(kept_.pending, form_.encoding))) throw OutputClosed{};
  kept_.pending.clear();
}

}  // namespace infuse::cli
