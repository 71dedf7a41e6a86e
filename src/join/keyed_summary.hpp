// The aggregates of one feed, kept up for each value of a key. A change or a question costs one look, and then what its
// accumulators do.
#pragma once

#include <boost/container/small_vector.hpp>
#include <forward_list>
#include <memory>

#include "base/hash_table.hpp"
#include "plan/network.hpp"

namespace infuse::join {

class KeyedSummary {
 public:
  explicit KeyedSummary(const plan::SummaryPlan& plan) : plan_(plan) { start(none_); }

  [[nodiscard]] bool lags() const { return plan_.lags; }

  void add(const base::Element* element);
  void remove(const base::Element* element);

  /// The aggregate's outer variables are bound in `scope`.
  Value answer(const plan::KeptAggregate& aggregate, const expr::Scope& scope, std::string* room);

 private:
  struct Group {
    std::size_t size = 0;
    boost::container::small_vector<std::unique_ptr<aggregate::Accumulator>, 2> columns;
    boost::container::small_vector<Value, 1> key;
    std::forward_list<std::string> texts;  // These are the key's texts.
  };

  struct Member {
    const base::Element* element = nullptr;
    const Group* group = nullptr;
  };

  void start(Group& group) const;
  bool read_key(std::span<const expr::Term> terms, const expr::Scope& scope);
  [[nodiscard]] std::uint64_t key_hash() const;
  Group* find_group();
  Group& add_group();
  Value answer_without_some(Group& group, const plan::KeptAggregate& aggregate, const expr::Scope& scope,
                            std::string* room);

  const plan::SummaryPlan& plan_;
  base::HashTable<Group> groups_;
  base::HashTable<Member> members_;  // They are kept only if the plan asks for them.
  Group none_;

  std::vector<Value> key_ = std::vector<Value>(plan_.key.size());  // This key was read last.
  Group* recent_ = nullptr;  // A change is mostly followed by questions about its own group.
};

}  // namespace infuse::join
