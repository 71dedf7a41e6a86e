#include "cli/run.hpp"

#include <algorithm>

#include "cli/interrupt.hpp"

#include <infuse/checker.hpp>

namespace infuse::cli {

Run::Run(Setup& setup, Subcommand& subcommand, Messages& messages, ResultBuffer& out)
    : setup_(setup),
      arguments_(setup.arguments),
      subcommand_(subcommand),
      messages_(messages),
      out_(out),
      load_digest_(setup.earlier ? setup.earlier->loaded : 0),
      job_(std::move(setup.checker), job_sink(), job_options()) {}

Sink Run::results() {
  return {.on_event = [this](const Event& event) { subcommand_.on_event(event); },
          .on_refusal =
              [this](const Refusal& refusal) {
                if (!subcommand_.tells_of_refusals()) messages_.tell(refusal);
                subcommand_.on_refusal(refusal);
              },
          .on_alarm = [this](const AlarmEvent& event) { subcommand_.on_alarm(event); },
          .on_verdict = [this](const Verdict& verdict) { subcommand_.on_verdict(verdict); }};
}

JobSink Run::job_sink() {
  return {.results = results(),
          .on_note = [this](const std::string& line) { messages_.console().say(line); },
          .on_part =
              [this](StreamPart& part) {
                entries_ += part.batch.size();
                if (part.progress) messages_.console().show_progress(entries_, *part.progress);
                subcommand_.on_part(part);
              },
          .after_checking = [this](std::optional<Time> idle_time) { return subcommand_.after_checking(idle_time); },
          .flush =
              [this] {
                subcommand_.flush();
                out_.flush();
              },
          .bookmark = [this] { return bookmark(); },
          .after_saving = [this](bool is_saved) { subcommand_.after_saving(is_saved); }};
}

JobOptions Run::job_options() const {
  return {.live = arguments_.is_live(),
          .clock_field = clock_field_of(arguments_, setup_.loaded.rules),
          .drain = arguments_.drain,
          .state = setup_.state_file ? &*setup_.state_file : nullptr,
          .save_every = arguments_.save_every,
          .finish = arguments_.finish,
          .wording = messages_.wording()};
}

std::string Run::bookmark() {
  Bookmark bookmark{.files = *setup_.sources.names,
                    .clock = arguments_.clock.value_or(""),
                    .shown_alarms = setup_.loaded.shown_alarms,
                    .loaded = load_digest_,
                    .unwritten = out_.pending};
  subcommand_.add_to(bookmark);
  sync_results();
  return encode(bookmark);
}

void Run::resume() {
  if (!setup_.earlier) return;
  const Checker& checker = job_.checker();
  const Options& options = arguments_.options;
  std::string note = "note: going on after " + counted(job_.pushed(), "record");
  if (checker.clock()) note += ", at " + to_string(*checker.clock());
  if (options.reorder > Duration::zero()) note += ", with --reorder " + to_string(options.reorder);
  if (options.max_jump != default_max_jump)
    note += ", with --max-jump " + (options.max_jump ? to_string(*options.max_jump) : "none");
  messages_.console().say(io::located(*arguments_.state, 0, note));

  // The earlier run was killed between saving these and writing them.
  if (!setup_.earlier->unwritten.empty() && !setup_.state_file->is_delivered()) {
    out_.pending = setup_.earlier->unwritten;
    out_.flush();
    setup_.state_file->mark_delivered();
  }

  const LoadedRules saved{checker.rules(), setup_.earlier->shown_alarms};
  if (saved.rules.is_same_as(setup_.loaded.rules)) {
    subcommand_.after_reload(setup_.loaded, checker);
  } else {
    subcommand_.before_reload(saved);
    try {
      reload(LoadedRules{setup_.loaded});
    } catch (const UsageError& error) {
      throw io::InputError(*arguments_.state, 0, error.what());
    }
  }
  if (arguments_.rewind) job_.rewind(*arguments_.rewind);
}

Summary Run::read(const std::shared_ptr<io::Transcriber>& transcriber) {
  stream_ = io::open_inputs(setup_.sources.inputs, arguments_.reading.sort, setup_.sources.names, transcriber);
  return read(*stream_);
}

Summary Run::read(RecordStream& stream) {
  try {
    load(false);
    stop_on_interrupt();
    has_started_ = true;
    Summary summary = job_.run(stream, [this] {
      answer_signals();
      subcommand_.between_parts();
    });
    messages_.tell(summary);
    return summary;
  } catch (const ReadError&) {
    tell_what_is_saved();
    throw;
  } catch (const OutputClosed&) {
    tell_what_is_saved();
    throw;
  }
}

Exit Run::exit_after_closed_output(bool has_found) const {
  Summary summary = job_.summary();
  summary.is_cut_short = !has_found && !job_.has_ended();
  return exit_of(summary.status(has_found));
}

void Run::tell_what_is_saved() {
  if (!arguments_.state) return;
  messages_.console().say(io::located(*arguments_.state, 0,
                                      fmt::format("note: the run ended early, and this covers {} of all runs",
                                                  counted(job_.pushed_at_last_save(), "record"))));
}

/// Files that have not changed are not loaded again, so what the data has since done to their contexts stays.
void Run::load(bool again) {
  const io::Input& files = setup_.sources.loads;
  if (files.empty()) return;
  const auto cannot_be_read_again = [](const io::DataFile& file) { return file.is_pipe() || !file.path; };
  if (again && std::ranges::any_of(files, cannot_be_read_again))
    throw ReadError("--load has a pipe, which cannot be read again");
  std::vector<std::string> contexts;
  for (const io::DataFile& file : files) contexts.push_back(file.reading.context);
  const std::uint64_t digest = job_.load(contexts, *io::open_files(files, setup_.sources.names, nullptr), load_digest_);
  if (again)
    messages_.console().say(digest == load_digest_ ? "note: the files to load have not changed"
                                                   : "note: the files to load have been read again");
  load_digest_ = digest;
}

void Run::answer_signals() {
  messages_.let_time_pass();
  if (take_interrupt()) job_.stop();
  if (!job_.is_resumable() || !take_hangup()) return;
  const bool has_read_rules = read_rules_again();
  const bool has_loaded = load_again();
  subcommand_.after_hangup(has_read_rules && has_loaded);
}

bool Run::load_again() {
  try {
    load(true);
    return true;
  } catch (const ReadError& error) {
    messages_.console().say(
        fmt::format("{}\nnote: the files were not loaded again, and their contexts stay as they were", error.what()));
  } catch (const UsageError& error) {
    messages_.console().say(fmt::format("note: the files were not loaded again, since {}", error.what()));
  }
  return false;
}

void Run::reload(const LoadedRules& loaded) {
  const Rules before = job_.checker().rules();
  const auto starts_empty = [&](const ContextInfo& context) {
    const auto old = std::ranges::find(before.contexts(), context.name, &ContextInfo::name);
    return context.managed && (old == before.contexts().end() || !old->managed);
  };
  if (std::ranges::any_of(loaded.rules.contexts(), starts_empty)) load_digest_ = 0;
  subcommand_.before_reload(loaded);
  setup_.loaded = loaded;  // The job may save before it returns.
  const std::vector<std::string> partial = job_.reload(loaded.rules);
  subcommand_.after_reload(loaded, job_.checker());
  messages_.console().say(io::located(arguments_.rules.path, 0, "note: these rules have been reloaded"));
  for (const std::string& context : partial) {
    messages_.console().say(
        syntax::printable(fmt::format("note: {} is new or changed, so it starts without its full history", context)));
  }
}

bool Run::read_rules_again() {
  const LoadedRules old = setup_.loaded;
  try {
    const LoadedRules loaded = load_rules(arguments_);
    if (loaded.rules.is_same_as(old.rules)) {
      messages_.console().say(io::located(arguments_.rules.path, 0, "note: these rules have not changed"));
      subcommand_.reload(nullptr);
      return true;
    }
    for (const std::string& warning : warnings(loaded.rules)) messages_.console().say("warning: " + warning);
    clock_field_of(arguments_, loaded.rules);
    subcommand_.reload([&] { reload(loaded); });
    return true;
  } catch (const std::exception& error) {
    if (!job_.checker().rules().is_same_as(old.rules)) throw;  // It was the writing that failed.
    setup_.loaded = old;
    subcommand_.after_reload(old, job_.checker());
    messages_.console().say(fmt::format("{}\nnote: the rules were not reloaded, and the old ones go on", error.what()));
    return false;
  }
}

}  // namespace infuse::cli
