#include <fmt/format.h>

#include <infuse/job.hpp>

#include "job/live_clock.hpp"
#include "job/loading.hpp"
#include "job/prefetch.hpp"
#include "job/saver.hpp"
#include "job/tally.hpp"
#include "runtime/core.hpp"

#include "syntax/text.hpp"

#include "job/parts.hpp"

namespace infuse {
namespace {

using detail::Access;
using runtime::Call;

/// The caller of a job gets a turn this often, and the system's time is read this often, since it can be set.
constexpr Duration longest_wait = std::chrono::milliseconds{100};

bool are_same(const Rules& a, const Rules& b) { return &Access::program(a) == &Access::program(b); }

/// The job's functions take the place of the checker's own.
Sink combined(Sink own, const Sink& checkers) {
  if (!own.on_event) own.on_event = checkers.on_event;
  if (!own.on_refusal) own.on_refusal = checkers.on_refusal;
  if (!own.on_error) own.on_error = checkers.on_error;
  if (!own.on_alarm) own.on_alarm = checkers.on_alarm;
  if (!own.on_verdict) own.on_verdict = checkers.on_verdict;
  if (!own.before_reload) own.before_reload = checkers.before_reload;
  return own;
}

JobOptions with_clocks(JobOptions options) {
  if (!options.system_time)
    options.system_time = [] { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); };
  if (!options.steady_time) options.steady_time = [] { return std::chrono::steady_clock::now(); };
  return options;
}

}  // namespace

class Job::Impl {
 public:
  Impl(Checker checker, JobSink sink, JobOptions options)
      : checker_(std::move(checker)),
        sink_(std::move(sink)),
        options_(with_clocks(std::move(options))),
        tally_(checker_),
        saver_(checker_, sink_, options_),
        part_(checker_.rules()),
        converted_(checker_.rules()) {
    if (!options_.clock_field.empty() && !pipeline()->options().application_clock)
      throw UsageError("a clock field needs Options::application_clock");
    const Sink checkers = pipeline()->delivery().sink();
    deliver_to(combined(sink_.results, checkers));
    if (options_.live) excuse_time_before_first_record();
    newest_at_start_ = pipeline()->timeline().newest();
  }

  [[nodiscard]] std::uint64_t pushed() const { return pipeline()->pushed(); }
  [[nodiscard]] std::uint64_t pushed_at_last_save() const { return saver_.pushed_at_last_save(); }

  void deliver_to(Sink results) {
    sink_.results = results;
    results.on_alarm = [this](const AlarmEvent& event) { take_alarm(event); };
    results.on_refusal = [this](const Refusal& refusal) { take_refusal(refusal); };
    checker_.deliver_to(std::move(results));
  }

  std::uint64_t load(const std::vector<std::string>& contexts, RecordStream& additions, std::uint64_t earlier_digest) {
    job::Loading loading{checker_, contexts, additions};
    additions.start(stream_context());
    for (StreamPart part{checker_.rules()}; additions.read(part, longest_wait) != RecordStream::Status::ended;
         part.clear()) {
      for (const std::string& line : part.notes) note(line);
      loading.add(part);
    }
    if (loading.digest() == earlier_digest) return earlier_digest;

    excuse_time_before_first_record();
    const Batch changes = loading.take_changes();
    const Stats before = checker_.stats();
    if (!changes.empty() || before.steps == 0) take(checker_.apply(Batch{checker_.rules()}.group(changes)));
    const Stats after = checker_.stats();
    tally_.note_loaded(after.records - before.records);
    if (after.refused == before.refused) mark_as_filled(contexts);
    commit();
    if (after.refused > before.refused) throw ReadError("the managed contexts could not be loaded");
    return loading.digest();
  }

  void attach(RecordStream& stream) {
    prefetcher_.reset();
    stream_ = &stream;
    is_repeatable_ = stream.is_repeatable();
    stream.start(stream_context());
    stream_rules_ = checker_.rules();
    const Options own = pipeline()->options();
    if (options_.live && !live_clock_) start_live_clock();
    if (!options_.live && !options_.state && own.threads != 1) prefetcher_.emplace(stream, *stream_rules_);
  }

  /// The stream may be gone afterwards.
  void detach() {
    prefetcher_.reset();
    stream_ = nullptr;
  }

