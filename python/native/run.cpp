#include "native/run.hpp"

#include <pybind11/stl.h>

#include "native/gil.hpp"
#include "read/error.hpp"
#include "write/events.hpp"

#include <infuse/checker.hpp>

namespace infuse::python {
namespace {

namespace py = pybind11;

constexpr std::size_t results_worth_taking = 65'536;

std::set<const RecordInfo*> tested_types_of(const Rules& rules) {
  std::set<const RecordInfo*> types;
  for (const ConstraintInfo& constraint : rules.constraints()) types.insert(rules.tested_record(constraint.name));
  types.erase(nullptr);
  return types;
}

}  // namespace

Run::Run(const Rules& rules, Settings settings, const py::dict& predicates)
    : rules_(rules),
      settings_(std::move(settings)),
      tested_types_(tested_types_of(rules)),
      predicates_(predicates),
      places_(std::make_shared<const std::vector<std::string>>(settings_.places)),
      job_(Checker{rules, options()}, sink(), {.drain = settings_.drain}),
      tables_(settings_.details) {
  for (const std::string& name : settings_.sources) sources_.push_back({{rules_, name}, sources_.size()});
  spellings_->use_rules(rules_);
  if (settings_.report_title)
    report_.emplace(job_.checker(), ReportOptions{*settings_.report_title, *places_, wording()});
}

// A thread that reads ahead may be waiting for the GIL.
Run::~Run() {
  if (!job_.is_reading()) return;
  const WithoutGil released;
  job_.detach();
}

Options Run::options() {
  const auto interrupt = [this] {
    if (is_cancelled_) throw std::runtime_error("it was cancelled");
  };

  // Only its verdict tells that a late record passed unchecked.
  const auto drops = [this](const ConstraintInfo& constraint) { return rules_.drops_records(constraint.name); };
  const bool may_pass_unchecked = !settings_.sorted && std::ranges::any_of(rules_.constraints(), drops);
  return {.threads = settings_.threads,
          .max_jump = settings_.max_jump,
          .predicates = predicates_.defined(),
          .max_violations = settings_.max_violations,
          .interrupt = interrupt,
          .all_violations = !settings_.report_title,
          .all_verdicts = settings_.passed || may_pass_unchecked || !tested_types_.empty(),
          .group_verdicts = !settings_.passed};
}

JobSink Run::sink() {
  const auto on_refusal = [this](const Refusal& refusal) {
    tables_.add(refusal, source_of(refusal.tag));
    note_lost(refusal.tag, refusal.id);
    note_flags(refusal);
    if (report_) report_->note(refusal);
  };
  const auto on_alarm = [this](const AlarmEvent& event) {
    if (report_) report_->note(event);
    if (event.opened()) {
      openings_[event.alarm.name_with_key()] = event.time;
    } else {
      tables_.add(event.alarm, openings_.extract(event.alarm.name_with_key()).mapped(), &event);
    }
  };
  const auto on_verdict = [this](const Verdict& verdict) {
    if (!verdict.passed() || verdict.passed_unchecked()) note_lost(verdict.record.tag(), verdict.record.id());
    note_flags(verdict);
    if (report_) report_->note(verdict);
    if (verdict.passed() && !settings_.passed) return;
    const std::string& source = source_of(verdict.record.tag());
    tables_.add(verdict, source.empty() ? verdict.record.info().name : source);
  };
  return {.results = {[this](const Event& event) { tables_.add(event); }, on_refusal,
                      [this](const PredicateError&) { cancel(); }, on_alarm, on_verdict},
          .on_note = [this](const std::string& note) { notes_.push_back(note); },
          .on_part = [this](StreamPart& part) { records_at_hand_ = part.batch.size(); },
          .flush = [this] { records_ += std::exchange(records_at_hand_, 0); }};
}

Summary::Wording Run::wording() const {
  return {.place = [this](std::uint64_t tag) { return io::Place::of(tag).in(*places_); },
          .reorder = "sort=True, or a Checker's reorder of",
          .no_sort = "sort=False",
          .drain = "drain=True",
          .rewind = "sort=True",
          .load = "a table of that name"};
}

const std::string& Run::source_of(std::uint64_t tag) const { return settings_.sources[io::Place::of(tag).file]; }

void Run::note_lost(std::uint64_t tag, std::string_view id) {
  if (files_.contains(io::Place::of(tag).file)) {
    lost_in_files_.emplace(tag, id);
  } else {
    lost_.push_back(tag);
  }
}

void Run::note_flags(const Verdict& verdict) {
  const Record& record = verdict.record;
  if (verdict.kind == Verdict::Kind::withdrawn || !tested_types_.contains(&record.info())) return;
  std::vector<FieldFlag> listed;
  for (FieldFlag& flag : verdict.flags()) {
    if (flag.flag == Flag::fail && files_.contains(io::Place::of(record.tag()).file))
      failed_in_files_[{record.tag(), record.id()}].emplace(flag.field);
    if (flag.flag != Flag::good || !flag.tests.empty()) listed.push_back(std::move(flag));
  }

  for (std::uint32_t later = 0; later <= verdict.followers && !listed.empty(); ++later) {
    const std::string id = later == 0 ? record.id() : std::to_string(std::stoll(record.id()) + later);
    for (const FieldFlag& flag : listed) tables_.add(flag, record.info().name, id, record.tag() + later);
  }
}

/// In a file of several record types, a refused row may be of any.
void Run::note_flags(const Refusal& refusal) {
  const TableSource& source = sources_[io::Place::of(refusal.tag).file];
  if (refusal.reason == Refusal::Reason::bad_value || source.context != nullptr) return;
  for (const RecordInfo& record : rules_.records()) {
    if (source.record != nullptr && source.record != &record) continue;
    for (const std::string& field : record.checked) tables_.add(FieldFlag{field}, record.name, refusal.id, refusal.tag);
  }
}

void Run::note_order(std::size_t source, const py::capsule& stream, bool was_reordered) {
  TableSource& own = sources_.at(source);
  own.is_sorted = true;
  own.was_reordered = was_reordered;
  if (!settings_.max_jump) return;
  TableStream table{own, *places_, *stream.get_pointer<ArrowArrayStream>(), nullptr};
  own.strays = {table, rules_, std::min<Duration>(*settings_.max_jump, std::chrono::years{20'000}), !was_reordered};
}

void Run::open(std::size_t source, const py::capsule& stream) {
  open_.push_back(std::make_unique<TableStream>(sources_.at(source), *places_, *stream.get_pointer<ArrowArrayStream>(),
                                                spellings_.get()));
}

void Run::open_file(std::size_t source, const py::dict& settings) {
  io::DataFile& file = files_[source] = data_file(settings, rules_, sources_.at(source));
  file.number = source;
  io::DataFile sharing = file;
  sharing.key_spellings = spellings_;
  open_.push_back(open_text_file(sharing, settings_.sorted && file.reading.context.empty(), places_));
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
  for (const Alarm& alarm : job_.checker().alarms()) tables_.add(alarm, openings_.at(alarm.name_with_key()), nullptr);
}

py::dict Run::take() {
  if (const std::optional<py::error_already_set> failure = predicates_.take_failure())
    throw py::error_already_set{*failure};
  return tables_.take();
}

py::dict Run::summary() const {
  using namespace py::literals;
  const Summary all = job_.summary();
  std::vector<std::string> notes = notes_;
  std::ranges::copy(all.notes(wording()), std::back_inserter(notes));
  return py::dict{"status"_a = static_cast<int>(all.status()),
                  "records"_a = all.stats.records,
                  "refused"_a = all.stats.refused,
                  "refused_values"_a = all.refused_values,
                  "too_late"_a = all.too_late.records,
                  "pending"_a = all.pending,
                  "violations"_a = all.violations,
                  "alarms"_a = all.alarms,
                  "dropped"_a = all.stats.dropped,
                  "withdrawn"_a = all.stats.withdrawn,
                  "warnings"_a = all.warnings(wording()),
                  "notes"_a = notes};
}

std::string Run::report() { return report_.value().page(job_.checker(), job_.summary()); }

py::bytes Run::clean_rows(std::size_t source, std::size_t rows) const {
  std::string bits(rows / 8 + 1, '\xFF');
  for (const std::uint64_t tag : lost_) {
    const auto [own_source, position] = io::Place::of(tag);
    if (own_source == source) bits.at((position - 1) / 8) &= static_cast<char>(~(1 << (position - 1) % 8));
  }
  return bits;
}

py::list Run::clean_records(std::size_t source) const {
  return read_clean_records(files_.at(source), rules_, places_, lost_in_files_, failed_in_files_);
}

py::list Run::row_names(std::size_t source) const { return read_row_names(files_.at(source), rules_, places_); }

}  // namespace infuse::python
