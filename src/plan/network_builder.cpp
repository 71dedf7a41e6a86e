#include "plan/network_builder.hpp"

#include <boost/pending/disjoint_sets.hpp>

#include "plan/aggregate_builder.hpp"

namespace infuse::plan {
namespace {

using language::Expr;
using language::Op;
using Walk = SearchBuilder::Walk;

struct FeedSpec {
  LayoutBuilder::Selection selection;
  Subscriber::Kind spread;
  std::vector<Expr> split;

  auto operator<=>(const FeedSpec&) const = default;
};

/// Consecutive numbers become fractions that lie evenly, however many shards there are.
std::uint32_t evenly_spread(std::uint32_t number) {
  std::uint32_t reversed = 0;
  for (int bit = 31; number != 0; --bit, number >>= 1) reversed |= (number & 1) << bit;
  return reversed;
}

expr::Test same_key(const expr::KeyPlan& key) {
  std::vector<Expr> equations(key.terms.size());
  std::ranges::transform(key.terms, equations.begin(), [](const Expr& term) {
    return operation(Op::equal, Type::boolean, {term, swapped(term, 0, 1)});
  });
  return expr::compile_test(connect(Op::all, std::move(equations)));
}

class NetworkBuilder {
 public:
  NetworkBuilder(LayoutBuilder& layouts, std::optional<Subscriber> lone_subscriber)
      : layouts_(layouts),
        lone_subscriber_(lone_subscriber),
        searches_(network_.indexes),
        aggregates_(network_, searches_) {}

  void add(const JoinedClause& joined, std::uint32_t constraint, const language::Constraint& written) {
    add_subqueries(joined);
    const Query& root = join_->queries.front();
    ClausePlan clause{constraint, links_};
    for (const Path& path : joined.paths.links) {
      clause.feeds.push_back(feed(0, path.given.front()));
      if (join_->searches_from(path.given.front())) walks_[clause.feeds.back()].push_back(link_walk(path));
    }
    if (blocks_.size() > 1 || links_.empty()) {
      std::vector<Expr> conditions = root.conditions;
      std::ranges::stable_sort(conditions, {}, [](const Expr& test) {
        return std::pair{contains(test, Op::call), !is_plain(test)};
      });
      clause.violated = expr::compile_test(renumbered(with_blocks(connect(Op::all, std::move(conditions))), links_));
    }
    clause.aggregates = written.aggregates.size();
    for (std::size_t number = 1; number < blocks_.size(); ++number) {
      const Query& query = join_->queries[number];
      if (!query.aggregation || query.parent != 0) continue;
      const Expr& aggregate = query.aggregation->written;
      clause.readings.push_back(
          {written.place_of(aggregate), expr::Term{renumbered(summary_of(aggregate, blocks_[number]), links_)}});
    }
    network_.clauses.push_back(std::move(clause));
  }

  /// The join's one condition is a test of one term, which this gives with the network's aggregates in it.
  Expr add_term(const JoinedClause& joined) {
    add_subqueries(joined);
    return with_blocks(join_->queries.front().conditions.front().operands.front());
  }

  Network finish() && {
    for (const auto& [feed, walks] : walks_) network_.feeds[feed].violations = searches_.merge(walks);
    add_readers();
    return std::move(network_);
  }

 private:
  void add_subqueries(const JoinedClause& joined) {
    join_ = &joined.join;
    clause_ = static_cast<std::uint32_t>(network_.clauses.size());
    blocks_.assign(join_->queries.size(), 0);
    clause_feeds_.emplace_back();
    reviews_.clear();
    links_ = language::listed(join_->queries.front().variables);
    // Inner ones have higher numbers, and are needed by those around them.
    for (std::size_t number = blocks_.size(); number-- > 1;) {
      const BlockPaths& paths = joined.paths.blocks[number];
      if (join_->queries[number].aggregation) {
        add_aggregate(number, paths);
      } else {
        add_block(number, paths);
      }
    }
  }

  std::uint32_t feed(std::size_t query, std::uint32_t variable) {
    const QuerySource& source = join_->source(query, variable);
    const Subscriber::Kind spread = !join_->splits()       ? Subscriber::Kind::one_shard
                                    : source.split.empty() ? Subscriber::Kind::every_shard
                                                           : Subscriber::Kind::by_key;
    const FeedSpec spec{{source.context, {source.filter.begin(), source.filter.end()}}, spread, source.split};
    const auto [known, is_new] = feeds_.try_emplace(spec, network_.feeds.size());
    if (is_new) {
      network_.feeds.emplace_back();
      specs_.push_back(&known->first);
    }
    clause_feeds_.back().insert(known->second);
    return known->second;
  }

  std::uint32_t key_offset(std::uint32_t feed, const expr::KeyPlan& key) {
    return layouts_.add_key(specs_[feed]->selection, key);
  }

