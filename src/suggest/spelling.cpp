#include "suggest/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <vector>

#include "read/fields/numbers.hpp"
#include "syntax/characters.hpp"
#include "syntax/text.hpp"
#include "syntax/units.hpp"

namespace infuse::suggest {

std::string name_text(std::string_view name) {
  const bool is_plain = syntax::first_word(name) == name && syntax::is_letter(name.front());
  return is_plain ? std::string{name} : fmt::format("`{}`", name);
}

std::string number_text(double number, int digits) {
  const double rounded = io::parse_all<double>(fmt::format("{:.{}g}", number, digits)).value_or(number);
  return fmt::format("{}", rounded == 0 ? 0.0 : rounded);
}

std::string duration_text(Duration duration) {
  const auto divides = [duration](const syntax::Unit& unit) { return duration % unit.size == Duration::zero(); };
  const syntax::Unit& unit = *std::ranges::find_if(syntax::units, divides);
  return fmt::format("{}{}", duration / unit.size, unit.name);
}

std::string count_text(std::uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string list_text(std::span<const std::string> items) {
  std::string text;
  for (std::size_t place = 0; place < items.size(); ++place) {
    if (place > 0) text += place + 1 == items.size() ? " and " : ", ";
    text += items[place];
  }
  return text;
}

std::string wrapped(std::span<const std::string> pieces, std::string_view indent) {
  constexpr std::size_t line_width = 110;
  std::string text;
  std::size_t line_start = 0;
  for (const std::string& piece : pieces) {
    if (!text.empty() && text.size() - line_start + 1 + piece.size() > line_width) {
      line_start = text.size() + 1;
      text.append("\n").append(indent);
    } else if (!text.empty()) {
      text += ' ';
    }
    text += piece;
  }
  return text;
}

std::string comment(std::string_view text, std::string_view indent) {
  const std::string start = fmt::format("{}#", indent);
  std::vector<std::string> words{start};
  const std::string safe = syntax::printable(text);
  for (std::string_view rest = safe; !rest.empty();) {
    words.emplace_back(rest.substr(0, rest.find(' ')));
    rest.remove_prefix(std::min(words.back().size() + 1, rest.size()));
  }
  return wrapped(words, start + " ") + "\n";
}

}  // namespace infuse::suggest
