// Optional: Catch2 matchers for testing an application's rules. The application provides Catch2 2 or 3.
//
//   CHECK_THAT(checker, infuse::holds("no_teleport"));
//   CHECK_THAT(checker, infuse::violated_by("no_teleport", {{"17", "93"}, {"93", "17"}}));
#pragma once

#if __has_include(<catch2/matchers/catch_matchers.hpp>)
#include <catch2/catch_tostring.hpp>
#include <catch2/matchers/catch_matchers.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <initializer_list>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include <infuse/infuse.hpp>

namespace infuse {

namespace detail {

class ViolationsMatcher : public Catch::Matchers::
#if !__has_include(<catch2/matchers/catch_matchers.hpp>)
                              Impl::
#endif
                                  MatcherBase<Checker> {
 public:
  using Ids = std::multiset<std::vector<std::string>>;

  ViolationsMatcher(std::string constraint, Ids expected)
      : constraint_(std::move(constraint)), expected_(std::move(expected)) {}

  bool match(const Checker& checker) const override {
    found_ = checker.violations(constraint_);
    Ids actual;
    for (const Violation& violation : found_) {
      std::vector<std::string> ids;
      for (const Binding& binding : violation.bindings()) ids.push_back(binding.record.id());
      actual.insert(std::move(ids));
    }
    return actual == expected_;
  }

  std::string describe() const override {
    std::ostringstream text;
    text << "finds that " << constraint_ << (expected_.empty() ? " holds" : " is violated by");
    for (const std::vector<std::string>& ids : expected_) {
      text << " {";
      for (const std::string& id : ids) text << (&id == ids.data() ? "" : ", ") << Value{id};
      text << '}';
    }
    text << (found_.empty() ? "\nIt has no violations." : "\nIts violations:");
    for (const Violation& violation : found_) text << '\n' << violation;
    return text.str();
  }

 private:
  std::string constraint_;
  Ids expected_;
  mutable std::vector<Violation> found_;  // Catch2 asks for the description after the match
};

}  // namespace detail

/// The constraint has no violations now.
inline detail::ViolationsMatcher holds(std::string constraint) { return {std::move(constraint), {}}; }

/// The constraint's violations are now exactly these, in any order. Each lists its records' ids in the order of their
/// quantifiers.
inline detail::ViolationsMatcher violated_by(std::string constraint,
                                             std::initializer_list<std::initializer_list<Label>> violations) {
  detail::ViolationsMatcher::Ids expected;
  for (const std::initializer_list<Label>& labels : violations) {
    std::vector<std::string> ids;
    for (const Label& label : labels)
      ids.push_back(label.id.type() == Type::text ? label.id.get<std::string>() : to_string(label.id));
    expected.insert(std::move(ids));
  }
  return {std::move(constraint), std::move(expected)};
}

}  // namespace infuse

template <>
struct Catch::StringMaker<infuse::Checker> {
  static std::string convert(const infuse::Checker&) { return "the checker"; }
};
