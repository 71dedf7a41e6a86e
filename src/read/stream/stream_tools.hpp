// For a front end that has streams of its own, such as Python's tables.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include <infuse/stream.hpp>

namespace infuse::io {

/// Gives each record that has no id its position in this stream, whatever it is merged with.
std::unique_ptr<RecordStream> numbered(std::unique_ptr<RecordStream> stream);

/// The records of a finished input whose times are wrong. They must be found before sorting hides where they stood.
class Strays {
 public:
  Strays() = default;

  /// Reads the input as it was given. If that `is_in_order`, only its first record can be a stray.
  Strays(RecordStream& input, const Rules& rules, Duration max_jump, bool is_in_order);

  [[nodiscard]] bool empty() const { return by_tag_.empty(); }
  [[nodiscard]] bool contains(std::uint64_t tag) const { return by_tag_.contains(tag); }

  /// The batch's last record has this tag. It is refused if it is a stray.
  void refuse_last_if_stray(Batch& batch, std::uint64_t tag) const;

 private:
  struct Stray {
    Time time;
    Time neighbour;
  };

  std::map<std::uint64_t, Stray> by_tag_;
};

/// A record or an addition that was read without a fault.
struct SoundEntry {
  const RecordInfo& record;
  bool is_pushed;
  std::uint64_t tag;
  std::string id;
  std::span<const Value> values;
};

void for_each_sound_entry(const StreamPart& part, const std::function<void(const SoundEntry&)>& visit);

/// It visits the records to push. One that could not be read has no type.
void for_each_push(const StreamPart& part,
                   const std::function<void(const RecordInfo* type, std::uint64_t tag, const std::string& id)>& visit);

}  // namespace infuse::io
