// Gives the records of finished input in order of time.
#include <algorithm>

#include "read/place.hpp"
#include "read/stream/order_scan.hpp"
#include "read/stream/sorter.hpp"

#include "job/parts.hpp"

namespace infuse::io {
namespace {

class SortedStream final : public RecordStream {
 public:
  /// `unsorted` gives the records of these inputs. If it `scans` them, it sorts only if they turn out to need it. If it
  /// `numbers` the records, their ids are their positions as they were read.
  SortedStream(std::unique_ptr<RecordStream> unsorted, const std::vector<Input>& inputs, bool scans, bool numbers)
      : unsorted_(std::move(unsorted)), to_scan_(scans ? inputs : std::vector<Input>{}), numbers_(numbers) {
    for (std::uint32_t input = 0; input < inputs.size(); ++input) {
      for (const DataFile& file : inputs[input]) input_of_file_[file.number] = input;
    }
  }

  void start(const StreamContext& context) override {
    context_ = context;
    pushed_ = context.pushed;
    unsorted_->start(context);
    if (to_scan_.empty()) {
      start_sorting();
    } else if (context.is_live) {
      phase_ = Phase::passing;
    } else {
      scan_.emplace(std::move(to_scan_), context);
    }
  }

  Status read(StreamPart& part, Duration patience) override {
    if (phase_ == Phase::passing) {
      const Status status = unsorted_->read(part, patience);
      part.is_in_order = was_found_in_order_;
      return status;
    }
    part.is_resumable = false;
    if (phase_ == Phase::scanning) return scan();
    if (is_stopping_) throw ReadError("interrupted, so the sorted input was not all checked");
    return phase_ == Phase::filling ? fill(part, patience) : drain(part);
  }

  /// A run with a state goes on to the end of what is sorted, since it could not say where it had stopped.
  bool stop() override {
    if (phase_ == Phase::draining && context_->keeps_state) return false;
    if (phase_ == Phase::scanning) phase_ = Phase::passing;
    is_stopping_ = true;
    unsorted_->stop();
    return true;
  }

  /// What is being sorted stays under the rules that it was read by.
  void set_rules(const Rules& rules) override {
    if (phase_ == Phase::scanning || phase_ == Phase::passing) unsorted_->set_rules(rules);
    if (phase_ == Phase::scanning) context_->rules = rules;
  }

  [[nodiscard]] bool is_repeatable() const override { return unsorted_->is_repeatable(); }
  [[nodiscard]] std::string place_of(std::uint64_t tag) const override { return unsorted_->place_of(tag); }

 private:
  enum class Phase : std::uint8_t { scanning, passing, filling, draining };

  Status scan() {
    const OrderScan::Result result = scan_->go_on();
    if (result != OrderScan::Result::unfinished) scan_.reset();
    was_found_in_order_ = result == OrderScan::Result::in_order;
    if (was_found_in_order_) phase_ = Phase::passing;
    if (result == OrderScan::Result::needs_sorting) start_sorting();
    return Status::more;
  }

  void start_sorting() {
    phase_ = Phase::filling;
    sorter_.emplace();
    read_part_.emplace(context_->rules);
    if (context_->max_jump)
      stray_finders_.resize(context_->rules.records().size(), job::StrayFinder{*context_->max_jump});
  }

  Status fill(StreamPart& part, Duration patience) {
    Status status = Status::ended;
    read_part_->clear();
    try {
      status = unsorted_->read(*read_part_, patience);
    } catch (const ReadError&) {
      failure_ = std::current_exception();
    }
    if (status == Status::more) add(*read_part_, part);
    if (status != Status::ended) return status;
    for (job::StrayFinder& finder : stray_finders_) strays_.merge(finder.finish(context_->clock.has_value()));
    stray_finders_.clear();
    phase_ = Phase::draining;
    return Status::more;
  }

  /// Notes, titles and refusals have no time, so they go straight on to `part`.
  void add(StreamPart& unsorted, StreamPart& part) {
    part.notes = std::move(unsorted.notes);
    if (unsorted.progress) part.progress = *unsorted.progress / 2;
    if (numbers_) job::number_records(unsorted.batch, pushed_);
    job::PartCursor entry{unsorted, context_->clock_field};
    for (entry.pass_other_text(part); !entry.done(); entry.pass_other_text(part)) {
      if (entry.is_refused()) {
        entry.copy_to(part);
      } else {
        add(entry, part);
      }
      entry.next();
    }
  }