  bool step() {
    if (!stream_) return false;
    follow_reload();
    RecordStream::Status status = RecordStream::Status::quiet;
    Duration patience = longest_wait;
    if (live_clock_) {
      // The time is read first, so that all that had arrived by then is known to have been taken.
      const job::Moment before = now();
      status = read(Duration::zero());
      if (status == RecordStream::Status::quiet) patience = std::min(patience, let_time_pass(before));
      if (status == RecordStream::Status::not_listening) check_arrived();
    }
    if (status == RecordStream::Status::quiet || status == RecordStream::Status::not_listening) status = read(patience);
    if (status == RecordStream::Status::ended) {
      detach();
      is_resumable_ = true;
      check_arrived();
      return false;
    }
    if (status == RecordStream::Status::more) check_batch();
    if (is_resumable_) saver_.save_if_due();
    return true;
  }

  Summary run(RecordStream& stream, const std::function<void()>& between_parts) {
    try {
      attach(stream);
      while (step()) {
        if (between_parts) between_parts();
      }
    } catch (const ReadError&) {
      detach();
      end_after_failure();
      throw;
    } catch (...) {
      detach();
      throw;
    }
    return finish();
  }

  Summary finish() {
    detach();
    if (!options_.clock_field.empty() && !checker_.clock() && pipeline()->timeline().waiting() > 0) {
      throw ReadError(syntax::printable(
          fmt::format("no record had a value for the clock's field '{}', so no time passed", options_.clock_field)));
    }
    is_cut_short_ = is_stopped_ && is_repeatable_;
    if (!options_.state || (!is_stopped_ && (options_.finish || options_.drain))) {
      end_input(options_.drain && !is_stopped_);
    } else {
      judge_suspects_before_pause();
    }
    if (options_.state) save();
    Summary all = summary();
    all.unhandled = std::exchange(unhandled_, {});
    return all;
  }

  void stop() {
    if (!stream_ || is_stopped_) return;
    const std::unique_lock paused = pause_reading();
    is_stopped_ = stream_->stop();
  }

  void check_arrived() {
    if (!live_clock_) return;
    live_clock_->reach_newest_record(now());
    commit();
  }

  std::vector<std::string> reload(const Rules& rules) {
    const Rules old = checker_.rules();
    const Summary before = summary();
    Outcome outcome;
    try {
      give_stream_rules(rules);
      outcome = checker_.reload(rules);
    } catch (...) {
      give_stream_rules(old);
      throw;
    }
    tally_.note_reload(before, old, rules);
    std::vector<std::string> partial = std::move(outcome.partial_contexts);
    take(std::move(outcome));
    commit();
    return partial;
  }

  void rewind(Time time) {
    take(checker_.rewind(time));
    commit();
  }

  void retire(std::string_view field, Value value) {
    check_arrived();
    take(checker_.retire(field, value));
    commit();
  }

  void save() { saver_.save(); }
  void save_soon() { saver_.make_due(); }

  [[nodiscard]] Summary summary() const {
    Summary all = tally_.summary(checker_, has_ended_);
    all.is_empty = all.is_empty && !options_.state;
    all.is_cut_short = is_cut_short_;
    return all;
  }

  [[nodiscard]] bool is_resumable() const { return is_resumable_; }
  [[nodiscard]] bool is_reading() const { return stream_ != nullptr; }
  [[nodiscard]] bool was_stopped() const { return is_stopped_; }
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  [[nodiscard]] Checker& checker() { return checker_; }

 private:
  /// It gives access to the engine until the end of the expression.
  [[nodiscard]] Call pipeline() const { return Call{Access::core(checker_)}; }

  [[nodiscard]] job::Moment now() const { return {options_.system_time(), options_.steady_time()}; }

  [[nodiscard]] StreamContext stream_context() const {
    const Call call{Access::core(checker_)};
    const Options& own = call->options();

    // Under the application's clock, `max_jump` says how far a device may be ahead, and not what a stray time is.
    const std::optional<Duration> max_jump =
        own.application_clock && own.max_jump ? default_max_jump : call->timeline().max_jump();
    return {call->rules(),        options_.live, options_.state != nullptr,
            options_.clock_field, max_jump,      window::unless_unset(call->timeline().newest()),
            call->pushed()};
  }

  void note(const std::string& line) const {
    if (sink_.on_note) sink_.on_note(line);
  }

  [[nodiscard]] bool follows_system() const {
    return pipeline()->options().application_clock && options_.clock_field.empty();
  }

  void start_live_clock() {
    live_clock_.emplace(checker_, follows_system(), now(), [this](Outcome outcome) { take(std::move(outcome)); });
  }

  void go_on_after(const StreamPart::Absence& absence) {
    live_clock_->reach_newest_record(now());
    if (follows_system()) pipeline()->delivery().alarms().excuse({absence.from, absence.to});
    start_live_clock();
    live_clock_->end_backlog_when_quiet();
  }

