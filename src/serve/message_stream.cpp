#include "serve/message_stream.hpp"

#include "read/place.hpp"
#include "serve/digest.hpp"

namespace infuse::serve {

void require_topics(const Rules& rules, const OutputTopics& own_topics) {
  if (!io::has_topics(rules)) {
    throw UsageError(
        R"(no record type comes from a topic; give one its pattern, as in: record Reading from "sensors/{device}" { ... })");
  }
  for (const std::string& filter : io::topic_filters(rules)) {
    if (own_topics.has(filter))
      throw UsageError(
          fmt::format("the rules take {}, which is this server's own output; give it another --prefix", filter));
  }
}

MessageStream::MessageStream(Subscriber& subscriber, const Publisher& publisher, const OutputTopics& own_topics,
                             Metrics& metrics, ReadOptions options, std::size_t source, const Saved& saved)
    : subscriber_(subscriber),
      publisher_(publisher),
      own_topics_(own_topics),
      metrics_(metrics),
      options_(std::move(options)),
      source_(source),
      checked_through_(saved.checked_through),
      backlog_time_(saved.backlog_time),
      last_payloads_(saved.last_payloads),
      all_filters_(saved.filters) {}

void MessageStream::start(const StreamContext& context) {
  set_rules(context.rules);
  subscribe();
  subscriber_.start();
}

void MessageStream::set_rules(const Rules& rules) {
  require_topics(rules, own_topics_);
  io::check_options(options_, rules);
  decoder_ = std::make_unique<io::MessageDecoder>(
      rules, options_, [this](const std::string& note) { notes_.push_back(syntax::printable(note)); });
  rules_ = rules;
  record_counts_.clear();
  reads_own_times_ = false;
  for (const RecordInfo& record : rules.records()) {
    if (record.topics.empty()) continue;
    record_counts_[&record] = &metrics_.records.Add({{"record", record.name}});
    reads_own_times_ |= record.time_field() && !record.is_timed_by_receipt();
  }

  // They are noted before the broker hears of them, so that no crash can leave one behind there.
  for (const std::string& filter : io::topic_filters(rules)) all_filters_.insert(filter);
}

void MessageStream::subscribe() {
  const std::vector<std::string> filters = io::topic_filters(rules_.value());
  subscriber_.subscribe_to({filters.begin(), filters.end()}, all_filters_);
}

bool MessageStream::stop() {
  is_stopping_ = true;
  subscriber_.stop();
  return true;
}

RecordStream::Status MessageStream::read(StreamPart& part, Duration patience) {
  if (!is_stopping_ && publisher_.is_behind()) {
    std::this_thread::sleep_for(std::min<Duration>(patience, std::chrono::milliseconds{5}));
    return Status::not_listening;
  }
  const Status status = subscriber_.inbox().take(messages_, patience);
  queue_length_.Set(static_cast<double>(subscriber_.inbox().size()));
  const Duration lag = messages_.empty() ? Duration::zero() : system_time() - messages_.front().received;
  metrics_.lag.Set(std::chrono::duration<double>{lag}.count());
  for (const Message& message : messages_) take(message, part);
  if (status == Status::quiet) backlog_time_.reset();

  // If no record has a time of its own, none can be late, and the backlog need not wait in memory.
  if (backlog_time_) part.backlog_until = *backlog_time_ + Duration{reads_own_times_ ? 0 : 1};
  part.notes = std::exchange(notes_, {});
  return status;
}

/// A broker may send its retained messages at each connection, and only one that we have not seen is news.
bool MessageStream::is_stale(const Message& message) {
  const std::uint64_t topic = digest_of(message.topic);
  if (last_payloads_.size() == most_remembered_topics && !last_payloads_.contains(topic)) return false;

  LastPayloads& last = last_payloads_[topic];
  const std::uint64_t payload = digest_of(message.payload, message.size);
  const bool is_known = message.is_retained && (payload == last.any || payload == last.retained);
  if (message.is_retained || message.replaces_retained) last.retained = payload;
  if (!is_known) last.any = payload;
  return is_known;
}

void MessageStream::take(const Message& message, StreamPart& part) {
  checked_through_ = message.number;
  bytes_since_save_ += message.bytes();
  if (message.absent_since) {
    part.absence = {*message.absent_since, message.received};
    backlog_time_ = message.received;
    has_connected_ = true;
    return;
  }
  if (message.received != backlog_time_) backlog_time_.reset();
  if (is_stale(message)) return;

  metrics_.messages.Increment();
  const Label label{message.topic, io::Place{source_, message.number}.tag()};
  for (const io::Entry& entry : decoder_->decode({message.topic, message.received, message.payload, message.size})) {
    entry.append_to(part.batch, *rules_, label);
    if (!entry.fault) record_counts_.at(entry.record)->Increment();
  }
}

bool MessageStream::needs_save() const {
  constexpr std::size_t most_bytes_to_check_again = std::size_t{16} << 20;
  return bytes_since_save_ > most_bytes_to_check_again;
}

void MessageStream::add_to(Saved& saved) {
  bytes_since_save_ = 0;
  saved.checked_through = checked_through_;
  saved.backlog_time = backlog_time_;
  saved.last_payloads = last_payloads_;
  saved.filters = all_filters_;
}

}  // namespace infuse::serve