  /// Among the indexes that `holder` lists, which are those of a feed or of a block's lacking owners.
  std::uint32_t index(std::vector<std::uint32_t>& holder, std::uint32_t key_offset) {
    const auto known = std::ranges::find(holder, key_offset,
                                         [this](std::uint32_t index) { return network_.indexes[index].key_offset; });
    if (known != holder.end()) return *known;
    network_.indexes.push_back({key_offset});
    return holder.emplace_back(network_.indexes.size() - 1);
  }

  std::uint32_t feed_index(std::uint32_t feed, const expr::KeyPlan& key) {
    return index(network_.feeds[feed].indexes, key_offset(feed, key));
  }

  [[nodiscard]] Expr with_blocks(Expr formula) const {
    if (formula.op == Op::block || formula.op == Op::summary) formula.index = blocks_[formula.index];
    for (Expr& operand : formula.operands) operand = with_blocks(std::move(operand));
    return formula;
  }

  SearchBuilder::Names names(std::size_t query) {
    return {
        [=, this](std::uint32_t variable, const expr::KeyPlan& key) { return feed_index(feed(query, variable), key); },
        [=, this](std::uint32_t variable, const expr::KeyPlan& key) {
          return join_->is_passive ? 0
                                   : key_offset(feed(query, variable), key);  // a message's variables may be unbound
        },
        [this](Expr formula) { return with_blocks(std::move(formula)); }};
  }

  Walk walk(const Path& path, Goal goal) { return SearchBuilder::walk(path, std::move(goal), names(path.query)); }

  /// A threshold that was taken out of a shared filter waits until after the probe, so that the probe is shared too.
  Walk link_walk(const Path& path) {
    Walk own = walk(path, {Goal::Kind::violation, clause_, links_});
    if (own.legs.size() == 1) return own;
    std::erase_if(own.legs[0].conditions, [&](const Expr& condition) {
      const bool waits = expr::Threshold::of(condition).has_value();
      if (waits) own.legs[1].conditions.push_back(condition);
      return waits;
    });
    return own;
  }

  void add_block(std::size_t number, const BlockPaths& paths) {
    const Query& query = join_->queries[number];
    const Walk witness = walk(paths.witness, {Goal::Kind::witness, 0, {query.sources.front().variable}});
    std::vector<std::uint32_t> outer_feeds = paths.witness.given;
    for (std::uint32_t& outer : outer_feeds) outer = feed(number, outer);
    const auto [known, is_new] =
        shared_blocks_.try_emplace({query.upkeep, outer_feeds, witness.legs}, network_.blocks.size());
    blocks_[number] = known->second;
    if (is_new) network_.blocks.push_back({query.upkeep, searches_.merge({witness})});
    if (is_new && query.upkeep == Upkeep::witnessed) add_owners(number, paths.owners);

    for (const Path& path : paths.delta_queries) {
      DeltaQuery delta_query{clause_, query.witness_raises,
                             searches_.merge({walk(path, {Goal::Kind::dirty, clause_, links_})})};
      if (query.upkeep == Upkeep::keyed) {
        delta_query.key_index = witness.legs.front().probes.front().index;
        delta_query.same_key = same_key(paths.witness.hops.front().guards.front().own);
      }
      const std::uint32_t changed = feed(number, path.given.front());
      (query.upkeep == Upkeep::witnessed ? network_.blocks[known->second].delta_queries
                                         : network_.feeds[changed].delta_queries)
          .push_back(std::move(delta_query));
    }
  }

  void add_aggregate(std::size_t number, const BlockPaths& paths) {
    const Query& query = join_->queries[number];
    const std::uint32_t variable = query.sources.front().variable, own_feed = feed(number, variable);
    std::vector<std::uint32_t> order = paths.witness.given;
    order.push_back(variable);
    const auto translate = [&](Expr expr) { return renumbered(with_blocks(std::move(expr)), order); };
    blocks_[number] =
        query.aggregation->grouping
            ? aggregates_.add_kept(query, own_feed, translate)
            : aggregates_.add_scanned(query, walk(paths.witness, {Goal::Kind::member, 0, {variable}}), translate);
    network_.feeds[own_feed].concerns_aggregates = true;
    for (const Path& path : paths.delta_queries) {
      const Walk dirty = walk(path, {Goal::Kind::dirty, clause_, links_});
      if (!reviews_.emplace(own_feed, dirty.legs, dirty.goal.variables).second) continue;
      Fork search = searches_.merge({dirty});
      network_.feeds[own_feed].reviews.push_back(std::move(search));
    }
  }

  void add_owners(std::size_t number, const Path& path) {
    Block& block = network_.blocks.back();
    const std::uint32_t owner = path.hops.front().variable, owners = feed(number, owner),
                        witnesses = feed(number, path.given.front());
    SearchBuilder::Names lacking = names(number);
    lacking.index = [&](std::uint32_t, const expr::KeyPlan& key) {
      return index(block.lacking, key_offset(owners, key));
    };
    block.owners = searches_.merge({SearchBuilder::walk(path, {Goal::Kind::owner, 0, {owner}}, lacking)});
    network_.feeds[owners].owner_in.push_back(blocks_[number]);
    network_.feeds[witnesses].witness_in.push_back(blocks_[number]);
    network_.feeds[owners].concerns_witnesses = network_.feeds[witnesses].concerns_witnesses = true;
  }

