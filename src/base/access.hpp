#pragma once

#include <array>
#include <bit>
#include <utility>

#include <infuse/value.hpp>

namespace infuse::detail {

/// The library's own way into the public types, so that they need show nothing that users should not call.
struct Access {
  static Type kind(Value value) { return value.kind(); }
  static std::int64_t whole(Value value) { return value.whole_; }
  static double real(Value value) { return value.real_; }
  static std::string_view text(Value value) {
    return {value.text_, static_cast<std::size_t>(value.kind_ >> Value::size_shift)};
  }

  /// A value of any type but text is its type and one word.
  static std::uint64_t word(Value value) { return std::bit_cast<std::array<std::uint64_t, 2>>(value)[0]; }
  static Value from_word(Type type, std::uint64_t word) {
    return std::bit_cast<Value>(std::array{word, static_cast<std::uint64_t>(type)});
  }

  static const auto& plans(const auto& rules) { return *rules.plans_; }
  static const auto& program(const auto& rules) { return rules.plans_->program; }
  static const auto& element(const auto& record) { return *record.element_; }
  static const auto& info(const auto& violation) { return *violation.info_; }
  static const auto& core(const auto& checker) { return checker.core_; }
  static auto& defined(auto& predicates) { return predicates.defined_; }
  static const auto& rules(const auto& batch) { return batch.rules_; }
  static const auto* chunk(const auto& batch) { return batch.chunk_.get(); }
  static auto& chunk_to_fill(auto& batch) { return batch.chunk(); }

  template <typename T>
  static auto restore(auto&&... arguments) {
    return T::restore(arguments...);
  }

  template <typename T, typename... Arguments>
  static T make(Arguments&&... arguments) {
    return T(std::forward<Arguments>(arguments)...);
  }
};

}  // namespace infuse::detail
