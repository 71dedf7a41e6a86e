#pragma once

#include <infuse/job.hpp>

#include "cli/messages.hpp"

namespace infuse::cli {

/// A subcommand that reads data is a sink for a run. It overrides what it needs.
class Subcommand {
 public:
  virtual ~Subcommand() = default;

  virtual void on_event(const Event& /*event*/) {}
  virtual void on_alarm(const AlarmEvent& /*event*/) {}
  virtual void on_verdict(const Verdict& /*verdict*/) {}
  virtual void on_refusal(const Refusal& /*refusal*/) {}

  /// If it does, the run says nothing of each refusal itself.
  [[nodiscard]] virtual bool tells_of_refusals() const { return false; }

  // These are as in JobSink.
  virtual void on_part(StreamPart& /*part*/) {}
  virtual bool after_checking(std::optional<Time> /*idle_time*/) { return false; }
  virtual void flush() {}
  virtual void after_saving(bool /*is_saved*/) {}

  /// It is called at least ten times a second while the input is quiet.
  virtual void between_parts() {}

  /// Adds what it needs to go on after a restart.
  virtual void add_to(Bookmark& /*bookmark*/) {}

  // The events of a reload come between these two. `loaded` is the one that goes on afterwards.
  virtual void before_reload(const LoadedRules& /*other*/) {}
  virtual void after_reload(const LoadedRules& /*set of rules*/, const Checker& /*checker*/) {}

  /// For SIGHUP, which also reloads whatever else it runs by. `reload_rules` is null if the rules have not changed. If
  /// this throws, nothing has changed.
  virtual void reload(const std::function<void()>& reload_rules) {
    if (reload_rules) reload_rules();
  }

  /// It says whether all that SIGHUP asks for has worked.
  virtual void after_hangup(bool /*has_worked*/) {}
};

/// Gives a job what the command line asks for: its files, its state, and an answer to signals.
class Run {
 public:
  Run(Setup& setup, Subcommand& subcommand, Messages& messages, ResultBuffer& out);

  /// Goes on from the state, if there is one. If that has other rules, they are reloaded here.
  void resume();

  /// Loads, reads and checks everything, and tells the summary's warnings and notes. What was read is checked, even if
  /// the rest cannot be. With a transcriber, the parts have their text.
  Summary read(const std::shared_ptr<io::Transcriber>& transcriber = nullptr);

  /// The same for an input that is no file.
  Summary read(RecordStream& stream);

  [[nodiscard]] Job& job() { return job_; }

  /// It has the refusals and the subcommand's results.
  [[nodiscard]] Sink results();

  /// Whether all the input has been read, so that the next save is the last.
  [[nodiscard]] bool is_ending() const { return has_started_ && !job_.is_reading(); }

  /// The reader has had enough, as `head` has. A finding stands, but what was not read cannot pass for sound.
  [[nodiscard]] Exit exit_after_closed_output(bool has_found) const;

 private:
  JobSink job_sink();
  JobOptions job_options() const;
  std::string bookmark();
  void load(bool again);
  void answer_signals();
  void reload(const LoadedRules& loaded);

  // These two return whether it has worked.
  bool read_rules_again();
  bool load_again();

  void tell_what_is_saved();

  Setup& setup_;
  const CheckArguments& arguments_;
  Subcommand& subcommand_;
  Messages& messages_;
  ResultBuffer& out_;
  std::uint64_t load_digest_;
  std::uint64_t entries_ = 0;
  bool has_started_ = false;
  std::unique_ptr<RecordStream> stream_;
  Job job_;
};

}  // namespace infuse::cli
