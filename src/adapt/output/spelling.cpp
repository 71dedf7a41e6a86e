#include "adapt/output/spelling.hpp"

#include <fmt/format.h>

#include <array>

#include "syntax/text.hpp"

namespace infuse::adapt {
namespace {

std::string literal_for(const VariableValue& variable, std::string_view sign) {
  if (const bool* truth = std::get_if<bool>(&variable.value)) return (*truth ? "" : "not ") + variable.name;
  return fmt::format("{} {} {}", variable.name, sign, spelt(variable.value));
}

}  // namespace

std::string spelt(std::chrono::milliseconds duration) {
  using namespace std::chrono_literals;
  if (duration == 0ms) return "0s";
  if (duration % 1h == 0ms) return std::to_string(duration / 1h) + "h";
  if (duration % 1min == 0ms) return std::to_string(duration / 1min) + "min";
  if (duration % 1s == 0ms) return std::to_string(duration / 1s) + "s";
  return std::to_string(duration.count()) + "ms";
}

std::string spelt(Runner::Time time) {
  using namespace std::chrono;
  constexpr sys_days first_day = year{0} / 1 / 1;
  constexpr sys_days day_after_last = year{10'000} / 1 / 1;
  if (time < first_day || time >= day_after_last) return fmt::format("{}us", time.time_since_epoch().count());
  const year_month_day date{floor<days>(time)};
  const hh_mm_ss clock{time - floor<days>(time)};
  const auto micros = clock.subseconds().count();
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:0{}}Z", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()}, clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
                     micros % 1000 == 0 ? micros / 1000 : micros, micros % 1000 == 0 ? 3 : 6);
}

std::string spelt(const Scalar& value) {
  if (const bool* truth = std::get_if<bool>(&value)) return *truth ? "true" : "false";
  if (const double* number = std::get_if<double>(&value)) return fmt::format("{}", *number);
  return syntax::json_quoted(std::get<std::string>(value));
}

std::string spelt(std::span<const VariableValue> values, std::string_view sign, std::string_view separator) {
  std::string text;
  for (const VariableValue& variable : values)
    text.append(text.empty() ? "" : separator) += literal_for(variable, sign);
  return text;
}

std::string source_of(const VariableValue& write) {
  const std::string* text = std::get_if<std::string>(&write.value);
  if (text == nullptr) return literal_for(write, "=");
  std::string source = write.name + " = \"";
  for (const char c : *text) source.append(c == '"' || c == '\\' ? "\\" : "") += c;
  return source += '"';
}

std::string_view type_name(const Scalar& value) {
  return std::array{"true or false", "a number", "a choice"}.at(value.index());
}

std::string_view name_of(Step::Verb verb) {
  return std::array{"fire", "set", "clear", "report"}.at(static_cast<std::size_t>(verb));
}

syntax::Json json_object(std::span<const VariableValue> values) {
  syntax::Json object = syntax::Json::object();
  for (const auto& [name, value] : values) object.add(name, syntax::Json::from_text(spelt(value)));
  return object;
}

}  // namespace infuse::adapt
