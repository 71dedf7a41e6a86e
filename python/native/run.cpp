#include "native/run.hpp"

#include <future>
#include <set>

#include <infuse/detail/insight.hpp>
#include <infuse/detail/rows.hpp>

#include "io/error.hpp"
#include "io/events.hpp"

namespace infuse::python {
namespace {

namespace py = pybind11;

constexpr std::size_t rows_at_once = 256;  // few enough for the nearest cache
constexpr std::size_t rows_per_batch = 8192, results_worth_taking = 65'536, shown_refusals = 50;

const ContextInfo* managed_context(const Rules& rules, std::string_view name) {
  const auto context = std::ranges::find(rules.contexts(), name, &ContextInfo::name);
  return context != rules.contexts().end() && context->managed ? &*context : nullptr;
}

}  // namespace

Run::Run(const Rules& rules, Settings settings, const py::dict& predicates)
    : rules_(rules),
      settings_(std::move(settings)),
      predicates_(predicates),
      checker_(rules, options()),
      batch_(rules),
      next_(rules),
      tables_(settings_.details) {
  checker_.deliver_to(sink());
  if (!settings_.reports) return;
  report_.emplace(rules, settings_.sources);
  detail::observe(checker_, [this](RecordView record) { report_->note(record); });
}

Options Run::options() {
  const auto interrupt = [this] {
    if (is_cancelled_) throw std::runtime_error("it was cancelled");
  };
  return {.threads = settings_.threads,
          .predicates = predicates_.defined(),
          .interrupt = interrupt,
          .all_violations = !settings_.reports,
          .all_verdicts = settings_.passed};
}

Sink Run::sink() {
  const auto on_refusal = [this](const Refusal& refusal) {
    tables_.add(refusal, source_of(refusal.tag));
    lost_.push_back(refusal.tag);
    if (first_refusals_.size() < shown_refusals)
      first_refusals_.push_back(
          fmt::format("{}: refused: {}", io::Place::of(refusal.tag).in(settings_.sources), refusal.message));
  };
  const auto on_alarm = [this](const AlarmEvent& event) {
    if (report_) report_->note(event);
    if (event.opened()) return void(openings_[&event.alarm.message()] = event.time);
    tables_.add(event.alarm, openings_.extract(&event.alarm.message()).mapped(), event.time);
  };
  const auto on_verdict = [this](const Verdict& verdict) {
    if (report_) report_->note(verdict);
    tables_.add(verdict, source_of(verdict.record.tag()));
    if (!verdict.passed()) lost_.push_back(verdict.record.tag());
  };
  return {[this](const Event& event) { tables_.add(event); }, on_refusal, [this](const PredicateError&) { cancel(); },
          on_alarm, on_verdict};
}

const std::string& Run::source_of(std::uint64_t tag) const { return settings_.sources[io::Place::of(tag).file]; }

void Run::open(std::size_t source, const py::capsule& stream) {
  const ContextInfo* const context = managed_context(rules_, settings_.sources.at(source));
  const RecordInfo& record = context ? *context->record : rules_.record(settings_.sources[source]);
  open_.emplace_back(source, record, *stream.get_pointer<ArrowArrayStream>());
}

Run::Open::Open(std::size_t own_source, const RecordInfo& own_record, ArrowArrayStream& stream)
    : source(own_source), record(own_record), rows(stream, io::Place{own_source, 0}.tag()) {
  const auto time = std::ranges::find(record.fields, Type::time, &FieldInfo::type);
  if (time != record.fields.end()) time_field = time - record.fields.begin();
}

void Run::take_rows(Open& open, std::size_t count) {
  values_.resize(count * open.record.fields.size());
  labels_.resize(count);
  open.rows.take(values_, labels_);
}

void Run::load() {
  Batch changes{rules_};
  std::set<std::pair<std::size_t, std::string>> ids;
  for (; !open_.empty(); open_.pop_front()) {
    Open& open = open_.front();
    const ContextInfo& context = rules_.context(settings_.sources[open.source]);
    while (open.rows.at_hand() > 0) {
      take_rows(open, 1);
      const Value id = labels_.front().id;
      const std::string text = id.type() == Type::text ? id.get<std::string>() : to_string(id);
      if (id.type() != Type::boolean && !ids.emplace(open.source, text).second)
        throw UsageError(
            detail::printable(fmt::format("cannot load {}: two rows have the id {}", context.name, io::excerpt(text))));
      changes.add(context, labels_.front(), values_);
    }
  }
  checker_.apply(Batch{rules_}.group(changes));
  if (!first_refusals_.empty()) throw UsageError(detail::printable("cannot load " + first_refusals_.front()));
}

/// Merges by time.
void Run::fill(Batch& batch) {
  for (batch.clear(); batch.size() < rows_per_batch;) {
    open_.remove_if([](Open& open) { return open.rows.at_hand() == 0; });
    if (open_.empty()) return;
    const auto rank = [](const Open& open, std::size_t row = 0) { return std::pair{open.time_of(row), open.source}; };
    Open& first = *std::ranges::min_element(open_, {}, rank);
    std::size_t count = std::min(first.rows.at_hand(), rows_at_once);
    for (const Open& other : open_) {
      for (std::size_t row = 1; &other != &first && row < count; ++row)
        count = rank(other) < rank(first, row) ? row : count;
    }
    take_rows(first, count);
    detail::push_rows(batch, first.record, values_, labels_);
  }
}

bool Run::step() {
  while (!is_cancelled_ && tables_.rows() < results_worth_taking) {
    if (next_.empty()) fill(next_);
    if (next_.empty()) return false;
    std::swap(batch_, next_);
    std::future<void> filling =
        std::async(settings_.threads == 1 ? std::launch::deferred : std::launch::async, [this] { fill(next_); });
    checker_.apply(batch_);
    records_ += batch_.size();
    filling.get();
  }
  return !is_cancelled_;
}

void Run::advance(std::int64_t microseconds) { checker_.advance(Time{Duration{microseconds}}); }

void Run::finish(bool drains) {
  drains ? checker_.drain() : checker_.settle();
  for (const Alarm& alarm : checker_.alarms()) tables_.add(alarm, openings_.at(&alarm.message()), std::nullopt);
}

py::dict Run::take() {
  if (const std::optional<py::error_already_set> failure = predicates_.take_failure())
    throw py::error_already_set{*failure};
  return tables_.take();
}

py::dict Run::counts() const {
  using namespace py::literals;
  const Stats stats = checker_.stats();
  return py::dict{"records"_a = records(), "refused"_a = stats.refused, "late"_a = stats.late,
                  "missed"_a = detail::misses(checker_).records, "awaited"_a = detail::awaited(checker_)};
}

std::string Run::report(const std::string& rules_name) {
  return report_.value().page({rules_name, checker_.stats(), false, first_refusals_}, checker_.alarms(),
                              checker_.clock());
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
