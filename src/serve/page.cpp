#include "serve/page.hpp"

#include <fmt/format.h>

#include "serve/message.hpp"
#include "syntax/text.hpp"

namespace infuse::serve {
namespace {

constexpr std::size_t most_rows = 1000;

constexpr std::string_view page_head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="refresh" content="10">
<link rel="icon" href="data:,">
<style>
  :root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif; }
  body { max-width: 68rem; margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
  h1 { font-size: 1.6rem; margin-bottom: .2rem; }
  .quiet { opacity: .7; }
  .ailment, .warning { padding: .5rem .8rem; border-left: 4px solid #d99a00; background: #d99a0020; }
  .ailment { border-color: #d9480f; background: #d9480f20; }
  table { width: 100%; border-collapse: collapse; }
  th, td { padding: .5rem .8rem .5rem 0; border-bottom: 1px solid #8884; text-align: left; vertical-align: top; }
  @media (max-width: 40rem) { th { display: none; } td { display: block; padding: 0; border: 0; } tr { display: block; margin-bottom: 1rem; } }
</style>
)";

std::string html_text(std::string_view text) {
  constexpr std::int64_t longest = 500;
  const std::string_view start = syntax::slice(text, 0, longest);
  std::string html;
  for (const char byte : syntax::printable(start)) {
    if (byte == '<' || byte == '>' || byte == '&' || byte == '"' || byte == '\'') {
      html += fmt::format("&#{};", static_cast<int>(byte));
    } else {
      html += byte;
    }
  }
  return start.size() < text.size() ? html + "…" : html;
}

std::string time_for_people(Time time) {
  std::string text = to_string(Value{time}).substr(0, std::string_view{"2026-04-03T12:00:00"}.size());
  text[text.find('T')] = ' ';
  return text;
}

std::string row_of(const OpenAlarm& alarm) {
  return fmt::format(R"(<tr><td><b>{}</b> <span class="quiet">{}</span><td>{}<td>{}<div class="quiet">{}</div><td>{})"
                     "\n",
                     html_text(alarm.name), html_text(alarm.severity), html_text(alarm.key), html_text(alarm.message),
                     html_text(alarm.reason), alarm.since ? time_for_people(*alarm.since) : "");
}

}  // namespace

std::vector<std::string> ailments(const Metrics& metrics) {
  constexpr double longest_turn_seconds = 60;
  const double now = std::chrono::duration<double>{system_time().time_since_epoch()}.count();
  std::vector<std::string> all;
  if (metrics.journal_writable.Value() == 0) {
    all.emplace_back("Messages cannot be stored, so they wait at the broker and are not being checked.");
  } else if (metrics.receiving.Value() == 0) {
    all.emplace_back("The broker is not there or refuses a subscription, so messages are not being checked.");
  }
  if (now > metrics.last_turn.Value() + longest_turn_seconds)
    all.emplace_back("The checker has been busy with one step for over a minute.");
  if (metrics.publishing.Value() == 0) all.emplace_back("Results cannot be published.");
  if (metrics.last_save_worked.Value() == 0) all.emplace_back("The state cannot be saved.");
  return all;
}

std::string alarms_page(const Board& board, const Metrics& metrics) {
  const std::vector<SharedAlarm> alarms = board.alarms();
  const std::vector<std::string> own_ailments = ailments(metrics);
  std::string headline = alarms.empty()       ? "No alarm is open"
                         : alarms.size() == 1 ? "1 alarm is open"
                                              : fmt::format("{} alarms are open", alarms.size());
  if (!own_ailments.empty()) headline += ", but infuse is not working in full";

  std::string page = fmt::format(
      R"({0}<title>{1} · infuse</title><h1>{1}</h1><p class="quiet">At {2} UTC, after {3} since the start.</p>)"
      "\n",
      page_head, headline, time_for_people(system_time()),
      syntax::counted(static_cast<std::uint64_t>(metrics.messages.Value()), "message"));
  for (const std::string& line : own_ailments) page += fmt::format("<p class=\"ailment\">{}</p>\n", line);
  for (const std::string& line : board.warnings())
    page += fmt::format("<p class=\"warning\">{}</p>\n", html_text(line));
  if (!alarms.empty()) {
    page += "<table><tr><th>Alarm<th>Of<th>What is wrong<th>Failing since (UTC)\n";
    for (const SharedAlarm& alarm : std::span{alarms}.first(std::min(alarms.size(), most_rows))) page += row_of(*alarm);
    page += "</table>\n";
  }
  if (alarms.size() > most_rows)
    page += fmt::format("<p>These are the newest {}. The JSON has them all.</p>\n", most_rows);
  return page + R"(<p><a href="alarms">The alarms as JSON</a> · <a href="metrics">Metrics</a></p></html>)";
}

}  // namespace infuse::serve
