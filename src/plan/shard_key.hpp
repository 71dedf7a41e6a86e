// The key by which a clause's work can be split.
//
// If every binding that matters has equal values of some term of each variable, then elements with different values
// never meet, and can live in different shards. A variable that has no such term is copied to every shard, which is
// only done for managed contexts, since they are mostly small and still.
#pragma once

#include "plan/queries.hpp"

namespace infuse::plan {

/// Fills in each source's `split`, or none.
void choose_shard_key(Join& join, const language::Program& program);

}  // namespace infuse::plan
