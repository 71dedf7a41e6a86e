#include "plan/aggregate_builder.hpp"

namespace infuse::plan {

using aggregate::Method;
using language::Expr;
using language::Op;

std::uint32_t AggregateBuilder::summary_of(std::uint32_t feed, const Grouping& grouping) {
  const auto [known, is_new] =
      summaries_.try_emplace({feed, grouping.own_key, grouping.lags}, network_.summaries.size());
  if (is_new) {
    network_.summaries.push_back({expr::compile_terms(grouping.own_key), grouping.lags});
    network_.feeds[feed].summaries.push_back(known->second);
  }
  network_.summaries[known->second].knows_members |= !grouping.left_out.empty();
  return known->second;
}

std::uint32_t AggregateBuilder::column_of(std::uint32_t summary, const Expr& term, Method method) {
  std::vector<aggregate::Column>& columns = network_.summaries[summary].columns;
  const bool with_squares = method == Method::sum_and_squares;
  const auto [known, is_new] =
      columns_.try_emplace({summary, term, with_squares ? Method::sum : method}, columns.size());
  if (is_new) columns.emplace_back(term, method);
  if (with_squares) columns[known->second].method = method;
  return known->second;
}

std::uint32_t AggregateBuilder::add_kept(const Query& query, std::uint32_t feed, const Translate& translate) {
  const Aggregation& aggregation = *query.aggregation;
  const Grouping& grouping = *aggregation.grouping;
  const std::uint32_t summary = summary_of(feed, grouping),
                      column = column_of(summary, canonical(swapped(aggregation.term, aggregation.written.variable, 0)),
                                         grouping.method);
  Exprs key = grouping.known_key;
  std::ranges::transform(key, key.begin(), translate);
  const Expr word = translate(connect(Op::all, grouping.mark_words));
  std::vector<std::uint32_t> left_out = grouping.left_out;
  for (std::uint32_t& variable : left_out) variable = translate({.op = Op::record, .variable = variable}).variable;

  const auto [known, is_new] =
      kept_.try_emplace({summary, column, aggregation.question(), key, word, left_out}, network_.aggregates.size());
  if (is_new) {
    network_.aggregates.emplace_back(
        KeptAggregate{summary, column, aggregation.question(), expr::compile_terms(key),
                      word == Expr{} ? std::nullopt : std::optional{expr::compile_test(word)}, std::move(left_out)});
  }
  return known->second;
}

std::uint32_t AggregateBuilder::add_scanned(const Query& query, const SearchBuilder::Walk& members,
                                            const Translate& translate) {
  const Expr term = translate(query.aggregation->term);
  const aggregate::Question question = query.aggregation->question();
  const auto [known, is_new] =
      scanned_.try_emplace({members.given, members.legs, term, question}, network_.aggregates.size());
  if (is_new)
    network_.aggregates.emplace_back(ScannedAggregate{searches_.merge({members}), {term, members.given, question}});
  return known->second;
}

}  // namespace infuse::plan
