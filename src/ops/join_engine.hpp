// The indexed join: one clause's violations, kept up to date by deltas.
//
// In the paper a new record meets the whole window, and nearly every such branch is dull. Here it meets only what the
// guards' indexes find, so a step costs its candidates plus what it raises and clears.
//
// Invariant: after each step, `standing_` holds exactly the bindings of the link variables that meet the clause. A step
// goes in an order that raises nothing only to clear it again: link variables' exits, then the blocks' changes, then
// one recheck of the bindings that those may have affected, and last the link variables' entries.
#pragma once

#include <memory>

#include "ops/search.hpp"
#include "ops/standing.hpp"
#include "ops/witnesses.hpp"

namespace infuse::ops {

class JoinEngine final : public base::ConstraintEngine {
 public:
  JoinEngine(const plan::JoinPlan& plan, plan::Externs& externs);

  base::Work check(std::span<const base::Change> changes, std::vector<base::LinkEvent>& events) override;
  void standing(std::vector<base::Link>& links) const override;

 private:
  using Row = boost::container::small_vector<Slot, 4>;

  /// A variable, as the changes to its context concern it.
  struct Role {
    std::uint32_t variable;
    std::size_t number;  // its column, or its block
    Search search;
  };

  /// The elements of a context that pass a filter, and the variables that range over just those.
  struct Feed {
    std::uint32_t context;
    language::Expr filter_plan;
    Condition filter;
    Table table;
    std::vector<Role> roles;
    std::vector<Witnesses*> owned;
  };

  using Feeds = std::vector<std::unique_ptr<Feed>>;

  struct Block {
    std::unique_ptr<Search> witness;
    std::unique_ptr<Witnesses> witnesses;  // in place of the search
    const Index* by_key = nullptr;         // of a keyed block
  };

  static Feed& feed_for(const plan::VariablePlan& variable, Feeds& feeds);
  void add_block(const plan::BlockPlan& plan, Block& block, const Wiring& wiring);
  plan::Test block_test(const language::Expr& exists);

  template <std::size_t Extent>
  void check_step(std::span<const base::Change, Extent> step);
  bool admit(Feed& feed, const base::Change& change);
  void link_entered(Feed& feed, const base::Change& change);
  void link_left(Feed& feed, Slot slot);
  void block_changed(Feed& feed, const base::Change& change);
  void note_doubtful(Search& ripple);
  void note_turned(Role& role, const std::vector<Slot>& owners);
  void recheck_doubtful();

  [[nodiscard]] Row bound_row() const;
  [[nodiscard]] base::Link link_of(std::span<const Slot> row) const;
  void raise(std::span<const Slot> row);
  void clear(Slot row);

  Cursor cursor_;
  plan::Scope filter_scope_;
  Feeds link_feeds_;
  Feeds block_feeds_;  // apart, since they change at another point of a step
  std::array<Feed*, language::max_variables> feed_of_{};
  std::vector<std::uint32_t> link_variables_;
  std::vector<Block> blocks_;
  std::optional<Condition> violated_;
  bool symmetric_;
  bool started_ = false;

  Standing standing_;
  std::vector<Row> doubtful_;
  std::uint32_t step_ = 0;
  std::vector<base::LinkEvent>* events_ = nullptr;
};

}  // namespace infuse::ops
