// How a formula reads `now`. Each time that a test of `now` is evaluated, it also says when its truth will next change.
#pragma once

#include <optional>
#include <unordered_map>

#include "expr/test.hpp"

namespace infuse::expr {

/// An instant at which a test may no longer be as it was.
struct Change {
  Time at;
  bool follows_calendar = false;  ///< Such changes can go on for ever.
};

class ChangeListener {
 public:
  /// `subject` is one of the elements that the test read, or null if it read none.
  virtual void expect(const base::Element* subject, Change change) = 0;

 protected:
  ~ChangeListener() = default;
};

/// One thread uses it at a time.
struct Clock {
  void set(std::optional<Time> time) {
    now = time;
    shown = time;
  }

  std::optional<Time> now;
  Value shown;  ///< The term `now` gives this. It is a later time while a test looks for its next change.
  ChangeListener* listener = nullptr;

  /// A test that reads nothing but the calendar is the same for all elements, so its next change is found once.
  std::unordered_map<const void*, Time> known_changes;
};

/// It compiles an `Op::timed`.
Test compile_timed(const language::Expr& timed);

}  // namespace infuse::expr
