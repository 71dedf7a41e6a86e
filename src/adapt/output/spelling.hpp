// How values are written, for people and in JSON.
#pragma once

#include <chrono>
#include <span>
#include <string>
#include <string_view>

#include <infuse/adapt.hpp>

#include "adapt/domain.hpp"
#include "syntax/json.hpp"

namespace infuse::adapt {

/// A duration as the language writes it, in the largest unit that divides it.
std::string spelt(std::chrono::milliseconds duration);

/// In ISO 8601, as the checker writes it.
std::string spelt(Runner::Time time);

/// As JSON, and safe on a terminal.
std::string spelt(const Scalar& value);

/// Each like `armed`, `not armed` or `charge = 19`, and safe on a terminal.
std::string spelt(std::span<const VariableValue> values, std::string_view sign, std::string_view separator);

/// As an action would be written, so that it can be parsed again.
std::string source_of(const VariableValue& write);

/// `a number`
std::string_view type_name(const Scalar& value);

std::string_view name_of(Step::Verb verb);

syntax::Json json_object(std::span<const VariableValue> values);

}  // namespace infuse::adapt
