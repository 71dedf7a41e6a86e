#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <infuse/diagnostic.hpp>
#include <infuse/value.hpp>

namespace infuse {

namespace plan {
class Plans;
}

struct FieldInfo {
  std::string name;
  Type type = Type::integer;
  bool optional = false;
};

struct RecordInfo {
  std::string name;
  std::vector<FieldInfo> fields;  ///< Those that the application gives.
  bool fed = false;               ///< It feeds a context or a variable ranges over it, and so it can be pushed.
  std::vector<FieldInfo> computed = {};
};

/// A structured binding of RecordInfo has its first three members, however many are added.
template <std::size_t Index, typename Self>
  requires std::same_as<std::remove_cvref_t<Self>, RecordInfo>
auto&& get(Self&& record) {
  constexpr std::tuple members{&RecordInfo::name, &RecordInfo::fields, &RecordInfo::fed};
  return std::forward<Self>(record).*std::get<Index>(members);
}

struct ContextInfo {
  std::string name;
  const RecordInfo* record = nullptr;
  bool managed = false;
};

struct PredicateInfo {
  std::string name;
  std::vector<std::optional<Type>> parameters;  ///< Nothing for a record.
  bool external = false;
};

struct ConstraintInfo {
  std::string name;
  std::string message;
};

/// A field whose name was resolved once, by `Rules::field`, so that reading it looks nothing up.
template <typename T>
class FieldHandle {
 private:
  friend class Rules;
  friend class RecordView;
  FieldHandle(const RecordInfo& record, std::size_t index) : record_(&record), index_(index) {}

  const RecordInfo* record_;
  std::size_t index_;
};

/// A checked rule file. It is immutable, cheap to copy, and safe to share between threads and checkers. References
/// into it last as long as any copy, or any checker, batch or violation made from one.
class INFUSE_API Rules {
 public:
  /// Both throw LoadError with every fault found.
  static Rules load(const std::string& path);
  static Rules parse(std::string_view text, std::string file_name = "<rules>");

  /// The same rules, loaded with other values for some constants: `with_constants({{"limit", 35}, {"span", 5min}})`.
  /// A text is read as its constant's type. Throws UsageError for an unknown name or a value of another type, and
  /// LoadError if the rules have a fault with these values.
  [[nodiscard]] Rules with_constants(const std::vector<NamedValue>& values) const;

  // Declared so that a move is a copy, and leaves no empty Rules behind.
  Rules(const Rules&) = default;
  Rules& operator=(const Rules&) = default;

  /// In the order of their declarations.
  [[nodiscard]] std::span<const RecordInfo> records() const;
  [[nodiscard]] std::span<const ContextInfo> contexts() const;
  [[nodiscard]] std::span<const PredicateInfo> predicates() const;
  [[nodiscard]] std::span<const ConstraintInfo> constraints() const;

  /// These throw UsageError for an unknown name.
  [[nodiscard]] const RecordInfo& record(std::string_view name) const;
  [[nodiscard]] const ContextInfo& context(std::string_view name) const;

  /// Throws UsageError for an unknown name, or if the field cannot be read as a `T`.
  template <detail::Storable T>
  [[nodiscard]] FieldHandle<T> field(std::string_view record_name, std::string_view name) const {
    const RecordInfo& info = record(record_name);
    return {info, readable_field(info, name, detail::type_of<T>())};
  }

 private:
  friend detail::Access;
  explicit Rules(std::shared_ptr<const plan::Plans> plans) : plans_(std::move(plans)) {}
  static std::size_t readable_field(const RecordInfo& record, std::string_view name, Type as);

  std::shared_ptr<const plan::Plans> plans_;
};

}  // namespace infuse

template <>
struct std::tuple_size<infuse::RecordInfo> : std::integral_constant<std::size_t, 3> {};

template <std::size_t Index>
struct std::tuple_element<Index, infuse::RecordInfo>
    : std::remove_reference<decltype(infuse::get<Index>(std::declval<infuse::RecordInfo>()))> {};
