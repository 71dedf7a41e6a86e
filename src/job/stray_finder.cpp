#include <algorithm>

#include "base/access.hpp"
#include "store/chunk.hpp"
#include "store/refusals.hpp"
#include "window/jump_guard.hpp"

#include "job/parts.hpp"

namespace infuse::job {

void StrayFinder::add(Time time, std::uint64_t position) {
  if (run_.length > 0 && std::chrono::abs(time - last_) > max_jump_) {
    run_.after = time;
    end_run();
    run_ = {.number = run_.number + 1, .before = last_};
  }
  if (run_.length < run_.records.size()) run_.records[run_.length] = {position, time};
  run_.earliest = run_.length == 0 ? time : std::min(run_.earliest, time);
  run_.latest = run_.length == 0 ? time : std::max(run_.latest, time);
  ++run_.length;
  ++records_;
  last_ = time;
}

/// The run joins every cluster that it is near into one.
void StrayFinder::end_run() {
  Time earliest = run_.earliest;
  Cluster joined{run_.latest, run_.length, run_.length >= window::records_that_agree};
  auto beyond = clusters_.upper_bound(run_.latest + max_jump_);
  while (beyond != clusters_.begin() && std::prev(beyond)->second.latest + max_jump_ >= run_.earliest) {
    auto near = clusters_.extract(std::prev(beyond));
    Cluster& other = near.mapped();
    earliest = std::min(earliest, near.key());
    joined.latest = std::max(joined.latest, other.latest);
    joined.records += other.records;
    joined.is_believed |= other.is_believed;
    if (other.short_runs.size() > joined.short_runs.size()) std::swap(other.short_runs, joined.short_runs);
    joined.short_runs.insert(joined.short_runs.end(), other.short_runs.begin(), other.short_runs.end());
  }
  if (joined.is_believed) {
    joined.short_runs = {};
  } else {
    joined.short_runs.push_back(run_);
  }
  clusters_.emplace_hint(beyond, earliest, std::move(joined));
}

StrayFinder::Cluster& StrayFinder::cluster_at(Time time) { return std::prev(clusters_.upper_bound(time))->second; }

bool StrayFinder::interrupts_a_larger_cluster(const Run& run) {
  if (!run.before || !run.after) return false;
  const Cluster& around = cluster_at(*run.before);
  return &around == &cluster_at(*run.after) && around.records > cluster_at(run.earliest).records;
}

/// The stretch is the run and the doubtful ones beside it.
bool StrayFinder::is_out_of_place(const Run& run, std::span<const Run> stretch, bool has_clock) {
  const std::optional<Time> before = stretch.front().before;
  const std::optional<Time> after = stretch.back().after;
  if (before && after) return run.latest < std::min(*before, *after) || run.earliest > std::max(*before, *after);

  // What ends the input and is ahead of the rest stays last when sorted, and the checker judges it there.
  if (before) return run.latest < *before;
  if (!after) return false;
  if (run.earliest > *after) return true;

  // A lone first record is believed only if the data may be as sparse as its step, as yearly data is.
  if (has_clock || stretch.size() > 1 || run.length > 1) return false;
  const auto& [earliest, next] = *std::prev(clusters_.upper_bound(*after));
  return earliest != next.latest || *after - run.latest > 2 * max_jump_;
}

std::map<std::uint64_t, StrayFinder::Stray> StrayFinder::finish(bool has_clock) {
  if (run_.length > 0) end_run();
  std::vector<Run> doubtful;
  for (auto& [earliest, cluster] : clusters_) {
    if (2 * cluster.records <= records_)
      doubtful.insert(doubtful.end(), cluster.short_runs.begin(), cluster.short_runs.end());
    cluster.short_runs = {};
  }
  std::ranges::sort(doubtful, {}, &Run::number);

  std::vector<std::span<const Run>> short_stretches;
  for (auto first = doubtful.begin(); first != doubtful.end();) {
    auto last = first + 1;
    std::uint64_t length = first->length;
    for (; last != doubtful.end() && last->number == std::prev(last)->number + 1; ++last) length += last->length;
    if (length < window::records_that_agree) {
      short_stretches.emplace_back(first, last);
    } else {
      for (const Run& run : std::span{first, last}) {
        if (interrupts_a_larger_cluster(run)) {
          short_stretches.emplace_back(&run, 1);
        } else {
          cluster_at(run.earliest).is_believed = true;
        }
      }
    }
    first = last;
  }

  std::map<std::uint64_t, Stray> strays;
  for (const std::span<const Run> stretch : short_stretches) {
    const std::optional<Time> neighbour = stretch.front().before ? stretch.front().before : stretch.back().after;
    for (const Run& run : stretch) {
      if (cluster_at(run.earliest).is_believed || !is_out_of_place(run, stretch, has_clock)) continue;
      for (const auto& [position, time] : std::span{run.records}.first(run.length))
        strays[position] = {time, *neighbour};
    }
  }
  return strays;
}

void refuse_last_as_stray(Batch& batch, const StrayFinder::Stray& stray) {
  const bool is_ahead = stray.time > stray.neighbour;
  store::Chunk& chunk = Access::chunk_to_fill(batch);
  if (chunk.inputs().back().faulty) return;
  chunk.refuse(chunk.inputs().size() - 1,
               {is_ahead ? Refusal::Reason::too_far_ahead : Refusal::Reason::too_far_behind, "",
                fmt::format("too far {}: its time is {}, and the records around it go on from {}",
                            is_ahead ? "ahead" : "behind", to_string(stray.time), to_string(stray.neighbour))});
}

}  // namespace infuse::job
