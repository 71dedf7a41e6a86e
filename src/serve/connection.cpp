#include "serve/connection.hpp"

#include <fmt/format.h>
#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <array>
#include <atomic>
#include <fstream>
#include <future>
#include <mutex>
#include <thread>

#include "read/messages/message_decoder.hpp"

namespace infuse::serve {
namespace {

using namespace std::chrono_literals;

constexpr int keep_alive_seconds = 30;
constexpr auto time_to_connect = 10s;
constexpr int at_least_once = 1;

// One read takes no more than this, so that its acknowledgements are not kept waiting.
constexpr std::size_t most_read_at_once = 2000;
constexpr std::size_t most_bytes_at_once = std::size_t{1} << 20;

std::atomic<bool> has_detached_a_thread = false;

// The library sets up TLS in its first connection, with no lock. So connections take turns until one has been made.
std::timed_mutex turn_to_set_up_tls;
std::atomic<bool> has_set_up_tls = false;

mosquitto* new_client(const BrokerSettings& settings, Connection* owner) {
  [[maybe_unused]] static const int started = mosquitto_lib_init();
  mosquitto* const client = mosquitto_new(settings.client_id.c_str(), !settings.keeps_session, owner);
  if (client == nullptr) throw UsageError("--client-id: MQTT does not allow this id");
  return client;
}

Connection& connection_of(void* owner) { return *static_cast<Connection*>(owner); }

std::string refusal_of(int reason) { return reason < MQTT_RC_UNSPECIFIED ? "" : mosquitto_reason_string(reason); }

const char* null_if_empty(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

Message message_of(const mosquitto_message& given, const mosquitto_property* properties) {
  Message message{.topic = given.topic,
                  .size = static_cast<std::size_t>(given.payloadlen),
                  .packet_id = static_cast<std::uint16_t>(given.mid),
                  .is_retained = given.retain};
  mosquitto_property_read_varint(properties, MQTT_PROP_SUBSCRIPTION_IDENTIFIER, &message.subscription_id, false);
  if (message.size > 0 && message.size <= io::max_payload_bytes)
    message.payload.assign(static_cast<const char*>(given.payload), message.size);
  return message;
}

/// The library writes each packet by itself, and they would each travel alone.
void hold_back_packets(int socket, bool holds) {
  const int value = holds ? 1 : 0;
  setsockopt(socket, IPPROTO_TCP, TCP_CORK, &value, sizeof value);
}

}  // namespace

Connection::Connection(BrokerSettings settings)
    : settings_(std::move(settings)), client_(new_client(settings_, this), mosquitto_destroy) {
  mosquitto* const client = client_.get();
  mosquitto_threaded_set(client, true);
  mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);
  mosquitto_int_option(client, MOSQ_OPT_PROTOCOL_VERSION,
                       settings_.tries_version_5 ? MQTT_PROTOCOL_V5 : MQTT_PROTOCOL_V311);
  mosquitto_int_option(client, MOSQ_OPT_RECEIVE_MAXIMUM, most_in_flight);
  set_callbacks();
  set_security();
  if (const std::optional<Publication>& will = settings_.last_will) {
    if (mosquitto_will_set(client, will->topic.c_str(), static_cast<int>(will->payload.size()), will->payload.data(),
                           at_least_once, will->is_retained) != MOSQ_ERR_SUCCESS)
      throw UsageError("--prefix: MQTT does not allow such a topic");
  }
}

void Connection::set_callbacks() {
  using Properties = const mosquitto_property*;
  mosquitto* const client = client_.get();
  mosquitto_connect_v5_callback_set(client, [](mosquitto*, void* owner, int verdict, int flags, Properties properties) {
    Connection& connection = connection_of(owner);
    connection.verdict_ = verdict;
    connection.has_resumed_ = (flags & 1) != 0;
    std::uint8_t has_ids = connection.settings_.tries_version_5 ? 1 : 0;
    mosquitto_property_read_byte(properties, MQTT_PROP_SUBSCRIPTION_ID_AVAILABLE, &has_ids, false);
    connection.has_subscription_ids_ = has_ids != 0;
  });
  mosquitto_message_v5_callback_set(
      client, [](mosquitto*, void* owner, const mosquitto_message* message, Properties properties) {
        Connection& connection = connection_of(owner);
        connection.bytes_read_ += connection.news_.messages.emplace_back(message_of(*message, properties)).bytes();
      });
  mosquitto_publish_v5_callback_set(client, [](mosquitto*, void* owner, int packet_id, int reason, Properties) {
    connection_of(owner).news_.answers.push_back({packet_id, refusal_of(reason)});
  });
  mosquitto_subscribe_callback_set(client, [](mosquitto*, void* owner, int packet_id, int count, const int* granted) {
    connection_of(owner).news_.answers.push_back({packet_id, refusal_of(count > 0 ? *granted : MQTT_RC_UNSPECIFIED)});
  });
  mosquitto_unsubscribe_callback_set(client, [](mosquitto*, void* owner, int packet_id) {
    connection_of(owner).news_.answers.push_back({packet_id, ""});
  });

  // Only the log says what is wrong with a certificate.
  mosquitto_log_callback_set(client, [](mosquitto*, void* owner, int level, const char* line) {
    if (level == MOSQ_LOG_ERR) connection_of(owner).library_errors_.append("; ").append(line);
  });
}

void Connection::set_security() {
  mosquitto* const client = client_.get();
  if (settings_.password && settings_.address.user.empty())
    throw UsageError("--mqtt: a password needs a user, as in mqtt://user@host");
  const char* const password = settings_.password ? settings_.password->c_str() : nullptr;
  if (mosquitto_username_pw_set(client, null_if_empty(settings_.address.user), password) != MOSQ_ERR_SUCCESS)
    throw UsageError("--mqtt: MQTT does not allow this user's name");

  for (const std::string& file : {settings_.ca_file, settings_.certificate_file, settings_.key_file}) {
    if (file.empty()) continue;
    if (!settings_.address.uses_tls)
      throw UsageError("--mqtt: a certificate goes with an address that starts with mqtts://");
    if (!std::ifstream{file}) throw UsageError(syntax::printable(file + ": cannot read it"));
  }
  if (!settings_.address.uses_tls) return;

  const bool trusts_system = settings_.ca_file.empty();
  if (trusts_system) mosquitto_int_option(client, MOSQ_OPT_TLS_USE_OS_CERTS, 1);
  const auto has_no_passphrase = [](char*, int, int, void*) { return 0; };
  require(mosquitto_tls_set(client, null_if_empty(settings_.ca_file), trusts_system ? "/etc/ssl/certs" : nullptr,
                            null_if_empty(settings_.certificate_file), null_if_empty(settings_.key_file),
                            has_no_passphrase));
}

void Connection::require(int result) const {
  if (result == MOSQ_ERR_SUCCESS) return;
  std::string cause = result == MOSQ_ERR_ERRNO ? std::generic_category().message(errno)
                      : result == MOSQ_ERR_EAI ? "its name is not known"
                                               : mosquitto_strerror(result);
  if (verdict_.value_or(0) != 0)
    cause = *verdict_ >= MQTT_RC_UNSPECIFIED ? refusal_of(*verdict_) : mosquitto_connack_string(*verdict_);
  if (cause.ends_with('.')) cause.pop_back();
  throw ConnectionError(cause + library_errors_);
}

void Connection::connect() {
  std::unique_lock turn{turn_to_set_up_tls, std::defer_lock};
  const bool needs_turn = settings_.address.uses_tls && !has_set_up_tls;
  if (needs_turn && !turn.try_lock_for(time_to_connect)) throw ConnectionError("it does not answer");

  mosquitto_property* properties = nullptr;
  if (settings_.tries_version_5 && settings_.keeps_session)
    mosquitto_property_add_int32(&properties, MQTT_PROP_SESSION_EXPIRY_INTERVAL, UINT32_MAX);
  const int result = mosquitto_connect_bind_v5(client_.get(), settings_.address.host.c_str(), settings_.address.port,
                                               keep_alive_seconds, nullptr, properties);
  mosquitto_property_free_all(&properties);
  require(result);
  if (needs_turn) has_set_up_tls = true;
}

void Connection::await_acceptance(const std::stop_token& stop) {
  for (const auto deadline = Steady::now() + time_to_connect; !verdict_;) {
    if (stop.stop_requested() || Steady::now() > deadline) throw ConnectionError("it does not answer");
    write();

    // During a TLS handshake, the library does not say what it waits for.
    std::this_thread::sleep_for(2ms);
    require(mosquitto_loop_read(client_.get(), 1));
  }
  if (*verdict_ != 0) require(MOSQ_ERR_CONN_REFUSED);
  mosquitto_log_callback_set(client_.get(), nullptr);
}

std::shared_ptr<Connection> Connection::open(BrokerSettings& settings, const std::stop_token& stop) {
  std::shared_ptr<Connection> connection;
  try {
    connection = std::make_shared<Connection>(settings);
  } catch (const UsageError& error) {
    throw ConnectionError(error.what());  // A certificate's file may be gone for a moment.
  }

  // The library's call can block for minutes and cannot be interrupted, so it gets a thread that can be left behind.
  std::packaged_task<std::string()> task{[connection]() -> std::string {
    try {
      connection->connect();
      return "";
    } catch (const ConnectionError& error) {
      return error.what();
    }
  }};
  std::future<std::string> failure = task.get_future();
  std::thread connecting{std::move(task)};
  for (const auto deadline = Steady::now() + time_to_connect; failure.wait_for(20ms) != std::future_status::ready;) {
    if (!stop.stop_requested() && Steady::now() < deadline) continue;
    connecting.detach();
    has_detached_a_thread = true;
    throw ConnectionError("it does not answer");
  }
  connecting.join();
  if (const std::string cause = failure.get(); !cause.empty()) throw ConnectionError(cause);

  try {
    connection->await_acceptance(stop);
  } catch (const ConnectionError&) {
    if (connection->verdict_ == MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION) settings.tries_version_5 = false;
    throw;
  }
  return connection;
}

bool Connection::has_left_a_thread_behind() { return has_detached_a_thread; }

int Connection::subscribe(const std::string& filter, int quality, std::uint32_t id) {
  mosquitto_property* properties = nullptr;
  if (id != 0) mosquitto_property_add_varint(&properties, MQTT_PROP_SUBSCRIPTION_IDENTIFIER, id);
  const int options = id != 0 ? MQTT_SUB_OPT_RETAIN_AS_PUBLISHED : 0;
  int packet_id = 0;
  const int result = mosquitto_subscribe_v5(client_.get(), &packet_id, filter.c_str(), quality, options, properties);
  mosquitto_property_free_all(&properties);
  require(result);
  return packet_id;
}

int Connection::unsubscribe(const std::string& filter) {
  int packet_id = 0;
  require(mosquitto_unsubscribe(client_.get(), &packet_id, filter.c_str()));
  return packet_id;
}

Connection::Answer Connection::publish(const Publication& publication) {
  int packet_id = 0;
  const int result = mosquitto_publish(client_.get(), &packet_id, publication.topic.c_str(),
                                       static_cast<int>(publication.payload.size()), publication.payload.data(),
                                       at_least_once, publication.is_retained);
  if (result == MOSQ_ERR_NO_CONN) require(result);
  if (result == MOSQ_ERR_OVERSIZE_PACKET) return {packet_id, "it is larger than the broker allows"};
  return {packet_id, result == MOSQ_ERR_SUCCESS ? "" : mosquitto_strerror(result)};
}

void Connection::read(const Wakeup& wakeup) {
  constexpr int patience_ms = 100;
  mosquitto* const client = client_.get();
  const auto events = static_cast<short>(POLLIN | (mosquitto_want_write(client) ? POLLOUT : 0));
  std::array<pollfd, 2> watched{{{mosquitto_socket(client), events, 0}, {wakeup.descriptor(), POLLIN, 0}}};
  if (!may_have_more_ && news_.size() == 0) poll(watched.data(), watched.size(), patience_ms);
  if (watched.back().revents != 0) wakeup.reset();

  bytes_read_ = 0;
  for (may_have_more_ = true; may_have_more_ && news_.size() < most_read_at_once && bytes_read_ < most_bytes_at_once;) {
    const std::size_t before = news_.size();
    require(mosquitto_loop_read(client, 1));
    may_have_more_ = news_.size() > before;
  }
  require(mosquitto_loop_misc(client));
}

void Connection::write() {
  mosquitto* const client = client_.get();
  if (!mosquitto_want_write(client)) return;
  hold_back_packets(mosquitto_socket(client), true);
  require(mosquitto_loop_write(client, 1));
  hold_back_packets(mosquitto_socket(client), false);
}

void Connection::say_goodbye() {
  write();
  require(mosquitto_disconnect(client_.get()));
  require(mosquitto_loop_write(client_.get(), 1));
}

}  // namespace infuse::serve
