// Publishes results in order, on a thread and a connection of its own, so that trouble with them loses no input.
//
// A broker may have lost what it retained, or have brought back something old. So each connection starts by reading
// what is retained under our topics, and corrects that.
#pragma once

#include <deque>
#include <set>

#include "serve/connection.hpp"
#include "serve/log.hpp"
#include "serve/metrics.hpp"
#include "serve/output_topics.hpp"
#include "serve/worker.hpp"

namespace infuse::serve {

/// Any thread may call it.
class Publisher {
 public:
  /// It is given the digests of publications that are done with, on the publisher's thread.
  using OnDelivered = std::function<void(std::span<const std::uint64_t>)>;

  Publisher(BrokerSettings settings, const OutputTopics& topics, Log& log, Metrics& metrics, OnDelivered on_delivered);

  /// By then it must know all that is to be retained.
  void start();

  /// It first gives the queue a moment to go out, and says that the server is offline.
  void stop();

  void rethrow_failure() { worker_.rethrow_failure(); }

  /// If the queue is full, they are given up.
  void publish(std::vector<Publication>& publications);

  /// Says that an earlier run has published this, so it need only be sent if the broker lacks it.
  void keep_retained(const std::string& topic, const std::string& payload);

  /// Whether the broker is taking results more slowly than they come, so that the job should wait.
  [[nodiscard]] bool is_behind() const;

  /// These are the publications that the broker has not acknowledged.
  [[nodiscard]] std::vector<Publication> unsent() const;

 private:
  struct Entry {
    Publication publication;
    int packet_id = 0;
    bool is_done = false;
  };

  void run(const std::stop_token& stop);
  void talk(Connection& connection, const std::stop_token& stop);
  std::map<std::string, std::uint64_t> read_retained(Connection& connection, const std::stop_token& stop);
  void correct(const std::map<std::string, std::uint64_t>& at_broker, bool has_seen_all);
  void send(Connection& connection);
  void take_news(Connection& connection);
  void note_loss();

  // The caller of these holds the mutex.
  void enqueue(Publication publication);
  void finish(Entry& entry, std::string_view refusal);
  void remove_finished();

  BrokerSettings settings_;
  const OutputTopics& topics_;
  Log& log_;
  Metrics& metrics_;
  Metrics::Gauge& queue_length_ = metrics_.queues.Add({{"queue", "output"}});
  Metrics::Counter& given_up_ = metrics_.given_up.Add({{"queue", "output"}});
  OnDelivered on_delivered_;
  Wakeup wakeup_;

  mutable std::mutex mutex_;
  std::condition_variable emptied_;
  std::deque<Entry> queue_;
  std::size_t bytes_ = 0;
  std::size_t in_flight_ = 0;                    // So many at the front have been sent on this connection.
  std::map<std::string, std::string> retained_;  // The broker should have these once the queue is through.
  std::set<std::string> undeliverable_;  // These are retained topics that are not tried again until they change.
  bool must_correct_ = false;

  // A broker may hang up on a message that it dislikes. Those that were in flight then go one by one, to find it.
  std::size_t suspects_ = 0;
  int losses_with_first_ = 0;

  Backoff backoff_;
  Worker worker_;
};

}  // namespace infuse::serve
