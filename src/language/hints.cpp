#include "language/hints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "syntax/characters.hpp"
#include "syntax/units.hpp"

namespace infuse::language {
namespace {

using Hint = std::pair<std::string_view, std::string_view>;

constexpr std::string_view comment = "a comment starts with '#'";
constexpr std::string_view power = "write 'pow(x, 2)'";
constexpr std::string_view range = "write 'low <= x <= high'";
constexpr std::string_view choice = "write 'if(condition, x, y)' for a value, or 'condition implies formula'";
constexpr std::string_view pattern = R"(write 'matches(s, "pattern")')";
constexpr std::string_view order =
    "the order is 'alarm NAME on CONSTRAINT per TERM for 5min clear after 1min severity "
    "NAME'";
constexpr std::string_view per =
    "'per' follows a record type's name, 'keep last N', 'previous(x' or an alarm's constraint; an aggregate has 'where "
    "w.key == r.key'";
constexpr std::string_view absence = "write 'missing(x)'";
constexpr std::string_view clock = "write 'now', with no parentheses";
constexpr std::string_view mean = "write 'avg(x over 1h)' or 'avg(w in CONTEXT: w.x)'";
constexpr std::string_view spread = "write 'stddev(x over 1h)' or 'stddev(w in CONTEXT: w.x)'";
constexpr std::string_view earlier = "write 'before(x)'";
constexpr std::string_view change = "write 'step(x)'";

/// A sign comes before any that it starts with.
constexpr Hint signs[]{{"&&", "write 'and'"},
                       {"||", "write 'or'"},
                       {"!", "write 'not'"},
                       {"=>", "write 'implies', or '>='"},
                       {"=~", pattern},
                       {"~", pattern},
                       {"=", "write '==' to compare"},
                       {"≤", "write '<='"},
                       {"≥", "write '>='"},
                       {"≠", "write '!='"},
                       {"'", "a text takes double quotes"},
                       {"“", "a text takes straight double quotes"},
                       {"not in", "write 'not x in [...]'"},
                       {"//", comment},
                       {"/*", comment},
                       {"^", power},
                       {"**", power},
                       {"?", choice},
                       {";", "leave the ';' out, since nothing ends a declaration or a field"}};

constexpr Hint words[]{
    {"is", absence},
    {"between", range},
    {"per", per},
    {"within", "an aggregate's window is its context's 'keep'; only 'next' and 'previous' have 'within'"},
    {"over", "'over' stands inside an aggregate's parentheses, with no context, as in 'avg(r.x over 1h)'"},
    {"for", order},
    {"clear", order},
    {"passed", "'passed' comes first, as in 'context Good of Reading passed keep 1min'"},
    {"drop", "write 'resolve CONSTRAINT drop latest', with one policy"},
    {"then", choice},
    {"else", choice},
    {"when", choice},
    {"like", pattern},
    {"matches", pattern},
    {"where", "a 'where' follows 'VARIABLE in CONTEXT', or in a context comes before 'after' and 'keep'"}};

constexpr Hint units[]{{"microsecond", "us"}, {"millisecond", "ms"}, {"second", "s"}, {"sec", "s"}, {"minute", "min"},
                       {"min", "min"},        {"hour", "h"},         {"hr", "h"},     {"day", "d"}};

constexpr Hint names[]{{"now", clock},
                       {"clock", clock},
                       {"today", clock},
                       {"between", range},
                       {"null", absence},
                       {"isnull", absence},
                       {"mean", mean},
                       {"average", mean},
                       {"std", spread},
                       {"variance", spread},
                       {"percentile", "write 'quantile(w in CONTEXT: w.x, 0.95)'"},
                       {"prev", earlier},
                       {"lag", earlier},
                       {"diff", change},
                       {"delta", change},
                       {"lead", "write 'next(x within 1h)'"},
                       {"fail", "a test that is not 'suspect' gives that flag anyway, so leave the word out"},
                       {"ln", "write 'log'"},
                       {"upper", "write 'lower'"}};

std::string_view look_up(std::span<const Hint> hints, std::string_view word) {
  const auto hint = std::ranges::find(hints, word, &Hint::first);
  return hint == hints.end() ? "" : hint->second;
}

std::string_view sign_hint(std::string_view text) {
  const auto* hint = std::ranges::find_if(signs, [text](const Hint& known) { return text.starts_with(known.first); });
  return hint == std::end(signs) ? "" : hint->second;
}

/// A word or a number.
std::string_view last_word(std::string_view text) {
  const auto end = std::find_if_not(text.rbegin(), text.rend(), syntax::is_space);
  return {std::find_if_not(end, text.rend(), [](char c) { return syntax::is_word(c) || c == '.'; }).base(), end.base()};
}

std::string_view unit_meant(std::string_view word) {
  if (syntax::unit_size(word)) return word;
  return look_up(units, word.substr(0, word.size() - (word.ends_with('s') ? 1 : 0)));
}

}  // namespace

std::string syntax_hint(std::string_view before, std::string_view after) {
  const std::string_view last = last_word(before), next = syntax::first_word(after), unit = unit_meant(next);
  if (!unit.empty() && !last.empty() && syntax::is_digit(last.front()))
    return fmt::format("a unit follows its number with no space: write '{}{}'", last, unit);
  if (after.starts_with("..") || (before.ends_with('.') && after.starts_with('.'))) return std::string{range};
  if (next == "suspect") return "'suspect' comes right after the test's name";
  if (last == "between" || last == "over") return std::string{look_up(words, last)};
  if (last == "if") return std::string{choice};
  // The first half of `//` or `**` has been taken for an operator.
  const bool halved = (before.ends_with('/') || before.ends_with('*')) && !after.empty();
  const std::string_view sign = sign_hint(halved ? std::string{before.back(), after.front()} : after);
  return std::string{sign.empty() ? look_up(words, next) : sign};
}

std::string_view name_hint(std::string_view name) { return look_up(names, name); }

}  // namespace infuse::language
