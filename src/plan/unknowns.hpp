// An index never runs most tests, so the unknown ones are counted by their cause: a record that lacks a value.
#pragma once

#include "plan/layout_builder.hpp"

namespace infuse::plan {

/// Has the stores count, for each of the constraint's tests, the records that make it unknown by themselves.
void count_unknowns(const language::Constraint& constraint, std::uint32_t number, const language::Program& program,
                    LayoutBuilder& layouts);

}  // namespace infuse::plan
