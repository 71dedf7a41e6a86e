// Writes JSON, for every output that has it.
//
// A value is kept as its text, and not as a tree, which makes writing an event quicker than with a
// general library; the benchmark `plumbing` compares the two. Strings are escaped by `json_quoted`, so they are safe on
// a terminal.
#pragma once

#include <cassert>
#include <concepts>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "syntax/text.hpp"

namespace infuse::syntax {

class Json {
 public:
  /// This is `null`.
  Json() : text_("null") {}

  template <std::convertible_to<std::string_view> Text>
  Json(const Text& text) : text_(json_quoted(text)) {}

  template <std::integral Integer>
  Json(Integer number) {
    if constexpr (std::same_as<Integer, bool>) {
      text_ = number ? "true" : "false";
    } else {
      text_ = std::to_string(number);
    }
  }

  template <typename T>
  Json(const std::optional<T>& value) : Json(value ? Json{*value} : Json{}) {}

  /// The text must be JSON already, as a number that the caller has spelt is.
  static Json from_text(std::string text) {
    Json json;
    json.text_ = std::move(text);
    return json;
  }

  static Json object(std::initializer_list<std::pair<std::string_view, Json>> members = {}) {
    Json json = from_text("{}");
    for (const auto& [key, value] : members) json.add(key, value);
    return json;
  }

  static Json array() { return from_text("[]"); }

  template <typename Items, typename Convert = std::identity>
  static Json array(const Items& items, const Convert& convert = {}) {
    Json json = array();
    for (const auto& item : items) json.push(convert(item));
    return json;
  }

  /// Adds a member to an object.
  Json& add(std::string_view key, const Json& value) {
    assert(text_.front() == '{');
    reopen();
    text_.append(json_quoted(key)).append(":").append(value.text_).append("}");
    return *this;
  }

  /// Adds an item to an array.
  Json& push(const Json& value) {
    assert(text_.front() == '[');
    reopen();
    text_.append(value.text_).append("]");
    return *this;
  }

  [[nodiscard]] const std::string& text() const& { return text_; }
  [[nodiscard]] std::string text() && { return std::move(text_); }

 private:
  /// Takes the closing bracket off, and puts a comma after any earlier item.
  void reopen() {
    text_.pop_back();
    if (text_.size() > 1) text_ += ',';
  }

  std::string text_;
};

}  // namespace infuse::syntax
