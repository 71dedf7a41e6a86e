#pragma once

#include <utility>

#include <infuse/value.hpp>

namespace infuse::detail {

/// The library's own way into the public types, so that they need show nothing that users should not call.
struct Access {
  static Type kind(Value value) { return value.kind(); }
  static std::int64_t whole(Value value) { return value.whole_; }
  static double real(Value value) { return value.real_; }
  static std::string_view text(Value value) { return {value.text_, value.kind_ >> Value::size_shift}; }

  static const auto& program(const auto& rules) { return *rules.program_; }
  static const auto& element(const auto& record) { return *record.element_; }
  static const auto& defined(const auto& predicates) { return predicates.defined_; }
  static const auto& rules(const auto& batch) { return batch.rules_; }
  static const auto* contents(const auto& batch) { return batch.contents_.get(); }

  template <typename T, typename... Arguments>
  static T make(Arguments&&... arguments) {
    return T(std::forward<Arguments>(arguments)...);
  }
};

}  // namespace infuse::detail
