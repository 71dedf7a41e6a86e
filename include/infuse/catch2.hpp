// Optional: Catch2 matchers for testing an application's rules. The application provides Catch2 2 or 3.
//
//   CHECK_THAT(checker, infuse::holds("no_teleport"));
//   CHECK_THAT(checker, infuse::violated_by("no_teleport", {{"17", "93"}, {"93", "17"}}));
//   CHECK_THAT(checker, infuse::open_for("hot", {{"attic"}}));
#pragma once

#if __has_include(<catch2/matchers/catch_matchers.hpp>)
#include <catch2/catch_tostring.hpp>
#include <catch2/matchers/catch_matchers.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <algorithm>
#include <initializer_list>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include <infuse/infuse.hpp>

#include <infuse/checker.hpp>

namespace infuse {

namespace detail {

/// Compares a constraint's violations by their ids, or an alarm's open keys.
class CheckerMatcher : public Catch::Matchers::
#if !__has_include(<catch2/matchers/catch_matchers.hpp>)
                           Impl::
#endif
                               MatcherBase<Checker> {
 public:
  enum class Of : std::uint8_t { constraint, alarm };
  using Lists = std::multiset<std::vector<std::string>>;

  CheckerMatcher(Of kind, std::string name, Lists expected)
      : kind_(kind), name_(std::move(name)), expected_(std::move(expected)) {}

  /// Lets it pass though records were refused, for a test that means them to be.
  [[nodiscard]] CheckerMatcher despite_refusals() const {
    CheckerMatcher lenient = *this;
    lenient.minds_refusals_ = false;
    return lenient;
  }

  bool match(const Checker& checker) const override {
    std::ostringstream found;
    bool matches = (kind_ == Of::alarm ? open_keys(checker, found) : violations(checker, found)) == expected_;
    if (const std::optional<Refusal> refusal = checker.first_troubling_refusal()) {
      found << "\nA record was not checked: " << *refusal;
      matches = matches && !(minds_refusals_ && expected_.empty());
    }
    findings_ = (matches ? ", and " : ", but ") + found.str();
    return matches;
  }

  std::string describe() const override {
    std::string text = "expected " + name_;
    if (kind_ == Of::alarm) text += expected_.empty() ? " to be quiet" : " to be open for";
    if (kind_ == Of::constraint) text += expected_.empty() ? " to hold" : " to be violated by";
    for (const std::vector<std::string>& list : expected_) {
      text += " {";
      for (const std::string& item : list)
        text.append(&item == list.data() ? "" : ", ").append(kind_ == Of::alarm ? item : to_string(item));
      text += '}';
    }
    return text + findings_;
  }

  static std::vector<std::string> spelt(std::span<const Value> key) {
    std::vector<std::string> parts(key.size());
    std::ranges::transform(key, parts.begin(), [](Value part) { return to_string(part); });
    return parts;
  }

 private:
  Lists violations(const Checker& checker, std::ostream& found) const {
    if (checker.rules().is_momentary(name_)) {
      const std::vector<ConstraintStats> all = checker.stats().constraints;
      const std::uint64_t raised = std::ranges::find(all, name_, &ConstraintStats::name)->raised;
      found << "it has had " << raised
            << " violations. They clear at once, so they are only in the outcomes of the calls.";
      return raised == 0 ? Lists{} : Lists{std::vector<std::string>{}};
    }
    const std::vector<Violation> standing = checker.violations(name_);
    found << (standing.empty() ? "it has no violations." : "it has these violations:");
    Lists lists;
    for (const Violation& violation : standing) {
      std::vector<std::string> ids;
      for (const Binding& binding : violation.bindings()) ids.push_back(binding.record.id());
      lists.insert(std::move(ids));
      found << '\n' << violation;
    }
    return lists;
  }

  Lists open_keys(const Checker& checker, std::ostream& found) const {
    const Rules rules = checker.rules();
    if (std::ranges::count(rules.alarms(), name_, &AlarmInfo::name) == 0)
      throw UsageError("unknown alarm '" + name_ + "'");
    Lists lists;
    for (const Alarm& alarm : checker.alarms()) {
      if (alarm.info().name != name_) continue;
      found << (lists.empty() ? "these are open:\n" : "\n") << alarm;
      lists.insert(spelt(alarm.key()));
    }
    if (lists.empty()) found << "it is not open.";
    return lists;
  }

  Of kind_;
  std::string name_;
  Lists expected_;
  bool minds_refusals_ = true;
  mutable std::string findings_;  // Catch2 asks for the description after the match
};

}  // namespace detail

/// The constraint has no violations now; or, if it ranges over a record type or is resolved at once, has had none. It
/// fails too if a record was refused as malformed, or none was accepted.
inline detail::CheckerMatcher holds(std::string constraint) {
  return {detail::CheckerMatcher::Of::constraint, std::move(constraint), {}};
}

/// The constraint's violations are now exactly these, in any order. Each lists its records' ids in the order of their
/// quantifiers.
inline detail::CheckerMatcher violated_by(std::string constraint,
                                          std::initializer_list<std::initializer_list<Label>> violations) {
  detail::CheckerMatcher::Lists expected;
  for (const std::initializer_list<Label>& labels : violations) {
    std::vector<std::string> ids;
    for (const Label& label : labels)
      ids.push_back(label.id.type() == Type::text ? label.id.get<std::string>() : to_string(label.id));
    expected.insert(std::move(ids));
  }
  return {detail::CheckerMatcher::Of::constraint, std::move(constraint), std::move(expected)};
}

/// The alarm is open for no key. Refusals count as they do for `holds`.
inline detail::CheckerMatcher is_quiet(std::string alarm) {
  return {detail::CheckerMatcher::Of::alarm, std::move(alarm), {}};
}

/// The alarm is open for exactly these keys, in any order. One with no `per` has the empty key, which is the default.
inline detail::CheckerMatcher open_for(std::string alarm,
                                       std::initializer_list<std::initializer_list<Value>> keys = {{}}) {
  detail::CheckerMatcher::Lists expected;
  for (const std::initializer_list<Value>& key : keys)
    expected.insert(detail::CheckerMatcher::spelt({key.begin(), key.end()}));
  return {detail::CheckerMatcher::Of::alarm, std::move(alarm), std::move(expected)};
}

}  // namespace infuse

template <>
struct Catch::StringMaker<infuse::Checker> {
  static std::string convert(const infuse::Checker&) { return "In the checker,"; }
};
