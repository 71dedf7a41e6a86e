#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <infuse/outcome.hpp>

#include "store/ledger.hpp"

namespace infuse::store {

/// An addition to a managed context, or a removal, whose element carries only the label. Its id is a text.
struct Edit {
  std::uint32_t context;
  bool adds;
  base::OwnedElement element;
};

/// The contexts whose elements the application adds and removes by id.
class ManagedContexts {
 public:
  ManagedContexts(const language::Program& program, Ledger& ledger)
      : program_(program), ledger_(ledger), contexts_(program.contexts.size()) {}

  /// Makes all the edits, as one step, or none.
  std::optional<Refusal> apply(std::span<Edit> group);

 private:
  std::optional<Refusal> rehearse(std::span<const Edit> group);
  void apply(Edit& edit);

  const language::Program& program_;
  Ledger& ledger_;
  std::vector<std::unordered_map<std::string_view, Member>> contexts_;
  std::vector<bool> superseded_;  // by a later edit of the same id in the group
};

}  // namespace infuse::store
