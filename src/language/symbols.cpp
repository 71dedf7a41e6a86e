#include "language/symbols.hpp"

namespace infuse::language {

std::uint32_t Symbols::momentary_context(std::size_t type, bool looks_ahead) {
  const auto [known, is_new] = momentary_contexts.try_emplace({type, looks_ahead}, program.contexts.size());
  if (is_new) {
    program.context_infos.push_back({program.records[type].name, &program.records[type]});
    program.contexts.push_back({.window = {.momentary = true, .looks_ahead = looks_ahead}});
  }
  return known->second;
}

std::uint32_t Symbols::add_hidden_field(std::size_t type, std::string name, Type value_type, Expr term) {
  // A spelling leaves out long lists, so two terms can share one.
  if (const std::size_t uses = ++hidden_names[{type, name}]; uses > 1) name += fmt::format(" #{}", uses);

  RecordInfo& record = program.records[type];
  record.hidden.push_back({std::move(name), value_type, true});
  program.computations[type].hidden.push_back(std::move(term));
  return static_cast<std::uint32_t>(field_count(record) - 1);
}

}  // namespace infuse::language
