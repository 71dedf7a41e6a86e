#pragma once

#include <iosfwd>

#include "runtime/pipeline.hpp"

namespace infuse::snapshot {

void save(const runtime::Pipeline& pipeline, std::string_view bookmark, std::ostream& out);

/// With its bookmark.
std::pair<std::unique_ptr<runtime::Pipeline>, std::string> restore(std::istream& in, const Options& options,
                                                                   const base::Tuning& tuning);

}  // namespace infuse::snapshot
