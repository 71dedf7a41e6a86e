// One connection to an MQTT broker, through libmosquitto.
//
// libmosquitto makes its acknowledgement of a message before it shows the message. Here it only queues what it has to
// send, and nothing leaves before `write`. So the caller can first make the messages durable.
#pragma once

#include <memory>
#include <stdexcept>
#include <stop_token>
#include <vector>

#include "serve/address.hpp"
#include "serve/message.hpp"
#include "serve/wakeup.hpp"

struct mosquitto;

namespace infuse::serve {

/// The connection could not be made, or is lost. The message is the cause.
class ConnectionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct BrokerSettings {
  Address address;
  std::optional<std::string> password = std::nullopt;
  std::string ca_file = {};  ///< Without it, the system's authorities are trusted.
  std::string certificate_file = {};
  std::string key_file = {};
  std::string client_id = {};
  bool tries_version_5 = true;

  bool keeps_session = false;
  std::optional<Publication> last_will = std::nullopt;
};

/// One thread uses it at a time, and its calls throw ConnectionError.
class Connection {
 public:
  /// So many messages may be on their way here unacknowledged, if the broker speaks MQTT 5.
  static constexpr std::uint16_t most_in_flight = 20'000;

  struct Answer {
    int packet_id;
    std::string refusal;  ///< It is empty if the broker agreed.
  };

  /// What has been read.
  struct News {
    std::vector<Message> messages;
    std::vector<Answer> answers;  ///< These are to publications, subscriptions and their ends.

    [[nodiscard]] std::size_t size() const { return messages.size() + answers.size(); }
  };

  /// It returns once the broker has accepted it. If the broker lacks MQTT 5, it changes the settings for the next try.
  static std::shared_ptr<Connection> open(BrokerSettings& settings, const std::stop_token& stop);

  /// Whether any `open` has given up on a call of the library, which may then still be running.
  static bool has_left_a_thread_behind();

  /// Throws UsageError for settings that could never work.
  explicit Connection(BrokerSettings settings);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() = default;

  /// Whether the broker still had the session of an earlier connection.
  [[nodiscard]] bool has_resumed() const { return has_resumed_; }

  [[nodiscard]] bool has_subscription_ids() const { return has_subscription_ids_; }

  // These three return the id that their answer will have.

  /// With an id, the subscription's messages carry it, and keep the retain flag that they were published with.
  int subscribe(const std::string& filter, int quality, std::uint32_t id = 0);
  int unsubscribe(const std::string& filter);

  /// If it cannot be sent at all, the answer has a refusal.
  Answer publish(const Publication& publication);

  /// Waits a moment for something to read or for the wakeup, and then adds to `news()`.
  void read(const Wakeup& wakeup);
  News& news() { return news_; }

  void write();

  /// The broker then drops the last will.
  void say_goodbye();

 private:
  void set_callbacks();
  void set_security();
  void connect();
  void await_acceptance(const std::stop_token& stop);
  void require(int result) const;

  BrokerSettings settings_;
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_;
  News news_;
  std::size_t bytes_read_ = 0;
  bool may_have_more_ = false;
  std::optional<int> verdict_;  // It is 0 if the broker has accepted the connection.
  bool has_resumed_ = false;
  bool has_subscription_ids_ = false;
  std::string library_errors_;
};

}  // namespace infuse::serve
