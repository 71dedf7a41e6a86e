#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <infuse/outcome.hpp>

namespace infuse {

namespace runtime {
class Core;
}

namespace detail {

template <typename Getter>
struct Member {
  std::optional<std::string> field;  // nothing for the id
  Getter getter;
};

struct MemberInfo {
  std::optional<std::string> field;
  Type type;
};

/// What a Source does that does not depend on the application's type.
class INFUSE_API SourceBase {
 public:
  /// Writes one object's members, each at its place in a row, and calls `use` while what its getters returned is alive.
  using Reader =
      std::function<void(const void* object, const std::size_t* places, Value* row, const std::function<void()>& use)>;

  SourceBase(const std::shared_ptr<runtime::Core>& core, std::string_view record, std::span<const MemberInfo> members,
             Reader reader);

  /// Adds the objects to a context, or without one pushes them.
  Outcome give(std::optional<std::string_view> context, const void* first, std::size_t count, std::size_t stride,
               const Label& label) const;

 private:
  struct Binding;
  std::shared_ptr<Binding> binding_;
};

template <typename T, typename Getter>
constexpr Type member_type() {
  using Result = std::invoke_result_t<const Getter&, const T&>;
  static_assert(Storable<std::remove_cvref_t<Result>>, "infuse has no field type for this member");
  return type_of<std::remove_cvref_t<Result>>();
}

}  // namespace detail

/// For `Checker::source`: a field comes from this member pointer, getter or function of the object.
template <typename Getter>
detail::Member<Getter> field(std::string name, Getter getter) {
  return {std::move(name), std::move(getter)};
}

/// For `Checker::source`: the record's id, a text or an integer, comes from this member.
template <typename Getter>
detail::Member<Getter> id_from(Getter getter) {
  return {std::nullopt, std::move(getter)};
}

/// Gives the application's own objects to a checker, with no name looked up. It follows its checker through a move
/// or a reload, and throws UsageError once the checker is gone or its rules no longer fit. A call on it counts as a
/// call on the checker.
template <typename T>
class Source {
 public:
  Outcome push(const T& object, const Label& label = {}) const {
    return feed_.give(std::nullopt, std::addressof(object), 1, sizeof(T), label);
  }

  /// The fast path: many steps in one call.
  Outcome push(std::span<const T> objects) const {
    return feed_.give(std::nullopt, objects.data(), objects.size(), sizeof(T), {});
  }

  /// As `Checker::add`.
  Outcome add(std::string_view context, const Label& label, const T& object) const {
    return feed_.give(context, std::addressof(object), 1, sizeof(T), label);
  }

 private:
  friend class Checker;

  template <typename... Getters>
  Source(const std::shared_ptr<runtime::Core>& core, std::string_view record, const detail::Member<Getters>&... members)
      : feed_(core, record, std::vector<detail::MemberInfo>{{members.field, detail::member_type<T, Getters>()}...},
              [... getters = members.getter]([[maybe_unused]] const void* object,
                                             [[maybe_unused]] const std::size_t* places, [[maybe_unused]] Value* row,
                                             const std::function<void()>& use) {
                // One expression, so that a text which a getter returned by value outlives its use.
                ((row[*places++] = Value{std::invoke(getters, *static_cast<const T*>(object))}), ..., use());
              }) {}

  detail::SourceBase feed_;
};

}  // namespace infuse
