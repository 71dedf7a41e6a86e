#include <fmt/ranges.h>

#include <set>
#include <sstream>

#include "api/lookup.hpp"
#include "diagnose/near_miss.hpp"
#include "runtime/core.hpp"

#include <infuse/why.hpp>

namespace infuse {

using base::Element;
using detail::Access;
using syntax::printable;

class RecordExplainer::Notes {
 public:
  Notes(const Rules& given, std::size_t constraint, std::string id, std::function<std::string(RecordView)> place)
      : rules(given),
        program_(Access::program(rules)),
        name_(program_.constraint_infos[constraint].name),
        constraint_(with_views(program_.constraints[constraint], program_)),
        id_(std::move(id)),
        place_(std::move(place)) {
    for (const language::Variable& variable : constraint_.variables) contexts_.insert(variable.context);
  }

  void follow(std::span<const window::Delta> step, Time instant) {
    near_miss_.set_clock(window::unless_unset(instant));
    for (const auto& [element, number, source, enters] : step) {
      const bool is_new = source == window::pushed || (enters && element->managed && source < program_.first_view);
      if (is_new && base::id_text(element->id) == id_ && ++namesakes_ <= max_cases) cases_.push_back({element});
      if (!contexts_.contains(source)) continue;
      if (enters) {
        present_[source].emplace(element->arrival, element);
      } else {
        present_[source].erase(element->arrival);
      }
      if (Case* own = case_of(element)) (enters ? own->entered : own->left).emplace(source, instant);
    }
    for (Case& own : cases_) {
      for (const window::Delta& delta : step) {
        if (delta.enters && own.blames == 0 && contexts_.contains(delta.source))
          near_miss_.try_bindings(own.element.get(), delta.element == own.element ? nullptr : delta.element,
                                  own.closest);
      }
    }
  }

  void note(const Event& event) {
    if (!event.raised() || &event.violation.constraint() != &name_) return;
    for (Case& own : cases_) {
      const auto binds_it = [&](const Binding& binding) { return &Access::element(binding.record) == own.element; };
      if (std::ranges::any_of(event.violation.bindings(), binds_it) && ++own.blames <= max_shown)
        own.shown.push_back(event);
    }
  }

  void note(const Verdict& verdict) {
    Case* const own = case_of(&Access::element(verdict.record));
    if (!own) return;
    own->passed |= verdict.passed();
    own->fate += fmt::format("  {}{}{}\n", verdict.passed() ? "passed" : fmt::format("was {}", name_of(verdict.kind)),
                             verdict.cause ? " by " + printable(verdict.cause->constraint()) : "",
                             at(verdict.time.value_or(window::no_time)));
  }

  [[nodiscard]] bool found() const { return namesakes_ > 0; }
  [[nodiscard]] bool blamed() const {
    return std::ranges::any_of(cases_, [](const Case& own) { return own.blames > 0; });
  }

  std::string answer() {
    std::ostringstream out;
    for (const Case& own : cases_) {
      out << (&own == cases_.data() ? "" : "\n") << shown(*own.element) << '\n';
      for (const std::uint32_t context : contexts_) {
        const bool has_view = contexts_.contains(context + program_.first_view);
        if (program_.context_infos[context].record == own.element->record && !has_view)
          out << "  " << printable(passage(own, context)) << '\n';
      }
      out << own.fate;
      if (own.blames > 0) {
        tell_blame(own, out);
      } else {
        tell_acquittal(own, out);
      }
    }
    if (namesakes_ > max_cases) out << fmt::format("\n{} more records have this id.\n", namesakes_ - max_cases);
    return out.str();
  }

  const Rules rules;

 private:
  static constexpr std::size_t max_cases = 5, max_shown = 3;

  /// One record with the id.
  struct Case {
    base::SharedElement element;
    std::map<std::uint32_t, Time> entered;
    std::map<std::uint32_t, Time> left;
    std::optional<diagnose::NearMiss::Attempt> closest;
    std::size_t blames = 0;
    std::vector<Event> shown;
    std::string fate;
    bool passed = false;
  };

  Case* case_of(const Element* element) {
    const auto own = std::ranges::find(cases_, element, [](const Case& one) { return one.element.get(); });
    return own == cases_.end() ? nullptr : &*own;
  }

  [[nodiscard]] std::string shown(const Element& element, std::string_view variable = "") const {
    const auto record = Access::make<RecordView>(element);
    std::ostringstream text;
    text << printable(place_(record)) << ": " << printable(variable) << (variable.empty() ? "" : " = ") << record;
    return text.str();
  }

  static std::string at(Time instant) { return instant == window::no_time ? "" : " at " + to_string(instant); }

