// The methods. Each adds every fault in its scope, or throws LimitError.
#pragma once

#include "adapt/findings.hpp"

namespace infuse::adapt {

/// Whether the machine's state matrices are within the limit.
bool can_enumerate(const Model& model);
void verify_enumerative(const Model& model, const Options& options, Findings& findings);

class Encoding;
void verify_global(const Model& model, const Options& options, Encoding& encoding, Findings& findings);
void verify_local(const Model& model, const Options& options, Encoding& encoding, Findings& findings);
void verify_reachable(const Model& model, const Options& options, Encoding& encoding, Findings& findings);

/// Returns the warnings.
std::vector<Diagnostic> verify_running(const Model& model, const Options& options, Encoding& encoding,
                                       Findings& findings);

/// Throws std::invalid_argument for a machine that needs `running`. `who` is the subject of that sentence.
void require_booleans(const Machine& machine, std::string_view who);

/// How many diagram variables `global` needs above those of the machine.
int code_bits(const Model& model);

}  // namespace infuse::adapt
