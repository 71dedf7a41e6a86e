#include "job/loading.hpp"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "api/lookup.hpp"
#include "runtime/core.hpp"

#include "syntax/text.hpp"

#include "job/parts.hpp"

namespace infuse::job {
namespace {

/// Saved states hold digests of this spelling, so a change to it would load their files once more.
std::string spelling_of(std::span<const Value> values) {
  std::string text;
  for (const Value value : values) text.append(to_string(value)).append(" ");
  return text;
}

}  // namespace

Loading::Loading(const Checker& checker, const std::vector<std::string>& contexts, const RecordStream& stream)
    : rules_(checker.rules()), stream_(stream), changes_(rules_) {
  const runtime::Call call{detail::Access::core(checker)};
  const state::Contents contents = call->timeline().contents();
  for (const std::string& name : contexts) {
    Context& context = contexts_[api::managed(rules_.context(name)).name];
    for (const std::uint64_t arrival : contents.members.at(name)) {
      const base::Element& element = *state::Contents::find(contents.live, arrival);
      context.unnamed.emplace(base::id_text(element.id),
                              spelling_of({element.values(), element.record->fields.size()}));
    }
  }
}

void Loading::fail(std::uint64_t tag, std::string_view context, std::string_view why) const {
  const std::string place = stream_.place_of(tag);
  throw ReadError(
      syntax::printable(fmt::format("{}{}cannot load {}: {}", place, place.empty() ? "" : ": ", context, why)));
}

void Loading::add(const StreamPart& part) {
  if (part.batch.empty()) return;
  const store::Chunk& chunk = *detail::Access::chunk(part.batch);
  const Rules& rules = part.batch.rules();
  std::vector<Value> values;
  job::PartCursor cursor{part, ""};
  for (const store::Input& input : chunk.inputs()) {
    if (input.kind != store::Input::Kind::add) fail(input.tag, "this", "it is no addition to a managed context");
    const ContextInfo& info = rules.contexts()[input.target];
    if (input.faulty) fail(input.tag, info.name, chunk.fault(input).message);

    const auto type = static_cast<std::size_t>(info.record - rules.records().data());
    values.resize(info.record->fields.size());
    for (std::size_t field = 0; field < values.size(); ++field)
      values[field] = chunk.value_of(input, *info.record, type, field);
    const std::string id = base::id_text(chunk.label(input).id);
    const std::string spelling = spelling_of(values);
    const std::string row = fmt::format("{} {} {}", info.name, id, spelling);
    digest_ = XXH64(row.data(), row.size(), digest_);

    Context& context = contexts_[info.name];
    if (!context.named.insert(id).second)
      fail(input.tag, info.name, fmt::format("an earlier row has the id '{}' too", syntax::slice(id, 0, 40)));
    const auto present = context.unnamed.extract(id);
    if (!present || present.mapped() != spelling) cursor.copy_to(changes_);
    cursor.next();
  }
}

Batch Loading::take_changes() {
  for (const auto& [name, context] : contexts_) {
    for (const auto& [id, values] : context.unnamed) changes_.remove(name, id);
  }
  contexts_.clear();
  return std::move(changes_);
}

}  // namespace infuse::job
