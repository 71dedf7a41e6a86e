#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <infuse/outcome.hpp>

#include "base/hash_table.hpp"
#include "window/delta_writer.hpp"

namespace infuse::window {

/// An addition to a managed context, or a removal.
struct Edit {
  std::uint32_t context;
  std::string id;
  std::uint64_t tag;
  base::Element* added;  ///< Null for a removal.
};

/// The contexts whose elements the application adds and removes by id.
class ManagedContexts {
 public:
  ManagedContexts(const language::Program& program, const plan::ElementLayouts& layouts, DeltaWriter& writer)
      : program_(program), layouts_(layouts), writer_(writer), is_filled_(program.declared_contexts) {}

  /// Makes all the edits, as one step, or none.
  std::optional<Refusal> apply(std::span<const Edit> group);

  /// The arrivals in each context, in no order.
  [[nodiscard]] std::vector<std::vector<std::uint64_t>> members() const;

  /// Whether anyone has ever added to the context, or loaded it from a list that may have been empty.
  [[nodiscard]] bool is_filled(std::uint32_t context) const { return is_filled_[context]; }
  void mark_as_filled(std::uint32_t context) { is_filled_[context] = true; }

  /// Of a marked element that was here before a restore or a reload.
  void readmit(std::uint32_t context, base::Element* element);

 private:
  struct Member {
    std::uint32_t context = 0;
    base::Element* element = nullptr;
  };

  static std::uint64_t hash(const Edit& edit) { return base::hash(edit.context, edit.id); }
  [[nodiscard]] Member* find(const Edit& edit) const;
  std::optional<Refusal> rehearse(std::span<const Edit> group);
  void apply(const Edit& edit);
  void discard(std::span<const Edit> edits);

  const language::Program& program_;
  const plan::ElementLayouts& layouts_;
  DeltaWriter& writer_;
  std::vector<bool> is_filled_;
  base::HashTable<Member> members_;
  std::vector<bool> superseded_;  // It is indexed by a later edit of the same id in the group.
};

}  // namespace infuse::window
