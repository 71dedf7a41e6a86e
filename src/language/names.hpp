#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "language/syntax_tree.hpp"

#include "syntax/text.hpp"

namespace infuse::language {

/// One name space: it numbers its names in order, and reports those declared twice or never.
class Names {
 public:
  explicit Names(std::string kind) : kind_(std::move(kind)) {}

  /// False for a name that is taken.
  bool declare(const Token& name, syntax::Report& report) {
    const auto [entry, fresh] = numbers_.emplace(name.text, tokens_.size());
    if (fresh) {
      tokens_.push_back(name);
    } else {
      const std::size_t line = report.line_of(tokens_[entry->second].offset);
      report.error(name.offset, fmt::format("'{}' is already declared, on line {}", name.text, line));
    }
    return fresh;
  }

  [[nodiscard]] std::optional<std::uint32_t> find(std::string_view name) const {
    const auto entry = numbers_.find(name);
    return entry == numbers_.end() ? std::nullopt : std::optional{entry->second};
  }

  /// Where the name is declared, if it is.
  [[nodiscard]] std::optional<std::size_t> offset_of(std::string_view name) const {
    const std::optional<std::uint32_t> number = find(name);
    return number ? std::optional{tokens_[*number].offset} : std::nullopt;
  }

  [[nodiscard]] std::vector<std::string_view> all() const {
    std::vector<std::string_view> names(tokens_.size());
    std::ranges::transform(tokens_, names.begin(), &Token::text);
    return names;
  }

  /// Reports an unknown name, and suggests one of these or of `also`.
  std::optional<std::uint32_t> resolve(const Token& name, syntax::Report& report,
                                       std::vector<std::string_view> also = {}) const {
    if (const std::optional<std::uint32_t> number = find(name.text)) return number;
    if (excuses(name.text)) return std::nullopt;
    for (const Token& token : tokens_) also.push_back(token.text);
    report.error(name.offset,
                 fmt::format("unknown {} '{}'{}", kind_, name.text, syntax::did_you_mean(name.text, also)));
    return std::nullopt;
  }

  /// Names whose declarations were faulty, so that using them is no new fault.
  void excuse(const std::vector<std::string_view>& names) { excused_ = &names; }
  [[nodiscard]] bool excuses(std::string_view name) const {
    return excused_ && std::ranges::count(*excused_, name) > 0;
  }

 private:
  std::string kind_;
  std::map<std::string_view, std::uint32_t> numbers_;
  std::vector<Token> tokens_;
  const std::vector<std::string_view>* excused_ = nullptr;
};

}  // namespace infuse::language
