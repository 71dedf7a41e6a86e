#include "read/stream/stream_tools.hpp"

#include "job/parts.hpp"

namespace infuse::io {
namespace {

class NumberedStream final : public RecordStream {
 public:
  explicit NumberedStream(std::unique_ptr<RecordStream> stream) : stream_(std::move(stream)) {}

  void start(const StreamContext& context) override { stream_->start(context); }

  Status read(StreamPart& part, Duration patience) override {
    const Status status = stream_->read(part, patience);
    job::number_records(part.batch, pushed_);
    return status;
  }

  [[nodiscard]] bool is_repeatable() const override { return stream_->is_repeatable(); }
  [[nodiscard]] std::string place_of(std::uint64_t tag) const override { return stream_->place_of(tag); }

 private:
  std::unique_ptr<RecordStream> stream_;
  std::uint64_t pushed_ = 0;
};

}  // namespace

std::unique_ptr<RecordStream> numbered(std::unique_ptr<RecordStream> stream) {
  return std::make_unique<NumberedStream>(std::move(stream));
}

Strays::Strays(RecordStream& input, const Rules& rules, Duration max_jump, bool is_in_order) {
  job::StrayFinder finder{max_jump};
  std::vector<Time> first_times;
  for (StreamPart part{rules}; input.read(part, Duration::zero()) != RecordStream::Status::ended; part.clear()) {
    for (job::PartCursor entry{part, ""}; !entry.done(); entry.next()) {
      if (!entry.record_type()) continue;
      finder.add(entry.time(), entry.tag());
      if (!is_in_order || first_times.size() == 2) continue;
      first_times.push_back(entry.time());
      if (first_times.size() == 2 && first_times[1] - first_times[0] <= max_jump) return;
    }
  }
  for (const auto& [tag, stray] : finder.finish(false)) by_tag_[tag] = {stray.time, stray.neighbour};
}

void Strays::refuse_last_if_stray(Batch& batch, std::uint64_t tag) const {
  if (const auto stray = by_tag_.find(tag); stray != by_tag_.end())
    job::refuse_last_as_stray(batch, {stray->second.time, stray->second.neighbour});
}

void for_each_push(const StreamPart& part,
                   const std::function<void(const RecordInfo*, std::uint64_t, const std::string&)>& visit) {
  for (job::PartCursor entry{part, ""}; !entry.done(); entry.next()) {
    if (entry.is_push()) visit(entry.record(), entry.tag(), entry.id());
  }
}

void for_each_sound_entry(const StreamPart& part, const std::function<void(const SoundEntry&)>& visit) {
  std::vector<Value> values;
  for (job::PartCursor entry{part, ""}; !entry.done(); entry.next()) {
    const RecordInfo* const record = entry.record();
    if (record == nullptr) continue;
    values.resize(record->fields.size());
    for (std::size_t field = 0; field < values.size(); ++field) values[field] = entry.value(field);
    visit({*record, entry.record_type().has_value(), entry.tag(), entry.id(), values});
  }
}

}  // namespace infuse::io
