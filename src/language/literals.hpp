#pragma once

#include <optional>
#include <string>

#include "language/expr.hpp"
#include "language/syntax_tree.hpp"

namespace infuse::language {

/// An int, a real or a duration. Like the next, it reports a bad literal and gives nothing.
std::optional<Expr> read_number(const Token& token, bool negative, syntax::Report& report);

/// The text between the quotes, with JSON's escapes.
std::optional<std::string> read_string(const Token& token, syntax::Report& report);

}  // namespace infuse::language
