#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <infuse/checker.hpp>

namespace infuse {

/// Says why a constraint blamed a record, or why it did not, as `infuse why` does. It follows the records with one id
/// through a run of its own checker.
class INFUSE_API RecordExplainer {
 public:
  /// `place` says where a record came from. Without it, a record is named by its id. Throws UsageError for an unknown
  /// constraint, or if the rules have an extern predicate.
  RecordExplainer(const Rules& rules, std::string_view constraint, std::string id,
                  std::function<std::string(RecordView)> place = nullptr);

  /// The checker to give the data to. Each of its events and verdicts must be passed on to `note`.
  [[nodiscard]] Checker checker(Options options = {}) const;

  void note(const Event& event);
  void note(const Verdict& verdict);
  void note(const Outcome& outcome);

  /// Whether a record with that id was accepted.
  [[nodiscard]] bool found() const;

  /// Whether a violation of the constraint has bound it.
  [[nodiscard]] bool blamed() const;

  /// It is worded for people. The wording may change between releases.
  [[nodiscard]] std::string answer() const;

 private:
  class Notes;
  std::shared_ptr<Notes> notes_;
};

}  // namespace infuse
