#include "cli/clean_totals.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/row_writer.hpp"
#include "syntax/text.hpp"

namespace infuse::cli {
namespace {

using syntax::counted;

std::string unless_none(std::uint64_t count, std::string_view what) {
  return count > 0 ? fmt::format(", {} {}", count, what) : "";
}

std::string refusals_of(const Summary& summary) { return summary.stats.refused > 0 ? ", " + summary.refusals() : ""; }

std::string_view in_words(Flag flag) {
  switch (flag) {
    case Flag::good:
      return "good";
    case Flag::suspect:
      return "suspect";
    case Flag::fail:
      return "failed";
    case Flag::missing:
      return "missing";
    default:
      return "not evaluated";
  }
}

bool is_required_time_or_text(std::string_view name, const RecordInfo& record) {
  const auto field = std::ranges::find(record.fields, name, &FieldInfo::name);
  return field != record.fields.end() && !field->optional && (field->type == Type::time || field->type == Type::text);
}

}  // namespace

bool CleanTotals::has_failed_values() const {
  return std::ranges::any_of(fields_, [](const FieldCounts& own) {
    return own.flags.contains(Flag::fail) || own.flags.contains(Flag::suspect);
  });
}

void CleanTotals::note(const Verdict& verdict) {
  if (verdict.kind != Verdict::Kind::withdrawn) return note_flags(verdict);

  const std::optional<Time> time = verdict.record.time();
  Withdrawals& own = withdrawals_[verdict.record.info().name];
  ++own.count;
  if (time && verdict.time) own.hold = std::max(own.hold, std::optional(*verdict.time - *time));
}

void CleanTotals::note_flags(const Verdict& verdict) {
  if (verdict.record.info().checked.empty()) return;

  // The fields mostly come in the order in which they are listed, so the search starts after the last.
  auto own = fields_.begin();
  for (const FieldFlag& flag : verdict.flags()) {
    if (own == fields_.end() || own->field != flag.field)
      own = std::ranges::find(fields_, flag.field, &FieldCounts::field);
    if (own == fields_.end()) own = fields_.insert(own, {std::string{flag.field}});
    own->flags[flag.flag] += 1 + verdict.followers;
    if (flag.flag == Flag::fail && verdict.passed() && !verdict.passed_unchecked()) {
      ++(is_emptied(flag, verdict.record.info()) ? own->emptied : own->kept_failures);
      own->places_its_row |= is_required_time_or_text(flag.field, verdict.record.info());
    }
    ++own;
  }
}

void CleanTotals::tell_cleaning(const Summary& summary, std::uint64_t unchecked, const Rules& rules,
                                Console& console) const {
  const Stats& stats = summary.stats;
  for (const auto& [type, own] : withdrawals_) {
    console.say(syntax::printable(fmt::format(
        "note: {} withdrawn after passing, and so written all the same{}", counted(own.count, type + " row"),
        own.hold ? fmt::format("; 'hold {} {}' would have kept {} back", type, to_string(*own.hold),
                               own.count == 1 ? "it" : "them")
                 : "")));
  }

  std::string causes;
  for (const ConstraintStats& own : stats.constraints) {
    const std::string name = syntax::printable(own.name);
    if (own.dropped > 0) causes += fmt::format("\n  {}: {}", name, own.dropped);
    if (own.raised > 0 && !rules.drops_records(own.name) && rules.tested_record(own.name) == nullptr) {
      console.say(fmt::format("note: {} had {}, but no 'resolve' drops its records, so their rows are written", name,
                              counted(own.raised, "violation")));
    }
  }

  std::uint64_t emptied = 0;
  for (const FieldCounts& own : fields_) {
    emptied += own.emptied;
    if (own.kept_failures > 0) {
      console.say(syntax::printable(fmt::format(
          "note: {} failed in {}, but is computed and so has no cell to empty; to drop such rows, 'resolve' its tests",
          own.field, counted(own.kept_failures, "row"))));
    }
    if (own.emptied > 0 && own.places_its_row) {
      console.say(
          syntax::printable(fmt::format("note: {} says when or whose a row is, and was emptied; to drop such rows "
                                        "instead, 'resolve' its tests, or else mark them 'suspect'",
                                        own.field)));
    }
    if (own.emptied > 0) causes += fmt::format("\n  {}: {} emptied", syntax::printable(own.field), own.emptied);
  }
  console.say(fmt::format("{}, {} dropped{}{}{}{}{}{}", counted(stats.records, "record"), stats.dropped,
                          fields_.empty() ? "" : fmt::format(", {} emptied", counted(emptied, "value")),
                          unless_none(stats.withdrawn, "withdrawn"), refusals_of(summary),
                          unless_none(unchecked, "rejected as too late to check"),
                          unless_none(summary.pending, "pending"), causes));
}

void CleanTotals::tell_flags(const Summary& summary, const Rules& rules, Console& console) const {
  for (const ConstraintStats& own : summary.stats.constraints) {
    if (own.raised > 0 && rules.tested_record(own.name) == nullptr) {
      console.say(fmt::format("note: {} had {}, which no flag shows, since it is not a test",
                              syntax::printable(own.name), counted(own.raised, "violation")));
    }
  }

  std::string text = counted(summary.stats.records, "record") + refusals_of(summary);
  for (const FieldCounts& own : fields_) {
    std::vector<std::string> counts;
    counts.reserve(own.flags.size());
    for (const auto& [flag, count] : own.flags) counts.push_back(fmt::format("{} {}", count, in_words(flag)));
    text += fmt::format("\n  {}: {}", syntax::printable(own.field), fmt::join(counts, ", "));
  }
  console.say(text);
}

}  // namespace infuse::cli