  void add(const job::PartCursor& entry, StreamPart& part) {
    const Time time = entry.time();

    // At one time the earlier input goes first, as in a merge.
    const Sorter::Key key{time.time_since_epoch().count(), input_of_file_.at(Place::of(entry.tag()).file)};
    if (time != Time::min() && key.major < newest_.major && entry.record_type() && !has_told_) {
      has_told_ = true;
      part.was_reordered = true;
      part.notes.push_back(
          syntax::printable(place_of(entry.tag()) +
                            ": note: this is the first record that is out of order, so the input was sorted by time"));
    }
    newest_ = std::max(newest_, key);
    bytes_.clear();
    entry.pack(bytes_);

    // What has no time goes after all that came before it.
    const std::uint64_t number = sorter_->add(time == Time::min() ? newest_ : key, bytes_);
    if (time != Time::min() && entry.record_type() && !stray_finders_.empty())
      stray_finders_[*entry.record_type()].add(time, number);
  }

  Status drain(StreamPart& part) {
    if (part.batch.rules().records().data() != context_->rules.records().data()) part.batch = Batch{context_->rules};
    for (std::size_t bytes = 0;
         sorter_ && part.batch.size() < StreamPart::enough_entries && bytes < job::bytes_per_part;) {
      const std::optional<Sorter::Item> item = sorter_->next();
      if (!item) {
        sorter_.reset();
        break;
      }
      job::unpack(item->bytes, part);
      bytes += item->bytes.size();
      if (const auto stray = strays_.find(item->number); stray != strays_.end())
        job::refuse_last_as_stray(part.batch, stray->second);
    }
    part.is_in_order = true;
    if (sorter_ && is_repeatable()) part.progress = (1 + sorter_->share_given()) / 2;
    if (!part.empty()) return Status::more;
    if (failure_) std::rethrow_exception(failure_);
    return Status::ended;
  }

  std::unique_ptr<RecordStream> unsorted_;
  std::vector<Input> to_scan_;
  bool numbers_;
  std::map<std::uint64_t, std::uint32_t> input_of_file_;
  std::optional<StreamContext> context_;
  Phase phase_ = Phase::scanning;
  bool is_stopping_ = false;
  bool was_found_in_order_ = false;
  std::optional<OrderScan> scan_;

  std::optional<Sorter> sorter_;
  std::optional<StreamPart> read_part_;
  std::uint64_t pushed_ = 0;
  Sorter::Key newest_;
  bool has_told_ = false;
  std::string bytes_;
  std::vector<job::StrayFinder> stray_finders_;  // There is one for each record type.
  std::map<std::uint64_t, job::StrayFinder::Stray> strays_;
  std::exception_ptr failure_;  // What was read before it is still sorted and given.
};

bool is_regular(const Input& input) {
  return std::ranges::all_of(input, [](const DataFile& file) { return file.size.has_value(); });
}

}  // namespace

std::unique_ptr<RecordStream> open_inputs(const std::vector<Input>& inputs, std::optional<bool> sort,
                                          const FileNames& names, const std::shared_ptr<Transcriber>& transcriber) {
  const bool sorts_all = sort.value_or(std::ranges::all_of(inputs, is_regular));
  std::vector<std::unique_ptr<RecordStream>> streams;
  for (const Input& input : inputs) {
    streams.push_back(open_files(input, names, transcriber));
    if (!sort.has_value() && !sorts_all && is_regular(input))
      streams.back() = std::make_unique<SortedStream>(std::move(streams.back()), std::vector<Input>{input},
                                                      /*scans=*/true, /*numbers=*/false);
  }
  std::unique_ptr<RecordStream> merged = merge_by_time(std::move(streams));
  if (!sorts_all) return merged;
  return std::make_unique<SortedStream>(std::move(merged), inputs, /*scans=*/!sort.has_value(), /*numbers=*/true);
}

}  // namespace infuse::io
