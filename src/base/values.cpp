#include "base/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ostream>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "syntax/units.hpp"

#include "syntax/text.hpp"

#include <infuse/rules.hpp>

namespace infuse {
namespace base {
namespace {

std::string iso_8601(Time time) {
  using namespace std::chrono;
  constexpr Time earliest = sys_days{year::min() / 1 / 1}, latest = sys_days{year::max() / 1 / 1};
  if (time < earliest || time > latest) return fmt::format("{}us after 1970", time.time_since_epoch().count());
  const sys_days day = floor<days>(time);
  const year_month_day date{day};
  const hh_mm_ss clock{time - day};
  const auto micros = clock.subseconds().count();
  const bool whole_millis = micros % 1000 == 0;
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:0{}}Z", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()}, clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
                     whole_millis ? micros / 1000 : micros, whole_millis ? 3 : 6);
}

std::string in_largest_unit(std::int64_t micros) {
  for (const auto& [name, size] : syntax::units) {
    if (micros != 0 && micros % size.count() == 0) return fmt::format("{}{}", micros / size.count(), name);
  }
  return "0s";
}

}  // namespace

std::uint64_t hash_at_length(std::uint64_t seed, Value value) {
  // A snapshot has such hashes, and those of `std::hash` differ between platforms.
  if (is_text(value)) return mix(seed, XXH3_64bits(text(value).data(), text(value).size()));
  const std::optional<std::int64_t> integer = exactly_whole(number(value));
  return integer ? hash(seed, *integer) : mix(seed, std::bit_cast<std::uint64_t>(number(value)));
}

std::string_view name_of(Type type) {
  constexpr std::array names{"real", "text", "int", "bool", "time", "duration"};
  return names.at(static_cast<std::size_t>(type) - 1);
}

std::string a_name_of(Type type) { return fmt::format("{} {}", type == Type::integer ? "an" : "a", name_of(type)); }

std::string id_text(Value id) { return is_text(id) ? std::string{text(id)} : id.missing() ? "" : to_string(id); }

}  // namespace base

std::string to_string(Value value) {
  using base::number, base::text, base::whole;
  if (value.missing()) return "missing";
  switch (*value.type()) {
    case Type::real:
      return fmt::to_string(number(value));
    case Type::text:
      return syntax::json_quoted(text(value));
    case Type::integer:
      return fmt::to_string(whole(value));
    case Type::boolean:
      return whole(value) != 0 ? "true" : "false";
    case Type::time:
      return base::iso_8601(Time{Duration{whole(value)}});
    case Type::duration:
      return base::in_largest_unit(whole(value));
  }
  return {};
}

namespace {

/// Many sensors and tables hold single precision, in which 99.9 is another number.
double in_single_precision(double number) {
  return std::abs(number) <= std::numeric_limits<float>::max() ? static_cast<float>(number) : number;
}

}  // namespace

bool FieldReading::means_missing(Value value) const {
  if (base::is_text(value)) return std::ranges::count(missing_words, base::text(value)) > 0;
  if (value.missing() || !base::is_number(*value.type())) return false;
  return std::ranges::any_of(missing_numbers, [given = base::number(value)](double number) {
    return given == number || given == in_single_precision(number);
  });
}

std::vector<double> FieldReading::numbers_for_missing() const {
  std::vector<double> numbers = missing_numbers;
  std::ranges::transform(missing_numbers, std::back_inserter(numbers), in_single_precision);
  return numbers;
}

void detail::cannot_read(const Value& value, Type wanted) {
  if (value.missing()) throw UsageError("the value is missing; read it as a std::optional");
  if (value.type() == wanted) throw UsageError(to_string(value) + " does not fit the type it is read as");
  throw UsageError(
      fmt::format("{} is {}, not {}", to_string(value), base::a_name_of(*value.type()), base::a_name_of(wanted)));
}

std::ostream& operator<<(std::ostream& out, Type type) { return out << base::name_of(type); }
std::ostream& operator<<(std::ostream& out, const Value& value) { return out << to_string(value); }

}  // namespace infuse
