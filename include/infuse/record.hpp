#pragma once

#include <cstdint>
#include <iosfwd>
#include <span>
#include <string>
#include <string_view>

#include <infuse/rules.hpp>
#include <infuse/value.hpp>

namespace infuse {

namespace base {
class Element;
}

/// A record that something else keeps alive. The one that a predicate is given lasts until it returns.
class INFUSE_API RecordView {
 public:
  /// The caller's id, or else the record's 1-based position among those pushed.
  [[nodiscard]] std::string id() const;
  [[nodiscard]] std::uint64_t tag() const;

  [[nodiscard]] const RecordInfo& info() const;

  /// They are in the order of `info().fields`.
  [[nodiscard]] std::span<const Value> values() const;

  /// The value of its first time field, if it has one.
  [[nodiscard]] std::optional<Time> time() const;

  /// Its time, if that was behind the clock when it arrived.
  [[nodiscard]] std::optional<Time> time_if_late() const;

  /// Whether it was added to a managed context, and not pushed.
  [[nodiscard]] bool is_managed() const;

  /// A given or a computed field. Throws UsageError for an unknown one.
  [[nodiscard]] Value operator[](std::string_view field) const;

  /// As `Value::get`.
  template <detail::Storable T>
  [[nodiscard]] T get(std::string_view field) const {
    return (*this)[field].template get<T>();
  }

  /// Throws UsageError if the handle is for another record type, or from other rules. In a checker that was
  /// restored or reloaded, one from other rules goes by its names.
  template <typename T>
  [[nodiscard]] T get(const FieldHandle<T>& field) const {
    return at(field.record_, field.index_).template get<T>();
  }

 private:
  friend detail::Access;
  friend class Record;
  explicit RecordView(const base::Element& element) : element_(&element) {}
  [[nodiscard]] Value at(const RecordInfo* record, std::size_t index) const;

  const base::Element* element_;
};

/// A record that stays readable after it expires and after its checker is gone. Copies share it, on any thread.
class INFUSE_API Record : public RecordView {
 public:
  Record(const Record& other) noexcept;
  Record& operator=(const Record& other) noexcept;
  ~Record();

 private:
  friend detail::Access;
  Record(const base::Element& element, const Rules& rules);

  Rules rules_;
};

/// Prints `Fix 17 {time: ..., taxi: "T17"}`.
INFUSE_API std::ostream& operator<<(std::ostream& out, const RecordView& record);

}  // namespace infuse
