// Where a job's input comes from. Files, pipes, Arrow tables and a service's queue are all streams.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <infuse/batch.hpp>
#include <infuse/options.hpp>

namespace infuse {

/// An input cannot be read any further. The message names the place and the cause.
class INFUSE_API ReadError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The text that a batch was read from, for a sink that writes rows as they came. Most streams leave it empty.
struct SourceText {
  struct Piece {
    enum class Kind : std::uint8_t {
      record,
      command,  ///< A change or an advance, which gets no verdict, but can be refused.
      header,
      filler,  ///< Titles, blank lines and repeats of the header.
    };

    Kind kind;
    std::uint64_t tag;
    std::size_t size;
  };

  std::string text;
  std::vector<Piece> pieces;  ///< Each entry of the batch has one record or command among these, in the same order.

  /// An empty piece is left out.
  void add(Piece::Kind kind, std::uint64_t tag, std::string_view piece) {
    if (piece.empty()) return;
    text += piece;
    pieces.push_back({kind, tag, piece.size()});
  }
};

/// A stretch of a stream. A record that could not be read travels in the batch, by `Batch::refuse`.
struct INFUSE_API StreamPart {
  explicit StreamPart(const Rules& rules) : batch(rules) {}

  /// A part of about so many entries is checked quickly, and takes little memory.
  static constexpr std::size_t enough_entries = 8192;

  Batch batch;
  std::vector<std::string> notes;  ///< They tell people what was passed over, assumed or never found.
  SourceText source;
  std::optional<double> progress;  ///< How much of the input has been read, from 0 to 1, if its size is known.

  /// The stream has moved records, to put them in order of time.
  bool was_reordered = false;

  /// The whole stream is in order of time, so no record will be late. Knowing that saves the checker some work.
  bool is_in_order = false;

  /// If the state were saved after this part, the input could go on from the next record. While sorting, it could not.
  bool is_resumable = true;

  /// A time in which a live stream could hear nothing, as when its broker was down. Both ends are the system's times.
  struct Absence {
    Time from;  ///< When the last record before it arrived.
    Time to;
  };

  /// It came before the batch. The job goes on as after a restart, so it makes no device look silent. The stream must
  /// not be `quiet` again until it has given the backlog, which is all that waited for it meanwhile.
  std::optional<Absence> absence;

  /// More of a backlog may follow, with times before this. So later records do not move the system's clock yet.
  std::optional<Time> backlog_until;

  [[nodiscard]] bool empty() const { return batch.empty() && notes.empty() && source.pieces.empty(); }

  /// It keeps the memory for the next use.
  void clear();
};

/// What a stream may need to know of its job.
struct StreamContext {
  Rules rules;
  bool is_live = false;
  bool keeps_state = false;
  std::string clock_field = {};  ///< If it is not empty, this field gives the order, in place of a record's own time.
  std::optional<Duration> max_jump = default_max_jump;
  std::optional<Time> clock = std::nullopt;
  std::uint64_t pushed = 0;  ///< The next record's position is one more than this.
};

/// One thread uses a stream at a time. Unless the checker has `threads = 1`, a job may read ahead on a thread of its
/// own.
class INFUSE_API RecordStream {
 public:
  enum class Status : std::uint8_t {
    more,   ///< The part has the next stretch. It may be empty, if the stream is busy with something long.
    quiet,  ///< Nothing has arrived that has not been given. Only then does a live job let time pass.
    ended,
    not_listening,  ///< It has nothing, and cannot tell whether anything was sent. No time passes.
  };

  virtual ~RecordStream() = default;

  /// It is called once, before the first `read`.
  virtual void start(const StreamContext& /*context*/) {}

  /// Fills an empty part, and waits no longer than `patience` for something to arrive. If the input fails, it gives all
  /// that came before, and then throws ReadError.
  virtual Status read(StreamPart& part, Duration patience) = 0;

  /// From now on it reads no more input. It still gives what it has read, and then ends. It returns false if it will
  /// come to the end of its input all the same.
  virtual bool stop() { return false; }

  /// The rules are about to be reloaded. It throws if it cannot read by these, and is then given the old ones again. A
  /// batch that was made for earlier rules is still taken, with its fields matched by name.
  virtual void set_rules(const Rules& /*rules*/) {}

  /// Whether the input has an end and could be given again, as a file can and a pipe cannot.
  [[nodiscard]] virtual bool is_repeatable() const { return false; }

  /// It says, for messages, where the record with this tag came from, as in `rooms.csv:17`. It is empty if the tag does
  /// not say.
  [[nodiscard]] virtual std::string place_of(std::uint64_t /*tag*/) const { return {}; }
};

/// Merges streams by time. At a tie the earlier stream goes first, and what has no time goes as soon as it is next in
/// its stream. In a live job, a quiet stream is waited for only a tenth of a second, and one that is not listening
/// counts as quiet.
[[nodiscard]] INFUSE_API std::unique_ptr<RecordStream> merge_by_time(
    std::vector<std::unique_ptr<RecordStream>> streams);

}  // namespace infuse
