// The broker's messages, as the input of a job.
#pragma once

#include "read/messages/message_decoder.hpp"
#include "serve/publisher.hpp"
#include "serve/saved.hpp"
#include "serve/subscriber.hpp"

namespace infuse::serve {

/// A record's id is its topic, and its tag has the number of its message.
class MessageStream final : public RecordStream {
 public:
  /// `source` is the broker's place among the run's files. It goes on from what was saved.
  MessageStream(Subscriber& subscriber, const Publisher& publisher, const OutputTopics& own_topics, Metrics& metrics,
                ReadOptions options, std::size_t source, const Saved& saved);

  void start(const StreamContext& context) override;
  Status read(StreamPart& part, Duration patience) override;
  bool stop() override;

  /// Throws UsageError if the rules take no messages, or only the server's own.
  void set_rules(const Rules& rules) override;

  /// Has the broker send what the present rules take.
  void subscribe();

  /// Whether it has given the messages that waited at the broker while the server was away.
  [[nodiscard]] bool has_caught_up() const { return has_connected_ && !backlog_time_; }

  /// Whether so much has been checked since the last call of `add_to` that it would be slow to check again.
  [[nodiscard]] bool needs_save() const;

  void add_to(Saved& saved);

 private:
  [[nodiscard]] bool is_stale(const Message& message);
  void take(const Message& message, StreamPart& part);

  Subscriber& subscriber_;
  const Publisher& publisher_;
  const OutputTopics& own_topics_;
  Metrics& metrics_;
  Metrics::Gauge& queue_length_ = metrics_.queues.Add({{"queue", "input"}});
  ReadOptions options_;
  std::size_t source_;

  std::optional<Rules> rules_;
  std::unique_ptr<io::MessageDecoder> decoder_;
  std::map<const RecordInfo*, Metrics::Counter*> record_counts_;
  std::vector<std::string> notes_;
  std::vector<Message> messages_;
  bool reads_own_times_ = false;
  bool has_connected_ = false;
  bool is_stopping_ = false;

  std::uint64_t checked_through_;
  std::optional<Time> backlog_time_;
  std::size_t bytes_since_save_ = 0;
  std::unordered_map<std::uint64_t, LastPayloads> last_payloads_;
  std::set<std::string> all_filters_;
};

/// Throws as `MessageStream::set_rules` does.
void require_topics(const Rules& rules, const OutputTopics& own_topics);

}  // namespace infuse::serve
