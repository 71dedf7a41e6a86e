#pragma once

#include "plan/layout.hpp"

namespace infuse::plan {

/// Works out which records each constraint relates to which others, and by what key. From that the timeline can tell
/// whether a late record has missed something. Where no key is certain, every record is taken to meet every other.
void add_meetings(const language::Program& program, ElementLayouts& layouts);

}  // namespace infuse::plan
