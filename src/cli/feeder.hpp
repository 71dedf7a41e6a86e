#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include <infuse/batch.hpp>

#include "cli/input_file.hpp"
#include "cli/sources.hpp"
#include "cli/transcriber.hpp"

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
  bool essential = false;        ///< It fills the managed contexts, so the run makes no sense if any of it is refused.
};

/// Reads the files into parcels: first those to load; then the plain ones one after another, merged by time with each
/// that was given as TYPE=FILE.
class Feeder {
 public:
  /// Takes a parcel when it is full or the input is quiet. It may leave another in its place, which is then emptied.
  using Deliver = std::function<void(Parcel&)>;

  Feeder(const Rules& rules, const Sources& sources, bool transcribes, Deliver deliver,
         InputFile::WhenQuiet when_quiet);

  /// False if it was stopped before the end. All that it read has been delivered, even if it throws.
  bool run();

 private:
  /// Files that are read in turn, and the entry that comes next from them.
  struct Stream {
    std::deque<std::size_t> files;
    std::unique_ptr<io::Reader> reader;
    io::Entry entry;
    Time newest = Time::min();
    std::optional<io::Entry> following;  // if it had to be read ahead
    Fields kept;                         // the entry's text, in that case
  };

  void load();
  void merge();
  void take(const Stream& stream);
  void take_rest_of_file(Stream& stream);
  bool advance(Stream& stream);
  static void refuse_if_stray(Stream& stream, Duration max_jump);
  std::unique_ptr<io::Reader> open(std::size_t file);
  void append(const io::Entry& entry, std::size_t file, Batch& batch);
  Label label_of_next(Value id, io::Place place);
  void deliver_if_full();
  void deliver();

  Rules rules_;
  const Sources& sources_;
  Deliver deliver_;
  InputFile::WhenQuiet when_quiet_;
  Parcel parcel_;
  std::optional<Transcriber> transcriber_;
  std::int64_t pushed_ = 0;
  std::uint64_t bytes_read_ = 0;
  std::uint64_t bytes_delivered_ = 0;
};

}  // namespace infuse::cli
