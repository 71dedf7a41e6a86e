#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include <infuse/batch.hpp>

#include "cli/input_file.hpp"
#include "cli/sources.hpp"
#include "cli/transcriber.hpp"
#include "io/sorter.hpp"

namespace infuse::cli {

/// Something that a reader refused.
struct Rejected {
  std::size_t index;  ///< It came before this one of the batch.
  io::Place place;
  io::BadRecord fault;
};

/// A stretch of the input.
struct Parcel {
  Batch batch;
  std::vector<Rejected> rejected;
  std::vector<std::string> notes;
  Transcript transcript;         ///< If it was asked for.
  std::uint64_t bytes_read = 0;  ///< So far, in all.
  std::int64_t pushed = 0;       ///< Likewise.

  /// If it fills the managed contexts and does nothing else, a digest of what their files hold.
  std::optional<std::uint64_t> load;
};

/// Reads the files into parcels: first those to load; then the plain ones one after another, merged by time with each
/// that was given as TYPE=FILE. With `--sort`, that order only numbers the records and settles ties.
class Feeder {
 public:
  /// Takes a parcel when it is full or the input is quiet. It may leave another in its place, which is then emptied.
  using Deliver = std::function<void(Parcel&)>;

  /// Where an earlier run left off.
  struct Start {
    std::int64_t pushed = 0;
    bool transcribes = false;
    std::optional<io::Form> form;                              ///< Of the transcript so far.
    std::map<const ContextInfo*, std::vector<Record>> loaded;  ///< What the contexts to load hold already.
  };

  Feeder(const Rules& rules, const Sources& sources, const Start& start, Deliver deliver,
         InputFile::WhenQuiet when_quiet);

  /// False if it was stopped before the end. All that it read has been delivered, even if it throws.
  bool run();

  /// Whether all that it has read is now delivered or still to come, so that a save or a reload can come between.
  [[nodiscard]] bool can_pause() const { return !is_loading_ && !sorter_; }

  /// From one of its callbacks, after the sources. If it throws, it must be given the old rules again.
  void rebind(const Rules& rules);

 private:
  /// Files that are read in turn, and the entry that comes next from them.
  struct Stream {
    std::deque<std::size_t> files;
    std::unique_ptr<io::Reader> reader;
    io::Entry entry;
    Time newest = Time::min();
    std::optional<io::Entry> following;  // if it had to be read ahead
    Fields kept;                         // the entry's text, in that case
    std::vector<Rules> earlier_rules;    // which those two may have been read by
  };

  /// Of one managed context.
  struct Loading {
    std::set<std::string> ids;
    std::map<std::string, std::string> stale;  // what it holds and no row has named yet, by id
  };

  void load();
  std::uint64_t load(std::size_t file, Loading& loading, std::uint64_t digest, Batch& changes);
  void merge();
  void merge_live();
  [[nodiscard]] Time merge_time(const io::Entry& entry) const;
  [[nodiscard]] Value receipt_of(const io::Entry& entry) const;
  void take(const Stream& stream);
  void take_rest_of_file(Stream& stream);
  bool advance(Stream& stream);
  void refuse_if_stray(Stream& stream, Duration max_jump) const;
  std::unique_ptr<io::Reader> open(std::size_t file);
  void take_sorted();
  void append(const io::Entry& entry, const Label& label, Batch& batch);
  void append_by_names(const io::Entry& entry, const Label& label, Batch& batch);
  Label label_of(const io::Entry& entry, std::size_t file);
  Label label_of_next(Value id, io::Place place);
  void deliver_if_full();
  void deliver();

  Rules rules_;
  const Sources& sources_;
  Deliver deliver_;
  InputFile::WhenQuiet when_quiet_;
  Parcel parcel_;
  std::map<const ContextInfo*, std::vector<Record>> loaded_;
  std::optional<Transcriber> transcriber_;
  std::optional<io::Sorter> sorter_;
  std::vector<Stream> streams_;
  std::mutex turn_;  // in a live merge
  bool is_loading_ = true;
  bool has_rebound_ = false;
  std::int64_t pushed_;
  std::uint64_t bytes_read_ = 0;
  std::uint64_t bytes_in_parcel_ = 0;  // unpacked
};

}  // namespace infuse::cli
