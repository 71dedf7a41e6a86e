#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "syntax/text.hpp"

namespace infuse::detail {
namespace {

constexpr std::size_t longest_compared = 64;

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// Insertions, deletions, changes and swaps of neighbours, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::array<std::size_t, longest_compared + 1> two_back{}, previous{}, row{};
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_back = previous;
    previous = row;
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t change = lower(a[i - 1]) == lower(b[j - 1]) ? 0 : 1;
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + change});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) row[j] = std::min(row[j], two_back[j - 2] + 1);
    }
  }
  return row[b.size()];
}

}  // namespace

std::string did_you_mean(std::string_view misspelt, const std::vector<std::string_view>& known) {
  if (misspelt.size() > longest_compared) return "";
  std::string_view best;
  std::size_t to_beat = std::min<std::size_t>((misspelt.size() + 1) / 3, 3) + 1;
  for (const std::string_view name : known) {
    const std::size_t difference = std::max(name.size(), misspelt.size()) - std::min(name.size(), misspelt.size());
    if (name.size() > longest_compared || difference >= to_beat || name == misspelt) continue;
    if (const std::size_t distance = edit_distance(misspelt, name); distance < to_beat) {
      best = name;
      to_beat = distance;
    }
  }
  return best.empty() ? "" : fmt::format("; did you mean '{}'?", best);
}

}  // namespace infuse::detail
