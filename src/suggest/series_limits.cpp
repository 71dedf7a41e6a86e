#include "suggest/series_limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "suggest/spelling.hpp"
#include "syntax/text.hpp"

namespace infuse::suggest {
namespace {

constexpr std::size_t most_listed_keys = 200;
constexpr std::size_t most_groups = 6;

Pool all_series(const Measures& measures) {
  Pool pool(measures.series.size());
  std::ranges::transform(measures.series, pool.begin(), [](const SeriesSamples& series) { return &series; });
  return pool;
}

struct Choice {
  SeriesLimits limits;
  double looseness;  ///< The mean over the series of the logarithm of their limit's width.
};

std::optional<Choice> limits_by_part(const Measures& measures, std::size_t key_part, const Estimator& estimate) {
  const std::vector<std::pair<std::string, Pool>> pools = pools_of(measures, key_part);
  std::vector<Limit> limits;
  std::vector<const std::pair<std::string, Pool>*> owners;
  for (const auto& pool : pools) {
    if (const std::optional<Limit> limit = estimate(pool.second)) {
      limits.push_back(*limit);
      owners.push_back(&pool);
    }
  }
  if (limits.empty()) return std::nullopt;

  std::vector<SeriesLimits::Exception> groups;
  double looseness = 0;
  for (const std::vector<std::size_t>& members : group_alike(limits, most_groups)) {
    SeriesLimits::Exception group;
    Pool together;
    for (const std::size_t member : members) {
      group.keys.push_back(owners[member]->first);
      together.insert(together.end(), owners[member]->second.begin(), owners[member]->second.end());
    }
    std::ranges::sort(group.keys);

    // Among the others, the faults of one series count for little.
    group.limit = estimate(together).value_or(limits[members.front()]);
    looseness +=
        std::log(group.limit.width()) * static_cast<double>(members.size()) / static_cast<double>(limits.size());
    groups.push_back(std::move(group));
  }

  // The largest group needs no list. Of two such, the one with the higher limit is safer for a new series.
  const auto largest = std::ranges::max_element(groups, {}, [](const SeriesLimits::Exception& group) {
    return std::pair{group.keys.size(), group.limit.high};
  });
  const Limit usual = largest->limit;
  groups.erase(largest);
  return Choice{{usual, std::move(groups), key_part}, looseness};
}

}  // namespace

Limit SeriesLimits::loosest() const {
  Limit limit = usual;
  for (const Exception& exception : exceptions) limit = limit.united_with(exception.limit);
  return limit;
}

std::vector<std::pair<std::string, Pool>> pools_of(const Measures& measures, std::size_t key_part) {
  std::vector<std::pair<std::string, Pool>> pools;
  std::map<std::string_view, std::size_t> places;
  for (const SeriesSamples& series : measures.series) {
    const std::string_view key = series.key.empty() ? std::string_view{} : series.key[key_part];
    const auto [place, is_new] = places.try_emplace(key, pools.size());
    if (is_new) pools.emplace_back(key, Pool{});
    pools[place->second].second.push_back(&series);
  }
  const bool are_listable = pools.size() <= most_listed_keys && !measures.has_more_series;
  if (are_listable && measures.rows >= 2 * least_samples * pools.size()) return pools;
  return {{"", all_series(measures)}};
}

std::optional<SeriesLimits> limits_by_series(const Measures& measures, const Estimator& estimate) {
  std::optional<Choice> best;
  for (std::size_t key_part = 0; key_part < measures.key.size(); ++key_part) {
    std::optional<Choice> choice = limits_by_part(measures, key_part, estimate);
    if (choice && (!best || choice->looseness < best->looseness)) best = std::move(choice);
  }
  if (best) return std::move(best->limits);
  const std::optional<Limit> common = estimate(all_series(measures));
  return common ? std::optional{SeriesLimits{*common}} : std::nullopt;
}

std::string LimitWriter::term(const SeriesLimits& limits, const std::string& name, const Spelling& spell,
                              std::string_view prefix) {
  std::string usual = spell(limits.usual);
  std::string cases;
  for (const auto& [keys, limit] : limits.exceptions) {
    if (spell(limit) == usual) continue;
    const std::string key_field = name_text(key_fields_[limits.key_part]);
    std::vector<std::string> pieces;
    pieces.reserve(keys.size());
    for (const std::string& key : keys) pieces.push_back(syntax::json_quoted(key) + ",");
    pieces.front().insert(0, fmt::format("  {} in [", key_field));
    pieces.back().replace(pieces.back().size() - 1, 1, fmt::format("], {},", spell(limit)));
    cases += wrapped(pieces, "    ") + "\n";
  }
  if (cases.empty()) return usual;

  const std::string key_field = name_text(key_fields_[limits.key_part]);
  functions_ += fmt::format("function {}({}: text) = if(\n{}  {})\n", name_text(name), key_field, cases, usual);
  return fmt::format("{}({}{})", name_text(name), prefix, key_field);
}

}  // namespace infuse::suggest
