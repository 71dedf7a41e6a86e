// Reads the values that a C program gives. These throw UsageError for a null or an unknown type.
#pragma once

#include "c/calls.hpp"

namespace infuse::c {

Value value_of(const infuse_value& value);
void read_fields(const infuse_field* given, std::size_t count, Fields& fields);

}  // namespace infuse::c
