#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/intrusive/list.hpp>
#include <span>
#include <vector>

#include "base/hash_table.hpp"
#include "base/values.hpp"
#include "plan/network.hpp"

namespace infuse::join {

using Elements = std::span<const base::Element* const>;

/// The violations that stand in one shard. One can be found whole, or through any of its elements, so an exit costs one
/// look and what it clears, however many rules there are.
class Standing {
 public:
  explicit Standing(std::span<const plan::ClausePlan> clauses) : clauses_(clauses), by_clause_(clauses.size()) {}

  [[nodiscard]] bool has_any(std::uint32_t clause) const { return !by_clause_[clause].empty(); }

  [[nodiscard]] std::size_t count(std::uint32_t clause) const { return by_clause_[clause].size(); }

  /// These two return whether they changed anything.
  bool insert(std::uint32_t clause, Elements elements) {
    if (find(clause, elements)) return false;
    Violation& violation = by_clause_[clause].insert(hash(elements));
    violation.clause = clause;
    violation.mentions.resize(elements.size());
    for (std::size_t i = 0; i < elements.size(); ++i) {
      const std::uint32_t feed = clauses_[clause].feeds[i];
      Mentions* mentions = mentions_of(elements[i], feed);
      if (!mentions) (mentions = &by_element_.insert(hash(elements[i], feed)))->key = {elements[i], feed};
      violation.mentions[i].element = elements[i];
      violation.mentions[i].violation = &violation;
      mentions->list.push_back(violation.mentions[i]);
    }
    return true;
  }

  bool erase(std::uint32_t clause, Elements elements) {
    Violation* const violation = find(clause, elements);
    if (violation) by_clause_[clause].erase(*violation);
    return violation != nullptr;
  }

  [[nodiscard]] bool mentions(const base::Element* element, std::uint32_t feed) const {
    return !by_element_.empty() && mentions_of(element, feed) != nullptr;
  }

  /// Erases those that bind the element to a variable over the feed, after `cleared(clause, elements)`.
  void forget(const base::Element* element, std::uint32_t feed, const auto& cleared) {
    Mentions* const mentions = mentions_of(element, feed);
    if (!mentions) return;
    while (!mentions->list.empty()) {
      Violation& violation = *mentions->list.front().violation;
      show(violation, [&](Elements elements) { cleared(violation.clause, elements); });
      by_clause_[violation.clause].erase(violation);
    }
    by_element_.erase(*mentions);
  }

  void for_each(std::uint32_t clause, const auto& visit) const {
    by_clause_[clause].for_each([&](const Violation& violation) { show(violation, visit); });
  }

 private:
  struct Violation;

  struct Mention : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
    const base::Element* element = nullptr;
    Violation* violation = nullptr;
  };

  struct Violation {
    std::uint32_t clause = 0;
    boost::container::small_vector<Mention, 2> mentions;
  };

  struct Mentions {
    std::pair<const base::Element*, std::uint32_t> key;
    boost::intrusive::list<Mention, boost::intrusive::constant_time_size<false>> list;
  };

  static std::uint64_t hash(const base::Element* element, std::uint64_t seed) {
    const std::uint64_t product = (reinterpret_cast<std::uintptr_t>(element) + seed) * 0x9E3779B97F4A7C15;
    return product ^ product >> 32;
  }

  static std::uint64_t hash(Elements elements) {
    std::uint64_t all = 0;
    for (const base::Element* element : elements) all = hash(element, all);
    return all;
  }

  static void show(const Violation& violation, const auto& visit) {
    std::array<const base::Element*, language::max_variables> elements;
    std::ranges::transform(violation.mentions, elements.begin(), &Mention::element);
    visit(Elements{elements.data(), violation.mentions.size()});
  }

  [[nodiscard]] Violation* find(std::uint32_t clause, Elements elements) const {
    return by_clause_[clause].find(hash(elements), [&](const Violation& violation) {
      return std::ranges::equal(violation.mentions, elements, {}, &Mention::element);
    });
  }

  [[nodiscard]] Mentions* mentions_of(const base::Element* element, std::uint32_t feed) const {
    return by_element_.find(hash(element, feed), [&](const Mentions& mentions) {
      return mentions.key == std::pair{element, feed};
    });
  }

  std::span<const plan::ClausePlan> clauses_;
  std::vector<base::HashTable<Violation>> by_clause_;
  base::HashTable<Mentions> by_element_;
};

}  // namespace infuse::join