  std::string passage(const Case& own, std::uint32_t context) {
    const auto& [name, record, managed] = program_.context_infos[context];
    const language::Window& window = program_.contexts[context].window;
    if (window.looks_ahead && !own.element->managed) {
      const auto entry = own.entered.find(context);
      return entry == own.entered.end()
                 ? "is still waiting for the records after it"
                 : fmt::format("waited for the records after it, and was judged{}", at(entry->second));
    }
    if (window.momentary) return own.element->managed ? "was added, and not pushed" : "was judged as it was pushed";
    if (const auto entry = own.entered.find(context); entry != own.entered.end()) {
      const auto exit = own.left.find(context);
      return fmt::format("entered {}{}, and {}", name, at(entry->second),
                         exit == own.left.end() ? "is still there" : "left" + at(exit->second));
    }
    if (managed || own.element->managed) return fmt::format("was not added to {}", name);
    if (const std::optional<std::string> fault = near_miss_.fault_in_where(context, own.element.get()))
      return fmt::format("missed {}, as its 'where' does not hold: {}", name, *fault);
    if (window.passed && !own.passed) return fmt::format("missed {}, as it has not passed", name);
    if (context >= program_.first_view && own.element->is_dropped())
      return fmt::format("was dropped before it could enter {}", name);
    if (window.after > Duration::zero())
      return fmt::format("never entered {}: it was due at {}, and came too late or the input ended first (see --drain)",
                         name, to_string(own.element->time + window.after));
    return fmt::format("missed {}, as it came too late{}", name,
                       window.last ? ", or was older than all that it keeps" : "");
  }

  void tell_blame(const Case& own, std::ostream& out) const {
    out << fmt::format("It was blamed by {}, in {} violation{}:\n", printable(name_), own.blames,
                       own.blames == 1 ? "" : "s");
    for (const Event& event : own.shown) {
      if (event.time) out << ' ' << at(*event.time) << '\n';
      for (const Binding& binding : event.violation.bindings())
        out << "    " << shown(Access::element(binding.record), binding.variable) << '\n';
      if (const std::string reason = event.violation.reason(); !reason.empty())
        out << "    because " << printable(reason) << '\n';
    }
    if (own.blames > max_shown) out << fmt::format("  and {} more\n", own.blames - max_shown);
  }

  void tell_acquittal(const Case& own, std::ostream& out) const {
    out << "It was not blamed by " << printable(name_);
    if (!own.closest) {
      out << (own.entered.empty()     ? ", since it was in none of its contexts.\n"
              : near_miss_.is_spent() ? ", which is too large to search for the reason.\n"
                                      : ": it was never there beside a record for each other variable, or only for an "
                                        "'exists' or an aggregate, which blame no one.\n");
      return;
    }
    const diagnose::NearMiss::Attempt& closest = *own.closest;
    const auto show = [&](const auto& bindings) {
      for (const auto& [variable, element] : bindings)
        out << "  " << shown(*element, constraint_.variables[variable].name) << '\n';
    };
    out << (closest.bindings.size() == 1 ? ":\n"
            : closest.has_one_twice      ? ". It met no other record:\n"
                                         : ". It came closest with:\n");
    if (closest.bindings.size() > 1) show(closest.bindings);
    out << "  " << (closest.premise_failed ? "the premise fails: " : "")
        << printable(fmt::format("{}", fmt::join(closest.findings, "; "))) << '\n';
    show(closest.witnesses);
    if (near_miss_.is_spent()) out << "There were too many bindings to try them all.\n";
  }

  const language::Program& program_;
  const std::string& name_;
  language::Constraint constraint_;
  std::string id_;
  std::function<std::string(RecordView)> place_;
  std::set<std::uint32_t> contexts_;
  diagnose::Present present_{program_.contexts.size()};
  diagnose::NearMiss near_miss_{constraint_, program_, present_};
  std::vector<Case> cases_;
  std::size_t namesakes_ = 0;
};

RecordExplainer::RecordExplainer(const Rules& rules, std::string_view constraint, std::string id,
                                 std::function<std::string(RecordView)> place) {
  if (std::ranges::any_of(rules.predicates(), &PredicateInfo::external))
    throw UsageError("a record cannot be explained under rules that have an extern predicate");
  if (!place) place = [](RecordView record) { return "record " + record.id(); };
  notes_ = std::make_shared<Notes>(rules, api::index_of("constraint", constraint, rules.constraints()), std::move(id),
                                   std::move(place));
}

Checker RecordExplainer::checker(Options options) const {
  options.all_violations = true;
  options.all_verdicts = Access::program(notes_->rules).has_verdicts();
  const auto trace = [notes = notes_](std::span<const window::Delta> step, Time instant) {
    notes->follow(step, instant);
  };
  return Access::make<Checker>(std::make_shared<runtime::Core>(
      std::make_unique<runtime::Pipeline>(notes_->rules, options, base::Tuning{}, trace)));
}

void RecordExplainer::note(const Event& event) { notes_->note(event); }
void RecordExplainer::note(const Verdict& verdict) { notes_->note(verdict); }

void RecordExplainer::note(const Outcome& outcome) {
  for (const Event& event : outcome.events) note(event);
  for (const Verdict& verdict : outcome.verdicts) note(verdict);
}

bool RecordExplainer::found() const { return notes_->found(); }
bool RecordExplainer::blamed() const { return notes_->blamed(); }
std::string RecordExplainer::answer() const { return notes_->answer(); }

}  // namespace infuse
