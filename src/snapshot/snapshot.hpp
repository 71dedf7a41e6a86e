#pragma once

#include <iosfwd>

#include <infuse/state_file.hpp>

#include "runtime/pipeline.hpp"

namespace infuse::snapshot {

void save(const runtime::Pipeline& pipeline, std::string_view bookmark, std::ostream& out);

/// It gives the pipeline and the bookmark.
std::pair<std::unique_ptr<runtime::Pipeline>, std::string> restore(std::istream& in, const Options& options,
                                                                   const base::Tuning& tuning);

/// It checks no constraint, so it needs no extern predicates.
SavedStatus read_status(std::istream& in);

}  // namespace infuse::snapshot
