#include "cli/messages.hpp"

#include <fstream>
#include <sstream>

namespace infuse::cli {
namespace {

constexpr std::uint64_t shown_per_cause = 10;

/// Not from `getrusage`, which can give the peak of the program that started this one.
double peak_mebibytes() {
  std::ifstream status{"/proc/self/status"};
  double kibibytes = 0;
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  status >> kibibytes;
  return kibibytes / 1024;
}

/// The field at fault, or else the first words of the message, which have nothing of the record in them.
std::string cause_of(const Refusal& refusal) {
  constexpr std::size_t first_words = 12;
  if (!refusal.field.empty()) return refusal.field;
  return refusal.message.substr(0, std::min(first_words, refusal.message.find_first_of("0123456789'\"")));
}

}  // namespace

Messages::Messages(const Setup& setup)
    : arguments_(setup.arguments),
      wording_{.place = [names = setup.sources.names](std::uint64_t tag) { return io::Place::of(tag).in(*names); },
               .reorder = "--reorder",
               .no_sort = "--no-sort",
               .drain = "--drain",
               .rewind = "--rewind",
               .load = "--load"} {
  for (const std::string& warning : warnings(setup.loaded.rules)) console_.say("warning: " + warning);
}

void Messages::tell(const Refusal& refusal) {
  let_time_pass();
  const std::uint64_t count = ++counts_[{io::Place::of(refusal.tag).file, cause_of(refusal)}];
  if (count > shown_per_cause) return;
  std::string line = fmt::format("{}: refused: {}", wording_.place(refusal.tag), refusal.message);
  if (refusal.reason == Refusal::Reason::bad_value) line += "; the rest of the record is checked";
  const bool is_doubted =
      refusal.reason == Refusal::Reason::too_far_ahead || refusal.reason == Refusal::Reason::too_far_behind;
  if (is_doubted && count == 1 && !arguments_.rewind) line += "; --max-jump none believes every time";
  if (count == shown_per_cause)
    line +=
        fmt::format(" (more like this are only counted{})", arguments_.is_live() ? " for the rest of this minute" : "");
  line = syntax::printable(line);
  console_.say(line);
}

std::uint64_t Messages::take_hidden() {
  std::uint64_t hidden = 0;
  for (const auto& [cause, count] : counts_) hidden += count - std::min(count, shown_per_cause);
  counts_.clear();
  hidden_ += hidden;
  return hidden;
}

void Messages::let_time_pass() {
  if (!arguments_.is_live() || Wall::now() < minute_start_ + std::chrono::minutes{1}) return;
  minute_start_ = Wall::now();
  if (const std::uint64_t hidden = take_hidden(); hidden > 0)
    console_.say(fmt::format("{} refused in the last minute and not shown", counted(hidden, "more record")));
}

void Messages::tell(const Summary& summary) {
  take_hidden();
  if (hidden_ > 0) {
    const std::string values = summary.refused_values > 0 ? " and " + counted(summary.refused_values, "value") : "";
    console_.say(fmt::format("{}{} refused in all, {} of them not shown", counted(summary.refused_records(), "record"),
                             values, hidden_));
  }
  for (const std::string& note : summary.notes(wording_)) console_.say("note: " + note);
  if (summary.kept > 0 && arguments_.state) {
    console_.say(io::located(*arguments_.state, 0,
                             fmt::format("note: it keeps {} back for the next run; --finish ends the input",
                                         counted(summary.kept, "record"))));
  }
  for (const std::string& warning : summary.warnings(wording_)) console_.say("warning: " + warning);
}

void Messages::tell(const Stats& stats) {
  const std::chrono::duration<double> elapsed = Wall::now() - start_;
  std::ostringstream text;
  text << stats << fmt::format("time: {:.3f} s\npeak memory: {:.1f} MiB", elapsed.count(), peak_mebibytes());
  console_.say(text.view());
}

}  // namespace infuse::cli