  /// A listed device cannot have been heard before the first record, so it gets a whole window from then.
  void excuse_time_before_first_record() {
    const Call call{Access::core(checker_)};
    if (call->timeline().newest() == window::no_time) call->delivery().alarms().await_first_clock(true);
  }

  void mark_as_filled(const std::vector<std::string>& contexts) {
    const Call call{Access::core(checker_)};
    for (const std::string& name : contexts)
      call->timeline().managed().mark_as_filled(
          static_cast<std::uint32_t>(&call->rules().context(name) - call->rules().contexts().data()));
  }

  [[nodiscard]] std::unique_lock<std::mutex> pause_reading() {
    return prefetcher_ ? prefetcher_->pause() : std::unique_lock<std::mutex>{};
  }

  void give_stream_rules(const Rules& rules) {
    if (!stream_) return;
    const std::unique_lock paused = pause_reading();
    stream_rules_ = rules;
    stream_->set_rules(rules);
  }

  /// The caller may have reloaded the checker directly.
  void follow_reload() {
    const Rules rules = checker_.rules();
    if (!are_same(rules, *stream_rules_)) give_stream_rules(rules);
    if (!are_same(rules, part_.batch.rules())) part_ = StreamPart{rules};
    if (!are_same(rules, converted_.rules())) converted_ = Batch{rules};
  }

  RecordStream::Status read(Duration patience) {
    part_.clear();
    return prefetcher_ ? prefetcher_->read(part_, patience) : stream_->read(part_, patience);
  }

  /// The part's batch, under the present rules, and with the clock's field moving the clock before each record.
  const Batch& batch_to_check() {
    if (options_.clock_field.empty() && are_same(part_.batch.rules(), converted_.rules())) return part_.batch;
    converted_.clear();
    for (job::PartCursor entry{part_, options_.clock_field}; !entry.done(); entry.next()) {
      if (const std::optional<Time> time = entry.clock_time()) converted_.advance(*time);
      entry.copy_to(converted_);
    }
    return converted_;
  }

  void check_batch() {
    for (const std::string& line : part_.notes) note(line);
    is_resumable_ = part_.is_resumable;
    if (part_.absence && live_clock_) go_on_after(*part_.absence);
    if (part_.was_reordered && options_.clock_field.empty()) tally_.note_reordering();
    const Batch& batch = batch_to_check();
    if (sink_.on_part) sink_.on_part(part_);
    if (live_clock_ && !batch.empty()) {
      live_clock_->before(batch, part_.backlog_until, now());
      take(checker_.apply(batch));
      live_clock_->after(now());
      warn_of_lateness();
    } else {
      expect_order(part_.is_in_order);
      Outcome outcome = checker_.apply(batch);
      expect_order(false);
      take(std::move(outcome));
    }
    commit();
  }

  /// The order of one input says nothing of the runs before and after it, or of a clock that the records do not move.
  void expect_order(bool is_in_order) {
    const Call call{Access::core(checker_)};
    const bool stands_alone = !options_.state && newest_at_start_ == window::no_time;
    call->timeline().fed().expect_order(is_in_order && stands_alone && !call->options().application_clock);
  }

  /// Returns how long to wait for input before more time should pass.
  Duration let_time_pass(const job::Moment& moment) {
    const std::optional<Duration> wait = live_clock_->let_time_pass(moment);
    const std::optional<Time> time = live_clock_->is_running() ? live_clock_->time_at(moment) : std::nullopt;
    const Duration reorder = pipeline()->timeline().reorder();
    if (time && sink_.after_checking) must_save_ |= sink_.after_checking(*time - reorder);
    commit();
    return wait.value_or(longest_wait);
  }

  /// A live run may never come to its summary, so it says at once that it is missing something.
  void warn_of_lateness() {
    const TooLate late = job::too_late_of(checker_);
    const bool has_missed = late.records > warned_of_late_;
    if ((!has_missed && live_clock_->lag() == Duration::zero()) || now().steady < next_warning_) return;
    next_warning_ = now().steady + job::between_warnings;
    warned_of_late_ = late.records;
    if (live_clock_->lag() > Duration::zero()) {
      note(fmt::format("note: the input is {} behind the clock, which ran on while it was quiet",
                       to_string(std::chrono::ceil<std::chrono::milliseconds>(live_clock_->lag()))));
    }
    if (has_missed) note("warning: " + Summary{.too_late = late}.warnings(options_.wording).front());
  }

  void take(Outcome outcome) {
    runtime::append(std::move(outcome), unhandled_);
    if (sink_.after_checking) must_save_ |= sink_.after_checking(std::nullopt);
  }

  [[nodiscard]] bool saves_before_writing() const { return options_.live && options_.state != nullptr; }

