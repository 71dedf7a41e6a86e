#pragma once

#include <map>

#include "plan/search_builder.hpp"

namespace infuse::plan {

/// Adds aggregates to a network, each distinct one once. Those over one feed and key share a summary, and those of one
/// term share what they can of it.
class AggregateBuilder {
 public:
  AggregateBuilder(Network& network, SearchBuilder& searches) : network_(network), searches_(searches) {}

  /// Gives a formula or a term of the query as the network numbers it: the outer variables from 0, and then its own.
  using Translate = std::function<language::Expr(language::Expr)>;

  // These return the aggregate's number.
  std::uint32_t add_kept(const Query& query, std::uint32_t feed, const Translate& translate);
  std::uint32_t add_scanned(const Query& query, const SearchBuilder::Walk& members, const Translate& translate);

 private:
  using Exprs = std::vector<language::Expr>;

  std::uint32_t summary_of(std::uint32_t feed, const Grouping& grouping);
  std::uint32_t column_of(std::uint32_t summary, const language::Expr& term, aggregate::Method method);

  Network& network_;
  SearchBuilder& searches_;
  std::map<std::tuple<std::uint32_t, Exprs, bool>, std::uint32_t> summaries_;
  std::map<std::tuple<std::uint32_t, language::Expr, aggregate::Method>, std::uint32_t> columns_;
  std::map<
      std::tuple<std::uint32_t, std::uint32_t, aggregate::Question, Exprs, language::Expr, std::vector<std::uint32_t>>,
      std::uint32_t>
      kept_;
  std::map<std::tuple<std::uint32_t, std::vector<SearchBuilder::Leg>, language::Expr, aggregate::Question>,
           std::uint32_t>
      scanned_;
};

}  // namespace infuse::plan
