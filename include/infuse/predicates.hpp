#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <infuse/record.hpp>

namespace infuse {

namespace detail {

using Argument = std::variant<Value, RecordView>;

struct Predicate {
  std::string name;
  std::vector<std::optional<Type>> parameters;  // nothing for a record
  std::function<bool(std::span<const Argument>)> call;
};

}  // namespace detail

/// The application's side of each `extern predicate`.
class Predicates {
 public:
  /// A record, or else a value.
  using Argument = detail::Argument;

  /// `function` takes a RecordView for each record and a C++ value for each other parameter, none of them `auto`, and
  /// returns `bool`. It must be pure, and may run on several threads at once. If it throws, that test is unknown. It is
  /// not called when a value for it is missing. A later definition of a name replaces an earlier one.
  template <typename Function>
  Predicates& define(std::string name, Function function) {
    std::erase_if(defined_, [&](const detail::Predicate& earlier) { return earlier.name == name; });
    defined_.push_back(erased(std::move(name), std::function{std::move(function)}));
    return *this;
  }

  /// Defines a predicate that takes whatever parameters the rules declare, as a binding for another language must.
  INFUSE_API Predicates& define_for_any(std::string name, std::function<bool(std::span<const Argument>)> function);

 private:
  friend detail::Access;

  template <typename T>
  static std::optional<Type> parameter() {
    if constexpr (std::is_same_v<T, RecordView>) {
      return std::nullopt;
    } else {
      return detail::type_of<T>();
    }
  }

  template <typename T>
  static T unpack(const detail::Argument& argument) {
    if constexpr (std::is_same_v<T, RecordView>) {
      return std::get<RecordView>(argument);
    } else {
      return std::get<Value>(argument).get<T>();
    }
  }

  template <typename... Parameters>
  static detail::Predicate erased(std::string name, std::function<bool(Parameters...)> function) {
    const auto call = [function = std::move(function)](std::span<const detail::Argument> arguments) {
      return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
        return function(unpack<std::remove_cvref_t<Parameters>>(arguments[Index])...);
      }(std::index_sequence_for<Parameters...>{});
    };
    return {std::move(name), {parameter<std::remove_cvref_t<Parameters>>()...}, call};
  }

  std::vector<detail::Predicate> defined_;
};

}  // namespace infuse
