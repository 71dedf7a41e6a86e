#include <fmt/format.h>

#include <sstream>

#include <infuse/report.hpp>

#include "report_page.hpp"
#include "write/report/devices.hpp"
#include "write/report/page_json.hpp"

namespace infuse {
namespace {

using syntax::Json;

constexpr std::size_t shown_notes = 50;

Json first_few(std::span<const std::string> texts) {
  return Json::array(texts.first(std::min(texts.size(), shown_notes)),
                     [](const std::string& text) { return io::brief(text, 600); });
}

/// JSON has `<` only in its strings, where it could end the page's script.
std::string for_a_script(std::string_view json) {
  std::string safe;
  for (const char c : json) safe += c == '<' ? std::string_view{"\\u003c"} : std::string_view{&c, 1};
  return safe;
}

}  // namespace

class Report::Impl {
 public:
  Impl(const Rules& rules, ReportOptions options)
      : rules_(rules),
        options_(std::move(options)),
        plots_(rules),
        episodes_(rules, plots_, [this](RecordView record) { return place_of(record.tag(), record.id()); }) {}

  void note(RecordView record) {
    if (has_ended_) return;
    plots_.note(record);
    if (const std::optional<std::int64_t> x = plots_.x_of(record); x && !record.is_managed()) {
      first_x_ = std::min(first_x_.value_or(*x), *x);
      last_x_ = std::max(last_x_, x);
    }
    if (record.time_if_late() && first_late_.size() < shown_notes) {
      std::ostringstream line;
      line << place_of(record.tag(), record.id()) << ": " << record;
      first_late_.push_back(std::move(line).str());
    }
  }

  void note(const AlarmEvent& event) {
    if (has_ended_) return;
    if (event.opened()) {
      episodes_.open(event.alarm);
    } else {
      episodes_.end(event.alarm, event.time, io::Episodes::Ending::closed);
    }
  }

  void note(const Verdict& verdict) {
    if (has_ended_) return;
    if (verdict.kind != Verdict::Kind::withdrawn) plots_.note_flags(verdict);
    if (!verdict.cause || first_drops_.size() == shown_notes) return;
    const std::string reason = verdict.cause->reason();
    first_drops_.push_back(fmt::format("{}: {} by {}{}{}", place_of(verdict.record.tag(), verdict.record.id()),
                                       name_of(verdict.kind), verdict.cause->constraint(),
                                       reason.empty() ? "" : ", because ", reason));
  }

  /// One cause must not crowd the others out.
  void note(const Refusal& refusal) {
    constexpr std::size_t shown_of_one_cause = 10;
    if (first_refusals_.size() == shown_notes) return;
    if (++refusals_by_cause_[{refusal.reason, refusal.field}] > shown_of_one_cause) return;
    first_refusals_.push_back(fmt::format("{}: refused: {}", place_of(refusal.tag, refusal.id), refusal.message));
  }

  std::string page(const Checker& checker, const Summary& summary, bool was_interrupted) {
    if (has_ended_) throw UsageError("a report gives its page only once");
    has_ended_ = true;
    end_episodes(checker);
    constexpr std::string_view slot = "{{data}}";
    const std::size_t place = report_page.find(slot);
    return fmt::format("{}{}{}", report_page.substr(0, place), for_a_script(data(summary, was_interrupted).text()),
                       report_page.substr(place + slot.size()));
  }

 private:
  [[nodiscard]] std::string place_of(std::uint64_t tag, const std::string& id) const {
    return options_.wording.place ? options_.wording.place(tag) : "record " + id;
  }

  void end_episodes(const Checker& checker) {
    using enum io::Episodes::Ending;
    for (const Alarm& alarm : checker.alarms()) {
      // Once a record has been dropped, nothing is wrong any more, though no good record has yet come to say so.
      const std::string& constraint = alarm.info().constraint;
      episodes_.end(alarm, checker.clock(),
                    rules_.drops_records(constraint) && alarm.key().empty() ? closed : still_open);
    }
    for (const Alarm& alarm : checker.waiting_alarms()) {
      episodes_.open(alarm);
      episodes_.end(alarm, checker.clock(), still_waiting);
    }
  }

  /// This is all that the page's script is given.
  [[nodiscard]] Json data(const Summary& summary, bool was_interrupted) {
    const Stats& stats = summary.stats;
    std::vector<std::string> droppers;
    for (const ConstraintStats& constraint : stats.constraints) {
      if (constraint.dropped > 0) droppers.push_back(fmt::format("{}: {}", constraint.name, constraint.dropped));
    }
    Json data = Json::object({{"rules", io::brief(options_.rules_name)},
                              {"files", first_few(options_.inputs)},
                              {"timed", plots_.is_timed()},
                              {"from", first_x_},
                              {"to", last_x_},
                              {"interrupted", was_interrupted},
                              {"allChecked", summary.all_checked()},
                              {"records", stats.records},
                              {"refused", summary.refused_records()},
                              {"refusedValues", summary.refused_values},
                              {"refusals", first_few(first_refusals_)},
                              {"late", stats.late},
                              {"lateRecords", first_few(first_late_)},
                              {"dropped", stats.dropped},
                              {"withdrawn", stats.withdrawn},
                              {"droppers", first_few(droppers)},
                              {"drops", first_few(first_drops_)},
                              {"kept", summary.kept},
                              {"unchecked", first_few(summary.warnings(options_.wording))},
                              {"notes", first_few(summary.notes(options_.wording))},
                              {"warnings", first_few(warnings(rules_))},
                              {"keyFields", io::brief(plots_.key_fields(), 60)},
                              {"alarms", episodes_.alarms_json()}});
    io::add_devices(data, episodes_, plots_);
    return data;
  }

  Rules rules_;
  ReportOptions options_;
  io::Plots plots_;
  io::Episodes episodes_;
  bool has_ended_ = false;
  std::optional<std::int64_t> first_x_;
  std::optional<std::int64_t> last_x_;
  std::vector<std::string> first_late_;
  std::vector<std::string> first_drops_;
  std::vector<std::string> first_refusals_;
  std::map<std::pair<Refusal::Reason, std::string>, std::size_t> refusals_by_cause_;
};

Report::Report(Checker& checker, ReportOptions options)
    : impl_(std::make_shared<Impl>(checker.rules(), std::move(options))) {
  checker.observe([impl = impl_](RecordView record) { impl->note(record); });
  for (const Alarm& alarm : checker.alarms()) note(AlarmEvent{AlarmEvent::Kind::opened, 0, alarm.since(), alarm});
}

void Report::note(const AlarmEvent& event) { impl_->note(event); }
void Report::note(const Verdict& verdict) { impl_->note(verdict); }
void Report::note(const Refusal& refusal) { impl_->note(refusal); }

void Report::note(const Outcome& outcome) {
  for (const AlarmEvent& event : outcome.alarms) note(event);
  for (const Verdict& verdict : outcome.verdicts) note(verdict);
  for (const Refusal& refusal : outcome.refusals) note(refusal);
}

std::string Report::page(const Checker& checker, const Summary& summary, bool was_interrupted) {
  return impl_->page(checker, summary, was_interrupted);
}

}  // namespace infuse
