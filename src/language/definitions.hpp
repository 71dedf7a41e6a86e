#pragma once

#include <span>

#include "language/symbols.hpp"

namespace infuse::language {

/// The type that this word names.
std::optional<Type> find_type(std::string_view name);
std::vector<std::string_view> type_names();

/// Checks the constants, predicates and functions, each after those that it uses, and adds them to the symbols. Throws
/// UsageError for a setting that suits no constant.
void define(const SyntaxTree& tree, std::span<const NamedValue> settings, Symbols& symbols, syntax::Report& report);

}  // namespace infuse::language