  /// Clauses that cannot be split live in one shard, with all that share a feed with them.
  void add_readers() {
    if (lone_subscriber_) {
      for (std::uint32_t feed = 0; feed < specs_.size(); ++feed)
        layouts_.subscribe(specs_[feed]->selection, {lone_subscriber_->kind, lone_subscriber_->where, feed});
      return;
    }
    const std::size_t first_clause = specs_.size();
    boost::disjoint_sets_with_storage<> together{first_clause + clause_feeds_.size()};
    for (std::size_t clause = 0; clause < clause_feeds_.size(); ++clause) {
      for (const std::size_t feed : clause_feeds_[clause]) together.union_set(first_clause + clause, feed);
    }
    std::map<std::size_t, std::uint32_t> homes;
    const auto home = [&](std::size_t member) {
      return evenly_spread(homes.try_emplace(together.find_set(member), homes.size()).first->second);
    };
    for (std::uint32_t feed = 0; feed < specs_.size(); ++feed) {
      const auto& [selection, spread, split] = *specs_[feed];
      const std::uint32_t where = spread == Subscriber::Kind::by_key      ? key_offset(feed, {split})
                                  : spread == Subscriber::Kind::one_shard ? home(feed)
                                                                          : 0;
      layouts_.subscribe(selection, {spread, where, feed});
    }
    for (std::size_t clause = 0; clause < clause_feeds_.size(); ++clause) {
      if (network_.clauses[clause].variables.empty()) network_.clauses[clause].home = home(first_clause + clause);
    }
  }

  LayoutBuilder& layouts_;
  std::optional<Subscriber> lone_subscriber_;  // If there is one, it gets all the deltas in place of the shards.
  Network network_;
  SearchBuilder searches_;
  AggregateBuilder aggregates_;
  std::map<FeedSpec, std::uint32_t> feeds_;
  std::vector<const FeedSpec*> specs_;                // by feed
  std::map<std::uint32_t, std::vector<Walk>> walks_;  // It is indexed by the feed that starts them.
  std::map<std::tuple<Upkeep, std::vector<std::uint32_t>, std::vector<SearchBuilder::Leg>>, std::uint32_t>
      shared_blocks_;
  std::vector<std::set<std::uint32_t>> clause_feeds_;

  // These are about the clause that is being added.
  const Join* join_ = nullptr;
  std::uint32_t clause_ = 0;
  std::vector<std::uint32_t> links_;
  std::vector<std::uint32_t> blocks_;  // or aggregates, by query
  std::set<std::tuple<std::uint32_t, std::vector<SearchBuilder::Leg>, std::vector<std::uint32_t>>>
      reviews_;  // of its aggregates
};

Network network_of(std::span<const Strategy> strategies, std::span<const std::uint32_t> constraints,
                   NetworkBuilder builder) {
  for (const std::uint32_t constraint : constraints) {
    for (const JoinedClause& clause : strategies[constraint].clauses)
      builder.add(clause, constraint, strategies[constraint].constraint);
  }
  return std::move(builder).finish();
}

}  // namespace

Network build_network(std::span<const Strategy> strategies, LayoutBuilder& layouts) {
  std::vector<std::uint32_t> constraints;
  for (std::uint32_t number = 0; number < strategies.size(); ++number) {
    if (!strategies[number].constraint.is_checked_in_turn()) constraints.push_back(number);
  }
  return network_of(strategies, constraints, {layouts, std::nullopt});
}

Network build_network_in_turn(std::span<const Strategy> strategies, std::span<const std::uint32_t> constraints,
                              LayoutBuilder& layouts, std::uint32_t place) {
  return network_of(strategies, constraints, {layouts, Subscriber{Subscriber::Kind::resolver, place}});
}

Network build_message_network(const language::Program& program, const Strategies& strategies, LayoutBuilder& layouts,
                              std::vector<AlarmPlan>& alarms) {
  NetworkBuilder builder{layouts, Subscriber{Subscriber::Kind::messages, 0}};
  for (const language::Alarm& alarm : program.alarms) {
    AlarmPlan& plan = alarms.emplace_back(AlarmPlan{expr::compile_terms(alarm.key)});
    const language::Constraint variables = strategies.with_stand_ins({.variables = alarm.variables});
    for (const auto& [text, term, format] : alarm.message) {
      if (!term) continue;
      if (is_plain(*term)) {
        plan.message.emplace_back(*term);
      } else {
        Join join = Join::of_term(*term, variables, program);
        Paths paths{join};
        plan.message.emplace_back(builder.add_term({std::move(join), std::move(paths)}));
      }
    }
  }
  return std::move(builder).finish();
}

}  // namespace infuse::plan
