// The keys by which whole constraints can be checked apart, each part seeing nothing but the records of its keys.
//
// That is exact if every violation binds a record, and no record with another key could change anything about it: not
// as a counterexample or a witness, in an aggregate, by taking its place in a `keep last`, as its `previous`, or in its
// alarm. Unlike a join's split, the records are shared out before any is looked at, so a key is made of given fields.
#pragma once

#include "partition/needs.hpp"

namespace infuse::partition {

/// A field of each input. A managed context may have none, and then goes whole to every part.
using PartitionKey = std::map<Input, std::uint32_t>;

struct PartitionKeys {
  std::vector<PartitionKey> usable;  ///< Of the same inputs, so together they make one key.
  bool any_would_do = false;
  std::string obstacle;  ///< If there is none.
};

PartitionKeys find_partition_keys(std::span<const std::size_t> constraints, const Needs& needs,
                                  const language::Program& program);

}  // namespace infuse::partition
