#include "cli/setup.hpp"

#include <algorithm>
#include <set>

#include "cli/interrupt.hpp"
#include "read/time/times.hpp"

#include <infuse/checker.hpp>

namespace infuse::cli {
namespace {

/// It is the one field that tells the series of every record type apart, or else empty.
std::string common_series_key(const Rules& rules) {
  std::set<std::vector<std::string>> keys;
  for (const RecordInfo& record : rules.records()) {
    if (!record.per.empty()) keys.insert(record.per);
  }
  return keys.size() == 1 && keys.begin()->size() == 1 ? keys.begin()->front() : "";
}

/// Episodes need an alarm on every constraint, so where the user gives no key they go by constraint.
Rules with_added_alarms(const Rules& rules, const CheckArguments& arguments) {
  if (!arguments.by && !arguments.report && arguments.format != io::OutputFormat::csv && !arguments.serves) {
    if (arguments.clear_after) throw UsageError("--clear-after goes with --by, --report or --format csv");
    return rules;
  }
  try {
    return rules.with_alarms_by(arguments.by.value_or(arguments.serves ? common_series_key(rules) : ""),
                                arguments.clear_after);
  } catch (const UsageError& error) {
    throw UsageError(std::string{"--by: "} + error.what());
  }
}

}  // namespace

Time parse_time(std::string_view text) {
  try {
    return io::TimeParser{FieldReading{}}.parse(text);
  } catch (const io::BadRecord&) {
    throw UsageError(
        syntax::printable("--rewind: expected a time such as 2026-04-03T12:00:00Z, not " + io::excerpt(text)));
  }
}

LoadedRules load_rules(const CheckArguments& arguments) {
  const Rules declared = load_rules(arguments.rules);
  for (const PredicateInfo& predicate : declared.predicates()) {
    if (!predicate.external) continue;
    throw io::InputError(
        arguments.rules.path, 0,
        fmt::format("extern predicate '{}' needs C++; to check from the command line, define it in the rules",
                    predicate.name));
  }
  const Rules rules = with_added_alarms(declared, arguments);
  return {rules, (arguments.by || arguments.format == io::OutputFormat::csv ? rules : declared).alarms().size()};
}

Setup::Setup(CheckArguments given, Purpose purpose, const std::optional<std::string>& model)
    : arguments(std::move(given)),
      loaded(load_rules(arguments)),
      checker(open_checker(purpose, model.has_value())),
      sources(arguments, loaded.rules, earlier ? earlier->files : std::vector<std::string>{}) {
  if (!arguments.rules.text) files_in_use.add_input(arguments.rules.path);
  if (model) files_in_use.add_input(*model);
  for (const io::DataFile& file : sources.files()) files_in_use.add_input(file.path.value_or("/dev/stdin"));
  if (arguments.state) {
    for (const char* ending : {"", ".new", ".lock"}) files_in_use.add_output(*arguments.state + ending, "--state");
  }
  files_in_use.add_standard_output();
}

Checker Setup::open_checker(Purpose purpose, bool has_machine) {
  if (arguments.is_live() || arguments.state) catch_hangups();
  Options& options = arguments.options;
  options.application_clock = arguments.clock.value_or("records") != "records";
  options.reorder = arguments.reorder.value_or(Duration::zero());
  options.steps = arguments.steps.value_or(Steps::record);
  options.all_verdicts |= purpose != Purpose::check;
  options.group_verdicts = purpose != Purpose::check && purpose != Purpose::serve;
  Options own = options;
  own.all_verdicts |= arguments.report && std::ranges::any_of(loaded.rules.records(), [](const RecordInfo& record) {
                        return !record.checked.empty();
                      });
  own.all_violations |= arguments.format == io::OutputFormat::links ||
                        (!arguments.serves && loaded.shown_alarms < loaded.rules.alarms().size());
  if (!arguments.state) {
    own.interrupt = abandon_if_overdue;  // which would leave nothing to save
    return Checker{loaded.rules, own};
  }
  std::optional<Restored> restored = state_file.emplace(*arguments.state).restore(own);
  if (!restored) return Checker{loaded.rules, own};

  earlier = bookmark_of(*restored, purpose, has_machine);
  if (earlier->pushed + earlier->rejected > 0) restored->checker.count_refused(earlier->pushed, earlier->rejected);
  own = restored->checker.options();
  const std::optional<Duration> asked_max_jump = options.max_jump;
  std::tie(options.reorder, options.max_jump, options.application_clock) =
      std::tie(own.reorder, own.max_jump, own.application_clock);
  if (arguments.reorder.value_or(own.reorder) != own.reorder)
    throw io::InputError(
        *arguments.state, 0,
        "its --reorder cannot be turned off, as records may be waiting; give a short one, such as 1us");
  if (arguments.is_max_jump_given && asked_max_jump != own.max_jump)
    throw io::InputError(*arguments.state, 0,
                         "its --max-jump cannot be set back to the default; give a near one, such as 299d");
  if (arguments.steps.value_or(own.steps) != own.steps)
    throw io::InputError(*arguments.state, 0, "it was saved with --steps change, and keeps that");
  if (!arguments.clock && !earlier->clock.empty()) arguments.clock = earlier->clock;
  if (own.application_clock && arguments.clock.value_or("records") == "records")
    throw io::InputError(*arguments.state, 0,
                         "its records do not move its clock, so it needs --clock wall or --clock FIELD");
  if (loaded.rules.is_same_as(restored->checker.rules())) loaded.rules = restored->checker.rules();
  renumber_files(restored->checker);
  return std::move(restored->checker);
}

Bookmark Setup::bookmark_of(const Restored& restored, Purpose purpose, bool has_machine) const {
  std::optional<Bookmark> bookmark = decode_bookmark(restored.bookmark);
  if (restored.bookmark.empty()) bookmark = {.shown_alarms = UINT64_MAX};
  if (!bookmark)
    throw io::InputError(*arguments.state, 0, "it has another program's bookmark, which saving it would lose");
  const Purpose writer = !bookmark->backlog              ? Purpose::check
                         : bookmark->backlog->adds_flags ? Purpose::flag
                                                         : Purpose::clean;
  const auto name_of = [](Purpose own) { return own == Purpose::flag ? "flag" : "clean"; };
  if (bookmark->backlog && writer != purpose) {
    throw io::InputError(
        *arguments.state, 0,
        fmt::format("it is the state of 'infuse {}', and has rows for that to write", name_of(writer)));
  }
  if (!bookmark->backlog && (purpose == Purpose::clean || purpose == Purpose::flag)) {
    throw io::InputError(
        *arguments.state, 0,
        fmt::format("it is not the state of 'infuse {}', so it has no rows to write", name_of(purpose)));
  }
  if (bookmark->server.has_value() != (purpose == Purpose::serve)) {
    throw io::InputError(*arguments.state, 0,
                         bookmark->server ? "it is the state of 'infuse serve', and only that can go on from it"
                                          : "it is not the state of 'infuse serve'");
  }
  if (bookmark->machines && !has_machine) {
    throw io::InputError(*arguments.state, 0,
                         purpose == Purpose::serve
                             ? "it has the state of a machine, which it would lose without --machine"
                             : "it is the state of 'infuse run', and saving it would lose the machine's");
  }
  bookmark->shown_alarms = std::min<std::uint64_t>(bookmark->shown_alarms, restored.checker.rules().alarms().size());
  return *bookmark;
}

/// Only the files that some record is still from are kept, so that months of runs leave no long list.
void Setup::renumber_files(Checker& restored) {
  const std::size_t own_files = arguments.loads.size() + std::max<std::size_t>(arguments.data.size(), 1);
  const std::vector<std::string> names = std::exchange(earlier->files, {});
  std::map<std::size_t, std::size_t> numbers;
  const auto new_tag = [&](std::uint64_t tag) {
    const auto [file, line] = io::Place::of(tag);
    const auto [number, is_new] = numbers.try_emplace(std::min(file, names.size()), own_files + numbers.size());
    if (is_new) earlier->files.push_back(file < names.size() ? names[file] : *arguments.state);
    return io::Place{number->second, line}.tag();
  };
  restored.retag(std::cref(new_tag));
  if (!earlier->backlog) return;
  for (RowWriter::Backlog::Row& row : earlier->backlog->rows) row.tag = row.tag == 0 ? 0 : new_tag(row.tag);
}

}  // namespace infuse::cli
