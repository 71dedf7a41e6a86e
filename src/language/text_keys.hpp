#pragma once

#include <set>
#include <string>
#include <vector>

namespace infuse::language {

struct Program;

/// Text fields whose exact spelling matters, because the rules group by them or compare them with one another.
struct TextKey {
  std::set<std::string> fields;    ///< These are the names of given fields, of any record type.
  std::set<std::string> literals;  ///< These are the texts that the rules compare them with.
};

std::vector<TextKey> find_text_keys(const Program& program);

}  // namespace infuse::language
