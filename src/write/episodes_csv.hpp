#pragma once

#include <optional>
#include <string>

#include <infuse/alarm.hpp>

namespace infuse::io {

constexpr std::string_view episodes_header = "alarm,key,start,end,duration,violations,message\n";

/// An apostrophe goes wherever a spreadsheet could see a formula start, also one that splits cells at semicolons.
std::string csv_cell(std::string_view text);

/// The key for people, as in `attic, 3`.
std::string key_text(std::span<const Value> key);

/// `end` is nothing for one that is still open.
void append_episode(const Alarm& alarm, std::optional<Time> end, std::string& out);

}  // namespace infuse::io
