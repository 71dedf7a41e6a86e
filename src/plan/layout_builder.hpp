#pragma once

#include <map>
#include <set>

#include <infuse/options.hpp>

#include "plan/layout.hpp"

namespace infuse::plan {

/// Gathers what the operators want of the stores, each distinct thing once.
class LayoutBuilder {
 public:
  /// The elements of a context that pass a filter.
  struct Selection {
    std::uint32_t context;
    std::set<language::Expr> filter;

    auto operator<=>(const Selection&) const = default;
  };

  explicit LayoutBuilder(const language::Program& program);

  void subscribe(const Selection& selection, Subscriber subscriber) {
    marks_[selection.context][selection.filter].subscribers.push_back(subscriber);
  }

  void add_unknown(const Selection& selection, std::uint32_t constraint) {
    marks_[selection.context][selection.filter].unknown_in.push_back(constraint);
  }

  /// Has those elements counted, and returns the number of the counter.
  std::uint32_t add_counter(const Selection& selection) {
    marks_[selection.context][selection.filter].counters.push_back(layouts_.counters);
    return layouts_.counters++;
  }

  /// Has the key computed for those elements, and returns the offset of its words.
  std::uint32_t add_key(const Selection& selection, const expr::KeyPlan& key);

  ElementLayouts finish(const std::vector<std::uint32_t>& stand_ins, Steps steps) &&;

 private:
  void add_window_groups(ElementLayout& layout, const std::vector<std::uint32_t>& contexts, Steps steps);
  void mark_deadlines();
  void add_marks(ElementLayout& layout, std::uint32_t context);

  const language::Program& program_;
  ElementLayouts layouts_;
  std::vector<std::map<expr::KeyPlan, std::uint32_t>> keys_;     // by record type
  std::vector<std::map<std::set<language::Expr>, Mark>> marks_;  // It is indexed by context.
};

}  // namespace infuse::plan
