// Merges streams by time. The entry that goes next is the earliest of those at the streams' heads, so it must wait for
// a stream that has none at hand. In a live job it waits only for a moment.
#include <algorithm>
#include <deque>

#include "window/jump_guard.hpp"

#include "job/parts.hpp"

namespace infuse {
namespace {

using Steady = std::chrono::steady_clock;

/// A live stream that has just given a record is waited for this long, so that backlogs are merged by time.
constexpr Duration live_patience = std::chrono::milliseconds{100};

/// Only one stream can be waited on at a time, so the others are looked at this often.
constexpr Duration between_looks = std::chrono::milliseconds{10};

/// One of the merged streams, and what has been read from it.
class MergeInput {
 public:
  explicit MergeInput(std::unique_ptr<RecordStream> stream) : stream_(std::move(stream)) {}

  [[nodiscard]] RecordStream& stream() const { return *stream_; }
  [[nodiscard]] bool has_head() const { return !parts_.empty(); }
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  [[nodiscard]] bool is_quiet() const { return is_quiet_; }
  [[nodiscard]] Time head_time() const { return times_.front(); }
  [[nodiscard]] std::optional<double> progress() const { return progress_; }
  [[nodiscard]] bool is_resumable() const { return is_resumable_; }
  [[nodiscard]] Steady::time_point last_active() const { return last_active_; }

  /// The times of the head and of the records after it, as far as they have been read.
  [[nodiscard]] const std::deque<Time>& times() const { return times_; }

  /// Reads one more part. Its notes go straight to `out`.
  RecordStream::Status read(const StreamContext& context, Duration patience, StreamPart& out) {
    auto part = std::make_unique<StreamPart>(context.rules);
    RecordStream::Status status = stream_->read(*part, patience);
    if (status == RecordStream::Status::not_listening) status = RecordStream::Status::quiet;
    has_ended_ = status == RecordStream::Status::ended;
    is_quiet_ = status == RecordStream::Status::quiet;
    if (status != RecordStream::Status::more) return status;
    std::ranges::move(part->notes, std::back_inserter(out.notes));
    out.was_reordered |= part->was_reordered;
    if (part->absence) out.absence = part->absence;
    progress_ = part->progress;
    is_resumable_ = part->is_resumable;
    last_active_ = Steady::now();
    const job::PartCursor cursor{*part, context.clock_field};
    for (job::PartCursor entry = cursor; !entry.done(); entry.next()) times_.push_back(entry.time());
    parts_.push_back({std::move(part), cursor});
    find_head(out);
    return status;
  }

  /// Returns about how many bytes it added.
  std::size_t move_head_to(StreamPart& out) {
    const std::size_t bytes = parts_.front().cursor.copy_to(out);
    parts_.front().cursor.next();
    times_.pop_front();
    find_head(out);
    return bytes;
  }

 private:
  struct OpenPart {
    std::unique_ptr<StreamPart> part;
    job::PartCursor cursor;
  };

  void find_head(StreamPart& out) {
    for (; !parts_.empty(); parts_.pop_front()) {
      parts_.front().cursor.pass_other_text(out);
      if (!parts_.front().cursor.done()) return;
    }
  }

  std::unique_ptr<RecordStream> stream_;
  std::deque<OpenPart> parts_;
  std::deque<Time> times_;
  bool has_ended_ = false;
  bool is_quiet_ = false;
  bool is_resumable_ = true;
  std::optional<double> progress_;
  Steady::time_point last_active_ = Steady::now();
};

class MergedStream final : public RecordStream {
 public:
  explicit MergedStream(std::vector<std::unique_ptr<RecordStream>> streams) {
    for (std::unique_ptr<RecordStream>& stream : streams) inputs_.emplace_back(std::move(stream));
  }

  void start(const StreamContext& context) override {
    context_ = context;
    for (const MergeInput& input : inputs_) input.stream().start(context);
  }

  Status read(StreamPart& part, Duration patience) override {
    if (failure_) std::rethrow_exception(failure_);
    Status status = Status::more;
    try {
      status = fill(part, Steady::now() + patience);
    } catch (const ReadError&) {
      failure_ = std::current_exception();
    }
    part.is_resumable = std::ranges::all_of(inputs_, &MergeInput::is_resumable);
    if (is_repeatable()) {
      part.progress = 0;
      for (const MergeInput& input : inputs_)
        *part.progress += input.progress().value_or(0) / static_cast<double>(inputs_.size());
    }
    return part.empty() ? status : Status::more;
  }

  bool stop() override {
    bool ends_early = false;
    for (const MergeInput& input : inputs_) ends_early |= input.stream().stop();
    return ends_early;
  }

  void set_rules(const Rules& rules) override {
    context_->rules = rules;
    for (const MergeInput& input : inputs_) input.stream().set_rules(rules);
  }

