#include "base/format.hpp"

#include <fmt/format.h>

#include <clocale>

#include "base/calendar.hpp"
#include "base/values.hpp"

namespace infuse::base {
namespace {

std::optional<std::string> by_fmt(const auto& value, const std::string& specification) {
  try {
    return fmt::format(fmt::runtime("{:" + specification + '}'), value);
  } catch (const fmt::format_error&) {
    return std::nullopt;
  }
}

/// While it lives, the C library's names of months and days are English on this thread, whatever the host has set.
class EnglishNames {
 public:
  EnglishNames() = default;
  EnglishNames(const EnglishNames&) = delete;
  EnglishNames& operator=(const EnglishNames&) = delete;
  ~EnglishNames() { uselocale(earlier_); }

 private:
  static locale_t c_locale() {
    static auto* const locale = newlocale(LC_ALL_MASK, "C", nullptr);
    return locale;
  }

  locale_t earlier_ = uselocale(c_locale());
};

}  // namespace

std::optional<std::string> formatted(Value value, const std::string& specification) {
  if (value.missing()) return to_string(value);
  if (value.type() == Type::time && specification.find('%') != std::string::npos) {
    const EnglishNames names;
    return absl::FormatTime(specification, to_absl(value.get<Time>()), absl::UTCTimeZone());
  }
  if (!is_number(*value.type())) return by_fmt(id_text(value), specification);
  const bool as_real = is_real(value) || specification.find_first_of(".eEfFgG") != std::string::npos;
  return as_real ? by_fmt(number(value), specification) : by_fmt(whole(value), specification);
}

}  // namespace infuse::base
