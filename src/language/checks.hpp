// A `check` is shorthand. Each of its tests becomes a constraint, an alarm, and a hidden field for its outcome.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "language/symbols.hpp"

namespace infuse::language {

/// One test of a declaration, for one of its fields.
struct DeclaredTest {
  const TestClause* clause;
  std::size_t type;
  std::uint32_t field;
};

/// They are ordered by field, and then by test. A field that is unknown is reported, and left out.
std::vector<DeclaredTest> tests_of(const Declaration& check, const Symbols& symbols, syntax::Report& report);

/// The name of its constraint and of its alarm.
std::string name_of(const DeclaredTest& test, const Program& program);

/// Adds the test to its field's check, and gives its constraint.
std::optional<Constraint> add_test(const DeclaredTest& test, Symbols& symbols, syntax::Report& report);

std::string_view severity_of(const Test& test);

/// The alarm that a test has unless another is declared.
Alarm usual_alarm(std::uint32_t constraint, const Program& program);

/// An alarm that is declared on a test keeps the usual one's key and its way of closing, unless it has its own.
void fill_in_from_usual(Alarm& declared, const Program& program);

/// Makes everything that reads a `passed` context see a failed value as missing. It comes after all other declarations.
void hide_failed_values(Symbols& symbols);

}  // namespace infuse::language
