// Any text either is refused with diagnostics, or can be explained and checked, with every engine finding the same.
#include <cstdlib>
#include <sstream>

#include <infuse/infuse.hpp>

namespace {

infuse::Value sample(const infuse::FieldInfo& field, int round) {
  if (field.optional && round == 1) return {};
  if (field.type == infuse::Type::time) return infuse::Time{std::chrono::seconds{round}};
  if (field.type == infuse::Type::text) return round == 0 ? "é" : "ab";
  return field.type == infuse::Type::boolean ? infuse::Value{round == 0} : infuse::Value{round % 2};
}

std::string events(const infuse::Rules& rules, infuse::Engine engine) {
  infuse::Batch batch{rules};
  for (int round = 0; round < 3; ++round) {
    const auto values = [round](const infuse::RecordInfo& record) {
      std::vector<infuse::Value> row(record.fields.size());
      for (std::size_t i = 0; i < row.size(); ++i) row[i] = sample(record.fields[i], round);
      return row;
    };
    for (const infuse::RecordInfo& record : rules.records()) {
      if (record.fed) batch.push(record, values(record));
    }
    for (const infuse::ContextInfo& context : rules.contexts()) {
      if (context.managed) batch.add(context, round % 2, values(*context.record));
    }
  }
  infuse::Checker checker{rules, {engine, infuse::Schedule::immediate, 1}};
  std::ostringstream text;
  text << checker.apply(batch) << checker.drain();
  return text.str();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view text{data, size};
  try {
    const auto rules = infuse::Rules::parse(text);
    if (infuse::explain(rules).empty()) std::abort();
    std::size_t bindings = 0;  // checking is exponential in these, by design
    for (const std::string_view word : {"in", "∈"}) {
      for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) ++bindings;
    }
    const bool checkable = bindings < 12 && text.find("extern") == std::string_view::npos;
    if (checkable && events(rules, infuse::Engine::automatic) != events(rules, infuse::Engine::ecc)) std::abort();
  } catch (const infuse::LoadError& error) {
    if (error.diagnostics().empty()) std::abort();
  }
  return 0;
}
