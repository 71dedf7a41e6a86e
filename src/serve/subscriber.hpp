// Takes messages from the broker, on a thread of its own. Each goes to the journal, then to the inbox, and only then is
// acknowledged.
#pragma once

#include <set>

#include "serve/backlog.hpp"
#include "serve/connection.hpp"
#include "serve/inbox.hpp"
#include "serve/journal.hpp"
#include "serve/metrics.hpp"
#include "serve/output_topics.hpp"
#include "serve/packet_ids.hpp"
#include "serve/retained_copies.hpp"
#include "serve/worker.hpp"

namespace infuse::serve {

class Subscriber {
 public:
  /// It reads the journal, and puts the messages after `checked_through` into the inbox.
  Subscriber(BrokerSettings settings, const std::filesystem::path& folder, std::uint64_t checked_through,
             const OutputTopics& own_topics, Log& log, Metrics& metrics);

  void start();

  /// Once it has returned, the inbox has all that it will ever get.
  void stop();

  void rethrow_failure() { worker_.rethrow_failure(); }
  [[nodiscard]] Inbox& inbox() { return inbox_; }

  /// These are the sorted digests of the publications that earlier runs delivered, as far as the journal has them.
  [[nodiscard]] const std::vector<std::uint64_t>& delivered_before() const { return delivered_before_; }

  // Any thread may call these three.

  /// The broker's session may still have the earlier filters, so those are ended.
  void subscribe_to(std::set<std::string> filters, std::set<std::string> earlier);
  void note_delivered(std::span<const std::uint64_t> digests);
  void note_saved(std::uint64_t checked_through);

 private:
  /// What other threads have asked for.
  struct Requests {
    std::set<std::string> filters;
    std::set<std::string> earlier_filters;
    bool has_new_filters = false;
    std::vector<std::uint64_t> delivered;
    std::uint64_t saved_through = 0;
  };

  void recall(Journal::Frame& frame);
  void run(const std::stop_token& stop);
  void listen(const std::stop_token& stop);
  void subscribe(Connection& connection, bool is_new_connection);
  void take_answers(Connection& connection);
  void end_round_trip();
  void take_messages(Connection& connection);
  void note_absence();
  Time next_stamp();
  void store();

  BrokerSettings settings_;
  const OutputTopics& own_topics_;
  Log& log_;
  Metrics& metrics_;
  Inbox inbox_;
  PacketIds packet_ids_;
  std::vector<std::uint64_t> delivered_before_;
  std::uint64_t last_number_;
  std::optional<Time> last_stamp_;
  Journal journal_;

  std::mutex mutex_;
  Requests requests_;
  Wakeup wakeup_;

  std::vector<Message> unstored_;
  std::map<int, std::string> unanswered_;  // These are subscriptions, by their packets' ids.
  RetainedCopies retained_copies_;
  std::optional<Backlog> backlog_;
  bool has_been_absent_long_ = false;
  bool is_refused_ = false;
  std::optional<int> probe_;  // This is the packet's id of a request that is sent only for its answer.
  std::optional<Steady::time_point> heard_at_;
  Backoff backoff_;
  Worker worker_;
};

}  // namespace infuse::serve
