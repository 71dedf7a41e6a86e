#pragma once

#include "columns/kernels.hpp"
#include "columns/rows.hpp"
#include "plan/column_plan.hpp"

namespace infuse::columns {

/// Adds the kernel that gives each row of a batch an aggregate over the rows of its key, and returns the column that it
/// fills. `members` says which rows enter the aggregate's context.
const base::Column& add_keyed_aggregate(const plan::KeyedAggregatePlan& plan, const language::Window& window,
                                        const Truths& members, Rows& rows, Kernels& kernels);

}  // namespace infuse::columns
