#include "read/time/time_evidence.hpp"

#include <algorithm>

namespace infuse::io {
namespace {

constexpr std::uint64_t decisive_ratio = 100;

}  // namespace

void TimeEvidence::add(std::string_view text, const std::vector<TimeCandidate>& candidates) {
  bool fits_any = false;
  for (const auto& [format, reading] : candidates) {
    if (!format.parse(text)) continue;
    ++fits_[reading];
    fits_any = true;
  }
  if (fits_any) ++cells_;
}

void TimeEvidence::add_number(const std::vector<std::string>& readings) {
  ++cells_;
  for (const std::string& reading : readings) ++fits_[reading];
}

std::uint64_t TimeEvidence::misfits(const std::string& reading) const {
  const auto fits = fits_.find(reading);
  return cells_ - (fits == fits_.end() ? 0 : std::min(fits->second, cells_));
}

std::optional<std::string> TimeEvidence::only_reading(const std::vector<TimeCandidate>& candidates) const {
  const TimeCandidate& best =
      *std::ranges::min_element(candidates, {}, [this](const TimeCandidate& own) { return misfits(own.reading); });
  const auto is_ruled_out = [&](const TimeCandidate& other) {
    return &other == &best || misfits(other.reading) > decisive_ratio * misfits(best.reading);
  };
  return std::ranges::all_of(candidates, is_ruled_out) ? std::optional{best.reading} : std::nullopt;
}

bool TimeEvidence::is_conclusive(const std::vector<TimeCandidate>& candidates) const {
  const auto is_open = [this](const TimeCandidate& own) { return misfits(own.reading) < decisive_ratio; };
  return std::ranges::count_if(candidates, is_open) <= 1 && only_reading(candidates);
}

bool TimeEvidence::fits_nearly_all(const std::string& reading) const {
  return misfits(reading) <= std::max<std::uint64_t>(1, cells_ / 10);
}

}  // namespace infuse::io
