#include "native/run.hpp"

#include <pybind11/stl.h>

#include <infuse/detail/insight.hpp>

#include "io/error.hpp"
#include "io/events.hpp"

namespace infuse::python {
namespace {

namespace py = pybind11;

constexpr std::size_t results_worth_taking = 65'536, shown_refusals = 50;

TableSource source_named(const Rules& rules, std::size_t number, std::string_view name) {
  const auto context = std::ranges::find(rules.contexts(), name, &ContextInfo::name);
  if (context != rules.contexts().end() && context->managed) return {number, context->record, &*context};
  return {number, &rules.record(name)};
}

}  // namespace

Run::Run(const Rules& rules, Settings settings, const py::dict& predicates)
    : rules_(rules),
      settings_(std::move(settings)),
      predicates_(predicates),
      job_(Checker{rules, options()}, sink(), {.drain = settings_.drain}),
      tables_(settings_.details) {
  for (const std::string& name : settings_.sources) sources_.push_back(source_named(rules_, sources_.size(), name));
  if (!settings_.reports) return;
  report_.emplace(rules, settings_.sources);
  detail::observe(job_.checker(), [this](RecordView record) { report_->note(record); });
}

// A thread that reads ahead may be waiting for the GIL.
Run::~Run() {
  if (!job_.is_reading()) return;
  const py::gil_scoped_release released;
  job_.detach();
}

Options Run::options() {
  const auto interrupt = [this] {
    if (is_cancelled_) throw std::runtime_error("it was cancelled");
  };

  // Only its verdict tells that a late record passed unchecked.
  const auto drops = [this](const ConstraintInfo& constraint) {
    return detail::drops_records(rules_, constraint.name);
  };
  const bool may_pass_unchecked = !settings_.sorted && std::ranges::any_of(rules_.constraints(), drops);
  return {.threads = settings_.threads,
          .max_jump = settings_.max_jump,
          .predicates = predicates_.defined(),
          .max_violations = settings_.max_violations,
          .interrupt = interrupt,
          .all_violations = !settings_.reports,
          .all_verdicts = settings_.passed || may_pass_unchecked};
}

JobSink Run::sink() {
  const auto on_refusal = [this](const Refusal& refusal) {
    tables_.add(refusal, source_of(refusal.tag));
    lost_.push_back(refusal.tag);
    if (first_refusals_.size() < shown_refusals)
      first_refusals_.push_back(fmt::format("{}: refused: {}", wording().place(refusal.tag), refusal.message));
  };
  const auto on_alarm = [this](const AlarmEvent& event) {
    if (report_) report_->note(event);
    if (event.opened()) {
      openings_[&event.alarm.message()] = event.time;
    } else {
      tables_.add(event.alarm, openings_.extract(&event.alarm.message()).mapped(), &event);
    }
  };
  const auto on_verdict = [this](const Verdict& verdict) {
    if (!verdict.passed() || verdict.passed_unchecked()) lost_.push_back(verdict.record.tag());
    if (verdict.passed() && !settings_.passed) return;
    if (report_) report_->note(verdict);
    tables_.add(verdict, source_of(verdict.record.tag()));
  };
  return {.results = {[this](const Event& event) { tables_.add(event); }, on_refusal,
                      [this](const PredicateError&) { cancel(); }, on_alarm, on_verdict},
          .on_part = [this](StreamPart& part) { records_at_hand_ = part.batch.size(); },
          .flush = [this] { records_ += std::exchange(records_at_hand_, 0); }};
}

Summary::Wording Run::wording() const {
  return {.place = [this](std::uint64_t tag) { return io::Place::of(tag).in(settings_.sources); },
          .reorder = "sort=True, or a Checker's reorder of",
          .no_sort = "sort=False",
          .drain = "drain=True",
          .rewind = "sort=True",
          .load = "a table of that name"};
}

const std::string& Run::source_of(std::uint64_t tag) const { return settings_.sources[io::Place::of(tag).file]; }

void Run::note_order(std::size_t source, const py::capsule& stream, bool was_reordered) {
  TableSource& own = sources_.at(source);
  own.was_reordered = was_reordered;
  if (settings_.max_jump)
    own.strays = find_strays(own, rules_, *stream.get_pointer<ArrowArrayStream>(),
                             std::min<Duration>(*settings_.max_jump, std::chrono::years{20'000}));
}

void Run::open(std::size_t source, const py::capsule& stream) {
  open_.push_back(
      std::make_unique<TableStream>(sources_.at(source), settings_.sources, *stream.get_pointer<ArrowArrayStream>()));
}

void Run::load() {
  std::vector<std::string> contexts;
  for (const TableSource& source : sources_) {
    if (source.context) contexts.push_back(source.context->name);
  }
  job_.load(contexts, *merge_by_time(std::exchange(open_, {})));
}

bool Run::step() {
  try {
    if (check_until_worth_taking()) return true;
  } catch (...) {
    job_.detach();
    throw;
  }
  job_.detach();
  merged_.reset();
  return false;
}

bool Run::check_until_worth_taking() {
  if (!job_.is_reading()) {
    merged_ = merge_by_time(std::exchange(open_, {}));
    job_.attach(*merged_);
  }
  while (!is_cancelled_ && tables_.rows() < results_worth_taking) {
    if (!job_.step()) return false;
  }
  return !is_cancelled_;
}

void Run::advance(std::int64_t microseconds) { job_.checker().advance(Time{Duration{microseconds}}); }

void Run::finish() {
  job_.finish();
  for (const Alarm& alarm : job_.checker().alarms()) tables_.add(alarm, openings_.at(&alarm.message()), nullptr);
}

py::dict Run::take() {
  if (const std::optional<py::error_already_set> failure = predicates_.take_failure())
    throw py::error_already_set{*failure};
  return tables_.take();
}

py::dict Run::summary() const {
  using namespace py::literals;
  const Summary all = job_.summary();
  return py::dict{"status"_a = static_cast<int>(all.status()),
                  "records"_a = all.stats.records,
                  "refused"_a = all.stats.refused,
                  "too_late"_a = all.too_late.records,
                  "pending"_a = all.pending,
                  "violations"_a = all.violations,
                  "alarms"_a = all.alarms,
                  "dropped"_a = all.stats.dropped,
                  "withdrawn"_a = all.stats.withdrawn,
                  "warnings"_a = all.warnings(wording()),
                  "notes"_a = all.notes(wording())};
}

std::string Run::report(const std::string& rules_name) {
  const Checker& checker = job_.checker();
  return report_.value().page({rules_name, job_.summary(), wording(), false, first_refusals_}, checker.alarms(),
                              checker.clock());
}

py::bytes Run::clean_rows(std::size_t source, std::size_t rows) const {
  std::string bits(rows / 8 + 1, '\xFF');
  for (const std::uint64_t tag : lost_) {
    const auto [own_source, position] = io::Place::of(tag);
    if (own_source == source) bits.at((position - 1) / 8) &= static_cast<char>(~(1 << (position - 1) % 8));
  }
  return bits;
}

}  // namespace infuse::python
