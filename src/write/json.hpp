#pragma once

#include <infuse/json.hpp>

#include "syntax/json.hpp"

namespace infuse::io {

inline syntax::Json json_of(Value value) { return syntax::Json::from_text(to_json(value)); }

}  // namespace infuse::io
