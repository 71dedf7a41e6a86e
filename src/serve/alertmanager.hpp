// Tells Prometheus's Alertmanager of the alarms, on a thread of its own.
#pragma once

#include <deque>

#include "serve/address.hpp"
#include "serve/board.hpp"
#include "serve/log.hpp"
#include "serve/metrics.hpp"
#include "serve/worker.hpp"

namespace httplib {
class Client;
}

namespace infuse::serve {

/// It gives an alert of the API, with no end yet. `checker` tells this server's alerts from those of another.
std::string alert_of(const Alarm& alarm, std::string_view checker);

// These two give the alert its end, and are what is sent.
std::string firing(const OpenAlarm& alarm);
std::vector<std::string> resolved(const OpenAlarm& alarm);

/// Any thread may call it.
class Alertmanager {
 public:
  /// It sends the board's alarms again every so often, since Alertmanager forgets them when it restarts.
  Alertmanager(Address address, const std::optional<std::string>& password, const Board& board, Log& log,
               Metrics& metrics);
  Alertmanager(const Alertmanager&) = delete;
  Alertmanager& operator=(const Alertmanager&) = delete;
  ~Alertmanager();

  void start();

  /// It first gives the queue a moment to go out.
  void stop();

  void rethrow_failure() { worker_.rethrow_failure(); }

  /// If the queue is full, its oldest alerts are given up.
  void send(std::vector<std::string>& alerts);

  [[nodiscard]] std::vector<std::string> unsent() const;
  [[nodiscard]] bool is_reachable() const { return connected_.Value() != 0; }

 private:
  void run(const std::stop_token& stop);
  bool send_queued();
  bool repeat_open_alarms(const std::stop_token& stop);
  bool post(std::span<const std::string> alerts);

  Address address_;
  const Board& board_;
  Log& log_;
  Metrics::Gauge& connected_;
  Metrics::Gauge& queue_length_;
  Metrics::Counter& given_up_;
  std::unique_ptr<httplib::Client> client_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::string> queue_;
  std::uint64_t removed_ = 0;  // So many have ever left the queue.
  Worker worker_;
};

}  // namespace infuse::serve
