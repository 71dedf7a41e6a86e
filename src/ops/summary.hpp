// The aggregates of one feed, kept up for each value of a key. A change or a question costs one look, and then what its
// accumulators do.
#pragma once

#include <boost/container/small_vector.hpp>
#include <memory>

#include "base/hash_table.hpp"
#include "plan/network.hpp"

namespace infuse::ops {

class Summary {
 public:
  explicit Summary(const plan::SummaryPlan& plan) : plan_(plan) { start(none_); }

  [[nodiscard]] bool lags() const { return plan_.lags; }

  void add(const base::Element* element);
  void remove(const base::Element* element);

  /// The aggregate's outer variables are bound in `scope`.
  base::OwnedValue answer(const plan::KeptAggregate& aggregate, const expr::Scope& scope);

 private:
  struct Group {
    std::size_t size = 0;
    boost::container::small_vector<std::unique_ptr<summary::Accumulator>, 2> columns;
    boost::container::small_vector<base::OwnedValue, 1> key;
  };

  struct Member {
    const base::Element* element = nullptr;
    const Group* group = nullptr;
  };

  void start(Group& group) const;
  bool read_key(std::span<const expr::Term> terms, const expr::Scope& scope);
  [[nodiscard]] Group* find_group() const;
  base::OwnedValue answer_without_some(Group& group, const plan::KeptAggregate& aggregate, const expr::Scope& scope);

  const plan::SummaryPlan& plan_;
  base::HashTable<Group> groups_;
  base::HashTable<Member> members_;  // by identity, if the plan asks for them
  Group none_;

  // The key that was read last.
  std::vector<Value> key_ = std::vector<Value>(plan_.key.size());
  std::uint64_t hash_ = 0;
};

}  // namespace infuse::ops
