#include "state/rewind.hpp"

#include "store/refusals.hpp"

namespace infuse::state {
namespace {

class Rewinder {
 public:
  Rewinder(Time time, const language::Program& program) : time_(time), program_(program) {}

  void rewind(Contents& contents) {
    contents.clock = time_;
    contents.newest = time_;
    contents.mover = {};
    contents.history.reset();
    contents.departures.clear();
    for (Contents::LastValues& last_values : contents.last_values) last_values.forgotten.reset();
    rewind_live(contents);
    rewind_series(contents);
    std::erase_if(contents.suspects, [this](base::Element* record) { return refuse_if_ahead(*record); });
    std::erase_if(contents.waiting, [this](const Contents::Waiting& waiting) {
      return waiting.record && refuse_if_ahead(*waiting.record);
    });
    for (Contents::Waiting& waiting : contents.waiting) waiting.time = std::min(waiting.time, time_);
  }

  void rewind(KeyState& key) const {
    if (key.since) key.since = std::min(*key.since, time_);
    if (key.waits_from) key.waits_from = std::min(*key.waits_from, time_);
  }

  std::vector<Refusal> take_refusals() { return std::move(refusals_); }

 private:
  /// An open alarm may still name a record that is taken out, so such a record goes among those that are gone.
  void rewind_live(Contents& contents) {
    std::erase_if(contents.live, [&](base::Element* element) {
      const bool is_ahead = refuse_if_ahead(*element);
      if (is_ahead) {
        contents.gone.push_back(element);
      } else {
        element->time = std::min(element->time, time_);  // A record with no time of its own took the clock's.
      }
      return is_ahead;
    });
    std::ranges::sort(contents.gone, {}, &base::Element::arrival);
    std::erase_if(contents.holds,
                  [&](const Contents::Hold& hold) { return Contents::find(contents.live, hold.arrival) == nullptr; });
    for (Contents::Hold& hold : contents.holds) {
      const RecordInfo* const record = Contents::find(contents.live, hold.arrival)->record;
      const std::optional<Duration> length = program_.holds[static_cast<std::size_t>(record - program_.records.data())];
      hold.due = std::min(hold.due, time_ + length.value_or(Duration::zero()));
    }
  }

  /// No term can take a value back, so a series that is ahead starts afresh.
  void rewind_series(Contents& contents) const {
    for (series::SavedTable& table : contents.series) {
      if (!std::ranges::find(program_.records, table.record, &RecordInfo::name)->time_field()) continue;
      std::erase_if(table.series, [this](const series::SavedSeries& one) { return one.newest > time_; });
      for (series::SavedSeries& one : table.series) one.heard = std::min(one.heard, time_);
    }

    std::erase_if(contents.look_aheads, [&](const series::SavedWait& wait) {
      return Contents::find(contents.live, wait.arrival) == nullptr;
    });
    for (series::SavedWait& wait : contents.look_aheads) wait.from = std::min(wait.from, time_);
  }

  bool refuse_if_ahead(const base::Element& element) {
    const std::optional<std::uint32_t> field = element.record->time_field();
    if (element.managed || !field) return false;
    const Time own = element.values()[*field].get<Time>();
    if (own <= time_) return false;
    refusals_.push_back(store::refuse(Refusal::Reason::too_far_ahead, store::label_of(element),
                                      fmt::format("too far ahead: its time is {}, and the clock was set back to {}",
                                                  to_string(own), to_string(time_))));
    return true;
  }

  Time time_;
  const language::Program& program_;
  std::vector<Refusal> refusals_;
};

}  // namespace

std::vector<Refusal> set_clock_back(State& state, Time time, const language::Program& program) {
  Rewinder rewinder{time, program};
  rewinder.rewind(state.contents);
  for (auto& [name, keys] : state.alarms) {
    for (KeyState& key : keys) rewinder.rewind(key);
  }

  // A dispute ends with any of its records.
  std::erase_if(state.disputes, [&](const Cause& dispute) {
    return std::ranges::any_of(dispute.link, [&](const Cause::Bound& bound) {
      const base::Element* const gone = Contents::find(state.contents.gone, bound.arrival);
      return gone && gone->time > time;
    });
  });
  std::erase_if(state.absences, [time](const Absence& absence) { return absence.to > time; });
  return rewinder.take_refusals();
}

}  // namespace infuse::state
