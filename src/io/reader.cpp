#include "io/reader.hpp"

#include "io/text.hpp"

namespace infuse::io {
namespace {

/// `[id],[name]` is a header, and `[{"@add": ...` a group.
bool looks_like_json(std::string_view line) {
  if (!line.starts_with('[')) return line.starts_with('{');
  const std::string_view inside = trimmed(line.substr(1));
  return inside.empty() || inside == "]" || inside.starts_with('{');
}

}  // namespace

std::unique_ptr<Reader> open_reader(Lines lines, const Rules& rules, const ReadOptions& options) {
  bool json = options.format == Format::jsonl;
  while (!options.format) {
    const std::optional<std::string_view> line = lines.next();
    if (line && trimmed(*line).empty()) continue;
    json = !line || looks_like_json(trimmed(*line));
    if (line) lines.put_back();
    break;
  }
  return (json ? open_json_lines : open_csv)(std::move(lines), rules, options);
}

std::vector<const RecordInfo*> candidate_types(const Rules& rules, const ReadOptions& options) {
  if (options.record) return {options.record};
  std::vector<const RecordInfo*> fed;
  for (const RecordInfo& record : rules.records()) {
    if (record.fed) fed.push_back(&record);
  }
  return fed;
}

}  // namespace infuse::io
