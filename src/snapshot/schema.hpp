// A snapshot's body, as Protocol Buffers messages. Users have files of it, so no field may change. A new version may
// add optional or repeated fields at the end of a message, as versions 2 and 3 did. The manual describes the format.
//
// Each function lists one message's fields, which are numbered from 1 and come in this order. It serves both ways.
#pragma once

#include "plan/plan.hpp"
#include "state/state.hpp"

namespace infuse::snapshot {

using Number = std::uint32_t;  ///< This is the number of a field in its message.

/// All that is needed to make the checker that takes the state.
struct Heading {
  plan::Origin origin;
  Options options;
  std::string bookmark;
};

// The body is the heading, the live records, those that are gone, and the rest of the state. The records stand apart,
// since a message within it cannot pass 4 GiB.

/// A record is a message of these, and then its id and its values, in turn. A value's field number tells its type.
enum RecordField : std::uint32_t { type = 1, arrival, tag, time, managed, fate, unscreened };
enum ValueField : std::uint32_t { missing = 8, integer, real, boolean, text, instant, duration };

constexpr std::pair<Type, ValueField> value_fields[]{{Type::real, real},       {Type::text, text},
                                                     {Type::integer, integer}, {Type::time, instant},
                                                     {Type::boolean, boolean}, {Type::duration, duration}};

/// The last enumerator of each that is stored, as its place among them.
constexpr Steps last_of(Steps) { return Steps::change; }
constexpr base::Element::Fate last_of(base::Element::Fate) { return base::Element::Fate::withdrawn; }
constexpr Refusal::Reason last_of(Refusal::Reason) { return Refusal::Reason::too_far_behind; }
constexpr AlarmEvent::Cause last_of(AlarmEvent::Cause) { return AlarmEvent::Cause::reloaded; }

template <typename T, typename Message>
concept Is = std::same_as<std::remove_const_t<T>, Message>;

// clang-format off
void fields(auto& of, Is<Heading> auto& m) { of(m.origin, m.options, m.bookmark); }
void fields(auto& of, Is<plan::Origin> auto& m) { of(m.file_name, m.text, m.settings, m.alarms_by); }
void fields(auto& of, Is<Options> auto& m) { of(m.steps, m.reorder, m.max_jump, m.max_elements, m.application_clock); }

void fields(auto& of, Is<state::State> auto& m) {
  of(m.contents, m.counts, m.pushed, m.first_refusal, m.alarms, m.disputes, m.blamed, m.absences, m.awaits_first_clock,
     m.early_drops);
}

void fields(auto& of, Is<state::Contents> auto& m) {
  of(m.clock, m.newest, m.mover, m.arrivals, m.members, m.last_values, m.holds, m.waiting, m.suspects, m.far_behind,
     m.history, m.departures, m.filled, m.series, m.look_aheads);
}
void fields(auto& of, Is<series::SavedTable> auto& m) { of(m.record, m.key, m.terms, m.series); }
void fields(auto& of, Is<series::SavedSeries> auto& m) { of(m.key, m.newest, m.heard, m.judged_until, m.terms); }
void fields(auto& of, Is<series::SavedTerm> auto& m) { of(m.count, m.last, m.window); }
void fields(auto& of, Is<series::Sample> auto& m) { of(m.at.time, m.at.arrival, m.value); }
void fields(auto& of, Is<series::SavedWait> auto& m) { of(m.arrival, m.from); }
void fields(auto& of, Is<state::EarlyDrop> auto& m) { of(m.arrival, m.cause); }
void fields(auto& of, Is<state::Absence> auto& m) { of(m.from, m.to); }
void fields(auto& of, Is<window::JumpGuard::History> auto& m) { of(m.first, m.early_records, m.gap_end, m.gap); }
void fields(auto& of, Is<window::DepartureLog::Saved> auto& m) { of(m.hash_check, m.slots); }
void fields(auto& of, Is<window::DepartureLog::Slot> auto& m) { of(m.hash, m.own, m.others); }
void fields(auto& of, Is<state::Contents::LastValues> auto& m) { of(m.record, m.per, m.within, m.members, m.forgotten); }
void fields(auto& of, Is<state::Contents::Hold> auto& m) { of(m.arrival, m.due); }
void fields(auto& of, Is<state::Contents::Waiting> auto& m) { of(m.time, m.record, m.group); }
void fields(auto& of, Is<state::Contents::Change> auto& m) { of(m.context, m.id, m.tag, m.added); }

void fields(auto& of, Is<Stats> auto& m) {
  of(m.records, m.steps, m.late, m.missed_contexts, m.refused, m.predicate_errors, m.dropped, m.withdrawn, m.constraints);
}
void fields(auto& of, Is<ConstraintStats> auto& m) {
  of(m.name, m.raised, m.cleared, m.steps, m.tasks, m.unknown, m.dropped);
}
void fields(auto& of, Is<Refusal> auto& m) { of(m.reason, m.id, m.tag, m.field, m.message); }

void fields(auto& of, Is<state::KeyState> auto& m) {
  of(m.values, m.since, m.raised, m.waits_from, m.opening, m.candidates, m.is_failing, m.last_seen, m.ending,
     m.ranks, m.reasons);
}
void fields(auto& of, Is<state::KeyState::Rank> auto& m) { of(m.link, m.place); }
void fields(auto& of, Is<state::KeyState::Reason> auto& m) { of(m.link, m.text); }
void fields(auto& of, Is<state::KeyState::Opening> auto& m) { of(m.message, m.cause); }
void fields(auto& of, Is<state::KeyState::Candidate> auto& m) { of(m.place, m.cause); }
void fields(auto& of, Is<state::Cause> auto& m) { of(m.constraint, m.link, m.reason); }
void fields(auto& of, Is<state::Cause::Bound> auto& m) { of(m.variable, m.namesakes, m.arrival); }

template <typename Pair>
  requires requires(Pair pair) { pair.second; }
void fields(auto& of, Pair& m) { of(m.first, m.second); }
// clang-format on

}  // namespace infuse::snapshot
