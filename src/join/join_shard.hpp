// The indexed join: the violations of every joined clause, for one shard's keys, kept up to date by deltas.
//
// In the paper a new record meets the whole window, and nearly every such branch is dull. Here it meets only what the
// guards' indexes find, so a step costs its candidates plus what it raises and clears.
//
// Invariant: after each step, `standing_` holds exactly the bindings of the link variables that meet their clause. A
// step first brings the indexes and summaries up to date, noting the bindings that a change in a block or an aggregate
// makes dirty. Only then does it judge any, so it raises nothing only to clear it again.
#pragma once

#include <memory>
#include <vector>

#include "base/tuning.hpp"
#include "join/keyed_summary.hpp"
#include "join/searcher.hpp"
#include "join/standing.hpp"
#include "join/witnesses.hpp"
#include "ops/operator.hpp"

namespace infuse::join {

class JoinShard final : public ops::Operator, expr::Blocks, expr::Aggregates {
 public:
  /// `linkless` has the clauses with no link variable that live here. They can be violated with no change at all.
  JoinShard(const plan::Network& network, const std::vector<std::uint32_t>& linkless,
            const ops::ExecutionContext& execution, const base::Tuning& tuning);

  void check(std::span<const window::Delta>& deltas, std::vector<ops::LinkEvent>& events, std::size_t enough) override;
  void standing(std::uint32_t constraint, std::vector<ops::LinkEvent>& events) override;

  /// One in which its network's aggregates can be asked for.
  [[nodiscard]] expr::Scope scope() const { return scope_.fresh(); }

 private:
  using Step = std::span<const window::Delta>;

  struct DirtyBinding {
    std::uint32_t clause;
    boost::container::small_vector<const base::Element*, 3> elements;

    bool operator==(const DirtyBinding&) const = default;
    bool operator<(const DirtyBinding& other) const {
      return std::tie(clause, elements) < std::tie(other.clause, other.elements);
    }
  };

  bool holds(std::uint32_t block, expr::Scope& scope) override;
  Value value(std::uint32_t aggregate, expr::Scope& scope, std::string* room) override;
  Value scan(const plan::ScannedAggregate& aggregate, expr::Scope& scope, std::string* room);
  bool search(const plan::Fork& fork, expr::Scope& scope);
  void search_from(const base::Element* element, const plan::Fork& fork);
  bool reach(const plan::Goal& goal, const expr::Scope& scope);

  const window::Delta* check_step(const window::Delta* first, const window::Delta* end);
  const window::Delta* restore(const window::Delta* first, const window::Delta* end);
  void enter(const window::Delta& delta);
  void leave(const window::Delta& delta);
  void delta_query(const plan::DeltaQuery& delta_query, const base::Element* changed, bool block_gains);
  bool shares_key(const plan::DeltaQuery& delta_query, const base::Element* element);

  void review(Step step);
  void catch_up();

  void update_witnesses(Step step);
  bool seek_witness(std::uint32_t block, const base::Element* owner);
  void cover_owners(std::uint32_t block, const base::Element* witness);

  void remove_repeated_dirty();
  void recheck_dirty(Step step);
  void clear_all_with(const window::Delta& exit);
  void raise(std::uint32_t clause, Elements elements);
  void emit(std::uint32_t clause, bool raised, Elements elements);
  [[nodiscard]] ops::LinkEvent event_of(std::uint32_t clause, bool raised, Elements elements) const;

  const plan::Network& network_;
  Searcher searcher_;
  Standing standing_;
  std::vector<Witnesses> witnesses_;  // It is indexed by block.
  std::vector<std::unique_ptr<KeyedSummary>> summaries_;
  const ops::ExecutionContext& execution_;
  expr::Scope scope_;

  // These are about the step that is being checked.
  std::uint32_t step_ = 0;
  std::size_t emitted_ = 0;
  std::size_t raised_ = 0;
  bool witnesses_concerned_ = false;
  bool reviews_concerned_ = false;
  std::vector<ops::LinkEvent>* events_ = nullptr;
  std::vector<DirtyBinding> dirty_;
  std::size_t distinct_dirty_ = 0;
  const base::Element* witness_found_ = nullptr;
  std::vector<const base::Element*> owners_;
  std::vector<const base::Element*> members_;  // It is a stack, as one scan can start another.
  std::vector<std::pair<KeyedSummary*, const base::Element*>> lagging_;
  std::vector<window::Delta> sorted_step_;
};

}  // namespace infuse::join
