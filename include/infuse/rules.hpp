#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <infuse/diagnostic.hpp>
#include <infuse/value.hpp>

namespace infuse {

namespace plan {
class Plans;
}

/// What a time counts if it is a number. `excel` is a spreadsheet's day number, and the others count from 1970.
enum class TimeUnit : std::uint8_t { s, ms, us, ns, excel };

/// How the rule file says to read a field from a file or a table. A part that it does not give is empty.
struct FieldReading {
  /// The parts of a message that are not in its JSON.
  enum class MessagePart : std::uint8_t { none, received, payload };

  std::vector<std::string> from = {};  ///< The columns, keys or paths to try, in turn.
  std::string time_format = {};
  std::optional<TimeUnit> time_unit = std::nullopt;
  std::string time_zone = {};

  // These stand for no value, also when a program pushes them.
  std::vector<double> missing_numbers = {};
  std::vector<std::string> missing_words = {};

  /// In a message, it gives the value if nothing in `from` does.
  MessagePart from_message = MessagePart::none;

  /// Whether the value is one of those. A number also counts as it is in single precision.
  [[nodiscard]] INFUSE_API bool means_missing(Value value) const;

  /// All the numbers that mean missing.
  [[nodiscard]] INFUSE_API std::vector<double> numbers_for_missing() const;

  bool operator==(const FieldReading&) const = default;
};

struct FieldInfo {
  std::string name;
  Type type = Type::integer;
  bool optional = false;
};

struct RecordInfo {
  std::string name;
  std::vector<FieldInfo> fields;  ///< Those that the application gives.
  bool fed = false;               ///< It can be pushed, since it feeds a context or a variable, or has topics.
  std::vector<FieldInfo> computed = {};
  std::vector<FieldReading> reading = {};  ///< There is one for each of `fields`.
  std::vector<std::string> checked = {};   ///< The fields that a `check` tests, in the order of their flags.
  /// These are the engine's own fields, such as the values of series terms. No result shows them.
  std::vector<FieldInfo> hidden = {};
  /// It gives each given field's place in `fields`. The computed fields count on from there.
  std::map<std::string, std::size_t, std::less<>> places = {};

  std::vector<std::string> per = {};  ///< These fields tell its series apart.

  /// The patterns of the topics that it comes from, such as `tele/{device}/SENSOR`, each split into its levels.
  std::vector<std::vector<std::string>> topics = {};

  /// The place in `fields` of the record's own time, which is its first field of the type `time`.
  [[nodiscard]] std::optional<std::size_t> time_field() const {
    for (std::size_t place = 0; place < fields.size(); ++place) {
      if (fields[place].type == Type::time) return place;
    }
    return std::nullopt;
  }

  /// Whether its own time is always that of a message's receipt.
  [[nodiscard]] bool is_timed_by_receipt() const {
    const std::optional<std::size_t> place = time_field();
    return place && reading[*place].from.empty() && reading[*place].from_message == FieldReading::MessagePart::received;
  }
};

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

struct AlarmInfo {
  std::string name;
  std::string constraint;
  std::string severity;

  /// There is one for each part of its key: the field that gives it, or nothing if a longer term does.
  std::vector<std::string> key_fields = {};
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

  /// It gives the same rules, loaded with other values for some constants: `with_constants({{"limit", 35}, {"span",
  /// 5min}})`. A text is read as its constant's type. Throws UsageError for an unknown name or a value of another type,
  /// and LoadError if the rules have a fault with these values.
  [[nodiscard]] Rules with_constants(const std::vector<NamedValue>& values) const;

  /// The same rules, with an alarm of its own name for each constraint that has none. Its key is this field of the
  /// bound record that arrived last, among those that have one; with an empty name it has no key. Throws UsageError if
  /// no record type has the field.
  ///
  /// Without `clear_after`, the alarm of a constraint over a record type closes at the key's next good record, and any
  /// other alarm closes a minute after its last violation has cleared.
  [[nodiscard]] Rules with_alarms_by(std::string_view field, std::optional<Duration> clear_after = std::nullopt) const;

  /// The rules with only these constraints, by their places in `constraints()`, as one part of a
  /// Partitioning needs them. A snapshot of their checker has all the constraints.
  [[nodiscard]] Rules with_only(std::span<const std::size_t> constraints) const;

  /// Whether both were loaded from the same text, with the same constants and the same added alarms.
  [[nodiscard]] bool is_same_as(const Rules& other) const;

  // Declared so that a move is a copy, and leaves no empty Rules behind.
  Rules(const Rules&) = default;
  Rules& operator=(const Rules&) = default;

  /// They are in the order of their declarations.
  [[nodiscard]] std::span<const RecordInfo> records() const;
  [[nodiscard]] std::span<const ContextInfo> contexts() const;
  [[nodiscard]] std::span<const PredicateInfo> predicates() const;
  [[nodiscard]] std::span<const ConstraintInfo> constraints() const;
  [[nodiscard]] std::span<const AlarmInfo> alarms() const;

  /// These throw UsageError for an unknown name.
  [[nodiscard]] const RecordInfo& record(std::string_view name) const;
  [[nodiscard]] const ContextInfo& context(std::string_view name) const;

  /// Whether each violation of the constraint clears within the call that raises it.
  [[nodiscard]] bool is_momentary(std::string_view constraint) const;

  /// If the constraint is a test of a `check`, this is the record type that it tests. Otherwise it is null.
  [[nodiscard]] const RecordInfo* tested_record(std::string_view constraint) const;

  /// Whether the constraint has a `resolve` that drops records by itself.
  [[nodiscard]] bool drops_records(std::string_view constraint) const;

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
