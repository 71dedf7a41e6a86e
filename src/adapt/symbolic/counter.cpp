#include "adapt/symbolic/counter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace infuse::adapt {

Counter::Counter(const VariableOrder& layout, const std::vector<bdd>& valid_for_group) : layout_(layout) {
  for (const bdd& valid : valid_for_group) {
    const Share& share = groups_.emplace_back(share_of(Diagram{valid}));
    all_groups_.numerator *= share.numerator;
    all_groups_.halvings += share.halvings;
  }
}

std::string Counter::count(const bdd& set) {
  const Diagram diagram{set};
  Ids mentioned;
  for (const Node& node : std::span{diagram.nodes}.subspan(Diagram::first_test)) {
    const auto group = layout_.group_of[layout_.variable_at[static_cast<std::size_t>(node.level)]];
    if (group) mentioned.push_back(*group);
  }
  make_set(mentioned);
  Share left_out = all_groups_;
  for (const Id group : mentioned) {
    left_out.numerator /= groups_[group].numerator;
    left_out.halvings -= groups_[group].halvings;
  }
  const Share share = share_of(diagram);
  const std::size_t doublings = layout_.level_of.size() - share.halvings - left_out.halvings;
  const auto [entry, fresh] = decimals_.try_emplace((share.numerator * left_out.numerator) << doublings);
  if (fresh) entry->second = decimal(entry->first);
  return entry->second;
}

/// Boost's own conversion draws a false warning from GCC 12.
std::string Counter::decimal(Natural number) {
  const Natural chunk_base = 1'000'000'000'000'000'000U;
  std::vector<std::uint64_t> chunks;
  for (Natural rest, chunk; number >= chunk_base; number.swap(rest)) {
    divide_qr(number, chunk_base, rest, chunk);
    chunks.push_back(chunk.convert_to<std::uint64_t>());
  }
  std::string text = std::to_string(number.convert_to<std::uint64_t>());
  for (; !chunks.empty(); chunks.pop_back()) fmt::format_to(std::back_inserter(text), "{:018}", chunks.back());
  return text;
}

Counter::Share Counter::share_of(const Diagram& diagram) {
  std::vector<Share> shares{{0}, {1}};
  shares.reserve(diagram.nodes.size());
  for (const Node& node : std::span{diagram.nodes}.subspan(Diagram::first_test)) {
    const Share& low = shares[node.low];
    const Share& high = shares[node.high];
    const std::size_t common = std::max(low.halvings, high.halvings);
    shares.push_back(
        {(low.numerator << (common - low.halvings)) + (high.numerator << (common - high.halvings)), common + 1});
  }
  return shares[diagram.root];
}

}  // namespace infuse::adapt
