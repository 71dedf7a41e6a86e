// What merging, sorting and the readers need in order to take a stream's parts apart.
#pragma once

#include <array>
#include <map>
#include <span>

#include <infuse/stream.hpp>

namespace infuse::job {

/// A part of a file is full once it has come from so many bytes, even if it has few entries.
constexpr std::uint64_t bytes_per_part = std::uint64_t{128} << 10;

/// Walks through the entries of a part, each with its text. A group is one entry. The part must outlive it.
class INFUSE_API PartCursor {
 public:
  /// If `clock_field` is not empty, a record that has a value there has that for its time.
  PartCursor(const StreamPart& part, std::string_view clock_field);

  [[nodiscard]] bool done() const;
  void next();

  /// That of a sound record or of an advance, or else `Time::min()`.
  [[nodiscard]] Time time() const;

  /// The value of the clock's field, if it is a sound record and has one.
  [[nodiscard]] std::optional<Time> clock_time() const;

  /// The number of its record type, if it is a sound record.
  [[nodiscard]] std::optional<std::size_t> record_type() const;

  /// Whether it is a record to push, sound or not.
  [[nodiscard]] bool is_push() const;

  /// Whether it is a record or a change that could not be read.
  [[nodiscard]] bool is_refused() const;
  [[nodiscard]] std::uint64_t tag() const;

  /// Its record type, if it is a sound record or addition. Only such an entry has values to give.
  [[nodiscard]] const RecordInfo* record() const;
  [[nodiscard]] std::string id() const;
  [[nodiscard]] Value value(std::size_t field) const;

  /// Moves on the text that stands before the entry, or at the end all that is left.
  void pass_other_text(StreamPart& to);

  /// Appends the entry. If the batch is for other rules, all is matched by name, and what does not fit is refused.
  void copy_to(Batch& batch) const;

  /// Appends the entry with its text. It returns about how many bytes that took.
  std::size_t copy_to(StreamPart& to) const;

  /// Appends the entry and its text as bytes, which only this process can read, and only under the same rules.
  void pack(std::string& bytes) const;

 private:
  [[nodiscard]] std::optional<SourceText::Piece> piece() const;

  const StreamPart* part_;
  std::vector<std::optional<std::size_t>>
      clock_fields_;  // For each record type, it has the place of the clock's field.
  std::size_t input_ = 0;
  std::size_t piece_ = 0;
  std::size_t text_offset_ = 0;
};

/// Appends what `PartCursor::pack` wrote.
INFUSE_API void unpack(std::string_view bytes, StreamPart& to);

/// Gives each pushed record that has no id its position, counting on from `pushed`.
INFUSE_API void number_records(Batch& batch, std::uint64_t& pushed);

/// Takes the entries that could not be read out of the batch, and the refusals of single values.
INFUSE_API std::vector<Refusal> take_refusals(Batch& batch);

/// Finds the records of a finished input whose times are wrong, before sorting hides where they stood.
///
/// Times fall into clusters, with gaps of more than `max_jump` between them. One or two records in a row are strays if
/// they are in none of the main clusters, and the records around them go on as if they were not there.
class INFUSE_API StrayFinder {
 public:
  struct Stray {
    Time time;
    Time neighbour;  ///< The time of a sound record beside it.
  };

  explicit StrayFinder(Duration max_jump) : max_jump_(max_jump) {}

  /// The records of one type, in the order of the input. `position` is the caller's name for the record.
  void add(Time time, std::uint64_t position);

  /// It gives the strays by their positions. If an earlier run has set the clock, the first record needs no others to
  /// agree with it.
  [[nodiscard]] std::map<std::uint64_t, Stray> finish(bool has_clock);

 private:
  /// Consecutive records with no jump between them.
  struct Run {
    std::uint64_t number = 0;
    std::uint64_t length = 0;
    Time earliest;
    Time latest;
    std::optional<Time> before;  ///< The time of the record before it.
    std::optional<Time> after;
    std::array<std::pair<std::uint64_t, Time>, 2> records = {};  ///< The positions and times of its first records.
  };

  struct Cluster {
    Time latest;
    std::uint64_t records = 0;
    bool is_believed = false;
    std::vector<Run> short_runs = {};  ///< They are forgotten once it is believed.
  };

  void end_run();
  Cluster& cluster_at(Time time);
  [[nodiscard]] bool interrupts_a_larger_cluster(const Run& run);
  [[nodiscard]] bool is_out_of_place(const Run& run, std::span<const Run> stretch, bool has_clock);

  Duration max_jump_;
  Run run_;
  Time last_;
  std::uint64_t records_ = 0;
  std::map<Time, Cluster> clusters_;  // They are ordered by their earliest time.
};

/// Has the batch's last record refused as this stray, unless it is refused already.
INFUSE_API void refuse_last_as_stray(Batch& batch, const StrayFinder::Stray& stray);

}  // namespace infuse::job