  void take_refusal(const Refusal& refusal) {
    tally_.note(refusal);
    if (sink_.results.on_refusal) {
      sink_.results.on_refusal(refusal);
    } else {
      unhandled_.refusals.push_back(refusal);
    }
  }

  void take_alarm(const AlarmEvent& event) {
    tally_.note(event);
    must_save_ = true;
    if (saves_before_writing() && !sink_.flush) {
      unsaved_alarms_.push_back(event);
    } else {
      give_alarm(event);
    }
  }

  void give_alarm(const AlarmEvent& event) {
    if (sink_.results.on_alarm) {
      sink_.results.on_alarm(event);
    } else {
      unhandled_.alarms.push_back(event);
    }
  }

  /// Has the results so far written. An alarm that cannot be made durable is written all the same.
  void commit() {
    const bool is_saved = must_save_ && saves_before_writing() && saver_.save_before_writing();
    must_save_ = false;
    for (const AlarmEvent& event : std::exchange(unsaved_alarms_, {})) give_alarm(event);
    if (sink_.flush) sink_.flush();
    if (is_saved) options_.state->mark_delivered();
  }

  void end_input(bool drains) {
    if (!options_.state) pipeline()->delivery().alarms().await_first_clock(false);
    has_ended_ = true;
    take(drains ? checker_.drain() : checker_.settle());
    commit();
  }

  void judge_suspects_before_pause() {
    Outcome outcome = pipeline()->judge_suspects_before_pause(now().system, newest_at_start_);
    take(std::move(outcome));
    commit();
  }

  /// A file can be mended and given again, so its state stays as it was. What a pipe gave must be kept.
  void end_after_failure() {
    is_cut_short_ = true;
    check_arrived();
    if (!options_.state) {
      end_input(false);
    } else if (!is_repeatable_) {
      save();
    }
  }

  Checker checker_;
  JobSink sink_;
  JobOptions options_;
  job::Tally tally_;
  job::Saver saver_;
  Outcome unhandled_;

  RecordStream* stream_ = nullptr;
  std::optional<Rules> stream_rules_;
  StreamPart part_;
  Batch converted_;
  Time newest_at_start_;
  bool is_repeatable_ = false;
  bool is_resumable_ = true;
  bool is_stopped_ = false;
  bool is_cut_short_ = false;
  bool has_ended_ = false;

  std::optional<job::LiveClock> live_clock_;
  std::uint64_t warned_of_late_ = 0;
  std::chrono::steady_clock::time_point next_warning_;

  bool must_save_ = false;
  std::vector<AlarmEvent> unsaved_alarms_;

  std::optional<job::Prefetcher> prefetcher_;
};

Job::Job(Checker checker, JobSink sink, JobOptions options)
    : impl_(std::make_unique<Impl>(std::move(checker), std::move(sink), std::move(options))) {}
Job::Job(Job&&) noexcept = default;
Job& Job::operator=(Job&&) noexcept = default;
Job::~Job() = default;

Job::Impl& Job::impl() const {
  if (!impl_) throw UsageError("this job was moved from");
  return *impl_;
}

Summary Job::run(RecordStream& stream, const std::function<void()>& between_parts) {
  return impl().run(stream, between_parts);
}

std::uint64_t Job::load(const std::vector<std::string>& contexts, RecordStream& additions,
                        std::uint64_t earlier_digest) {
  return impl().load(contexts, additions, earlier_digest);
}

void Job::deliver_to(Sink results) { impl().deliver_to(std::move(results)); }
bool Job::is_reading() const { return impl().is_reading(); }
bool Job::was_stopped() const { return impl().was_stopped(); }
std::uint64_t Job::pushed() const { return impl().pushed(); }
std::uint64_t Job::pushed_at_last_save() const { return impl().pushed_at_last_save(); }
void Job::detach() { impl().detach(); }
void Job::attach(RecordStream& stream) { impl().attach(stream); }
bool Job::step() { return impl().step(); }
Summary Job::finish() { return impl().finish(); }
void Job::stop() { impl().stop(); }
void Job::check_arrived() { impl().check_arrived(); }
std::vector<std::string> Job::reload(const Rules& rules) { return impl().reload(rules); }
void Job::rewind(Time time) { impl().rewind(time); }
void Job::retire(std::string_view field, Value value) { impl().retire(field, value); }
void Job::save_soon() { impl().save_soon(); }
void Job::save() { impl().save(); }
bool Job::is_resumable() const { return impl().is_resumable(); }
bool Job::has_ended() const { return impl().has_ended(); }
Summary Job::summary() const { return impl().summary(); }
Checker& Job::checker() { return impl().checker(); }

}  // namespace infuse