  [[nodiscard]] bool is_repeatable() const override {
    return std::ranges::all_of(inputs_, [](const MergeInput& input) { return input.stream().is_repeatable(); });
  }

  [[nodiscard]] std::string place_of(std::uint64_t tag) const override {
    return inputs_.empty() ? "" : inputs_.front().stream().place_of(tag);
  }

 private:
  Status fill(StreamPart& part, Steady::time_point deadline) {
    const Steady::time_point busy_until = Steady::now() + live_patience;  // A stream may give empty parts for long.
    for (std::size_t bytes = 0; part.batch.size() < StreamPart::enough_entries && bytes < job::bytes_per_part;) {
      MergeInput* const awaited = first_awaited();
      MergeInput* const next = awaited ? nullptr : next_to_go();
      if (next) {
        bytes += next->move_head_to(part);
        continue;
      }
      if (!awaited && std::ranges::all_of(inputs_, &MergeInput::has_ended)) return Status::ended;
      const Duration left = part.empty() ? std::chrono::ceil<Duration>(deadline - Steady::now()) : Duration::zero();
      const Status status = context_->is_live ? read_live(part, left) : read_one(*awaited, part, left);
      if (status == Status::more && Steady::now() > busy_until) return Status::more;
      if (status != Status::quiet) continue;
      if (!context_->is_live) return Status::quiet;

      // No time may pass while a record waits here for its turn.
      if (std::ranges::any_of(inputs_, &MergeInput::has_head)) {
        if (!part.empty() && first_awaited()) return Status::more;
        deadline = Steady::now() + between_looks;
      } else if (left <= Duration::zero()) {
        return Status::quiet;
      }
    }
    return Status::more;
  }

  Status read_one(MergeInput& input, StreamPart& part, Duration patience) {
    return input.read(*context_, std::max(patience, Duration::zero()), part);
  }

  /// It is quiet only if all of them are.
  Status read_live(StreamPart& part, Duration patience) {
    Status status = Status::quiet;
    for (MergeInput& input : inputs_) {
      if (input.has_head() || input.has_ended()) continue;
      const Status own = read_one(input, part, std::min(patience, between_looks));
      if (own != Status::quiet) status = own;
      patience = Duration::zero();
    }
    looked_at_ = Steady::now();
    return status;
  }

  /// A stream that must be read before any entry can go.
  MergeInput* first_awaited() {
    for (MergeInput& input : inputs_) {
      if (input.has_ended()) continue;
      if (!input.has_head() && (!context_->is_live || is_worth_waiting_for(input))) return &input;
      if (!context_->is_live && is_jump(input) && input.times().size() < window::records_that_agree) return &input;
    }
    return nullptr;
  }

  /// No entry waits longer than the patience, so one that is far ahead holds up nothing behind it.
  [[nodiscard]] bool is_worth_waiting_for(const MergeInput& empty) const {
    if (!empty.is_quiet() || Steady::now() > looked_at_ + between_looks) return true;
    return std::ranges::all_of(inputs_, [&](const MergeInput& input) {
      return (&input != &empty && !input.has_head()) || looked_at_ < input.last_active() + live_patience;
    });
  }

  /// Whether its head is far ahead of another stream's.
  [[nodiscard]] bool is_jump(const MergeInput& input) const {
    if (!context_->max_jump || !input.has_head() || input.head_time() == Time::min()) return false;
    return std::ranges::any_of(inputs_, [&](const MergeInput& other) {
      return other.has_head() && is_far_behind(other.head_time(), input.head_time());
    });
  }

  [[nodiscard]] bool is_far_behind(Time time, Time other) const {
    return time != Time::min() && other - time > *context_->max_jump;
  }

  /// A stray time would hold up its stream until all the rest of that was late. So it goes at once, to be refused.
  [[nodiscard]] bool has_stray_head(const MergeInput& input) const {
    if (!is_jump(input)) return false;
    const std::deque<Time>& times = input.times();
    const auto count = static_cast<std::ptrdiff_t>(std::min(times.size(), window::records_that_agree));
    return std::any_of(times.begin(), times.begin() + count,
                       [&](Time later) { return is_far_behind(later, times.front()); });
  }

  MergeInput* next_to_go() {
    MergeInput* earliest = nullptr;
    for (MergeInput& input : inputs_) {
      if (has_stray_head(input)) return &input;
      if (input.has_head() && (!earliest || input.head_time() < earliest->head_time())) earliest = &input;
    }
    return earliest;
  }

  std::deque<MergeInput> inputs_;
  std::optional<StreamContext> context_;
  Steady::time_point looked_at_;  // When the live streams that have no head were last read.
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<RecordStream> merge_by_time(std::vector<std::unique_ptr<RecordStream>> streams) {
  if (streams.size() == 1) return std::move(streams.front());
  return std::make_unique<MergedStream>(std::move(streams));
}

}  // namespace infuse
