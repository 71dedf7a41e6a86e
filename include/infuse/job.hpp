#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <infuse/state_file.hpp>
#include <infuse/stream.hpp>
#include <infuse/summary.hpp>

namespace infuse {

/// Where a job's results go. Every function is optional, and is called on the thread that runs the job.
struct JobSink {
  /// What this has no function for goes to the checker's own sink, or else to `Summary::unhandled`.
  Sink results = {};

  /// Takes a line for people, such as a stream's note or the news that a save has failed.
  std::function<void(const std::string&)> on_note = nullptr;

  /// Sees each part before it is checked, and may take its text.
  std::function<void(StreamPart&)> on_part = nullptr;

  /// It is called after each call of the checker. While a live input is quiet, it is given the time that has come. It
  /// returns true if the sink now has results of its own that must be durable before they are written, as alarms must.
  std::function<bool(std::optional<Time> idle_time)> after_checking = nullptr;

  /// Writes the results so far. In a live job with a state, a sink that has this must write nothing in between.
  std::function<void()> flush = nullptr;

  /// Gives the bytes to save with the state. If they hold what is not yet flushed, `StateFile::is_delivered` tells the
  /// next run whether to write that again.
  std::function<std::string()> bookmark = nullptr;

  /// It is told whether the save that took the last bookmark has worked.
  std::function<void(bool is_saved)> after_saving = nullptr;
};

struct JobOptions {
  /// The input is arriving now, so time passes while it is quiet. With `Options::application_clock` and no
  /// `clock_field`, that is the system's time. Otherwise it runs on from the newest record.
  bool live = false;

  /// With `Options::application_clock`, this time field moves the clock, before each record that has it.
  std::string clock_field = {};

  /// At the end of the input, the clock moves past all that is due.
  bool drain = false;

  /// The job saves to it every so often, and at the end. It must outlive the job.
  const StateFile* state = nullptr;
  Duration save_every = std::chrono::minutes{1};

  /// With a state, the records that are kept back at the end of the input stay in it, unless this or `drain` is set.
  bool finish = false;

  Summary::Wording wording = {};

  // A test can give a job clocks of its own.
  std::function<Time()> system_time = nullptr;
  std::function<std::chrono::steady_clock::time_point()> steady_time = nullptr;
};

/// Takes a checker through a stream of records. It decides how time passes and what the end of the input means, saves
/// and reloads, and sums up what was checked. The command, `Service` and Python all run on it.
///
/// One thread uses a job at a time. Its calls throw what the checker, the stream and the sink throw.
class INFUSE_API Job {
 public:
  explicit Job(Checker checker, JobSink sink = {}, JobOptions options = {});
  Job(Job&&) noexcept;
  Job& operator=(Job&&) noexcept;
  ~Job();

  /// Checks all of the stream, and finishes. If the stream fails, what came before is checked, and ReadError is thrown.
  /// `between_parts` is called at least ten times a second while the input is quiet, and may stop, save or reload the
  /// job.
  Summary run(RecordStream& stream, const std::function<void()>& between_parts = nullptr);

  /// Makes these managed contexts hold what the stream adds to them, in one step. Elements that are unchanged stay as
  /// they are. It returns a digest of the additions, and does nothing if that is `earlier_digest`. A bad element or a
  /// repeated id throws ReadError, and changes nothing.
  std::uint64_t load(const std::vector<std::string>& contexts, RecordStream& additions,
                     std::uint64_t earlier_digest = 0);

  // These three are the parts of `run`, for a caller that has something to do between them.

  /// The stream must last until it has ended or is detached, or else for as long as the job.
  void attach(RecordStream& stream);

  /// Checks the next part, or lets time pass for a moment. It returns false once the stream has ended.
  bool step();

  /// Ends the input: held records get their verdicts, or stay in the state, which is saved.
  Summary finish();

  /// Lets go of the stream before it has ended, which waits for any thread that is reading ahead. What that has read is
  /// lost.
  void detach();

  /// The stream is to read no more. What it has read is still checked.
  void stop();

  /// Under the system's time, checks the records that wait only because more of a backlog might have followed them.
  void check_arrived();

  /// As `Checker::reload`, for the stream too. It returns the contexts that start with only a part of their history.
  std::vector<std::string> reload(const Rules& rules);

  /// As `Checker::rewind`.
  void rewind(Time time);

  /// As `Checker::retire`, once all that has arrived is checked.
  void retire(std::string_view field, Value value);

  /// Flushes the results, and then saves the state.
  void save();

  /// The next step saves the state, as if `save_every` had passed.
  void save_soon();

  /// Whether a save or a reload may come now. It may not while the stream is sorting.
  [[nodiscard]] bool is_resumable() const;

  /// Whether a stream is attached and has not ended.
  [[nodiscard]] bool is_reading() const;

  /// Whether `stop` has ended the input early.
  [[nodiscard]] bool was_stopped() const;

  /// Whether the input has ended for good, so that nothing is kept back for a later run.
  [[nodiscard]] bool has_ended() const;

  /// How many records have been pushed in all the runs on this state, and how many of those the state file covers. The
  /// input can be given again from the record after that.
  [[nodiscard]] std::uint64_t pushed() const;
  [[nodiscard]] std::uint64_t pushed_at_last_save() const;

  /// It sums up the run so far, without `unhandled`.
  [[nodiscard]] Summary summary() const;

  /// Replaces `JobSink::results`. Use it in place of `Checker::deliver_to`, since the job must see the alarms first.
  void deliver_to(Sink results);

  [[nodiscard]] Checker& checker();

 private:
  class Impl;
  [[nodiscard]] Impl& impl() const;

  std::unique_ptr<Impl> impl_;
};

}  // namespace infuse
