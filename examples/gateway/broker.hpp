#pragma once

#include <mosquitto.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <functional>
#include <iostream>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

/// A lasting session with an MQTT broker. It keeps each message until the broker has acknowledged it.
class Broker {
 public:
  using Message = std::pair<std::string, std::string>;  ///< Its topic and its payload.

  Broker(std::string host, int port, std::string subscription, std::function<void(const Message&)> receive)
      : host_(std::move(host)), port_(port), subscription_(std::move(subscription)), receive_(std::move(receive)) {
    mosquitto_lib_init();
    client_.reset(mosquitto_new("infuse-gateway", false, this));
    if (!client_) throw std::bad_alloc{};
    mosquitto_connect_callback_set(
        client_.get(), [](mosquitto*, void* self, int refusal) { static_cast<Broker*>(self)->on_connect(refusal); });
    mosquitto_message_callback_set(client_.get(), [](mosquitto*, void* self, const mosquitto_message* message) {
      const std::string_view payload{static_cast<const char*>(message->payload),
                                     static_cast<std::size_t>(message->payloadlen)};
      static_cast<Broker*>(self)->receive_({message->topic, std::string{payload}});
    });
    mosquitto_publish_callback_set(
        client_.get(), [](mosquitto*, void* self, int id) { static_cast<Broker*>(self)->on_acknowledgement(id); });
  }

  /// Any thread may call these two.
  void send(Message message) {
    const std::scoped_lock lock{mutex_};
    unsent_.push_back(std::move(message));
  }

  [[nodiscard]] std::vector<Message> unacknowledged() const {
    const std::scoped_lock lock{mutex_};
    std::vector<Message> all(in_flight_.size());
    std::ranges::transform(in_flight_, all.begin(), [](const auto& entry) { return entry.second; });
    all.insert(all.end(), unsent_.begin(), unsent_.end());
    return all;
  }

  /// Sends and receives for a moment, and connects again if it must.
  void serve() {
    if (is_connected_) publish_unsent();
    if (mosquitto_loop(client_.get(), moment_ms, 1) == MOSQ_ERR_SUCCESS) return;
    if (std::exchange(is_connected_, false)) std::clog << "lost the broker\n";
    std::this_thread::sleep_for(std::chrono::milliseconds{10 * moment_ms});
    mosquitto_connect(client_.get(), host_.c_str(), port_, keep_alive_s);
  }

  /// Gives what is in flight a while to arrive, so that it need not be sent twice.
  void leave() {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{2};
    while (!in_flight_.empty() && std::chrono::steady_clock::now() < deadline &&
           mosquitto_loop(client_.get(), moment_ms, 1) == MOSQ_ERR_SUCCESS) {
    }
    mosquitto_disconnect(client_.get());
  }

 private:
  static constexpr int at_least_once = 1, moment_ms = 20, keep_alive_s = 30;

  void on_connect(int refusal) {
    is_connected_ = refusal == 0;
    std::clog << mosquitto_connack_string(refusal) << '\n';
    if (is_connected_) mosquitto_subscribe(client_.get(), nullptr, subscription_.c_str(), at_least_once);
  }

  void on_acknowledgement(int id) {
    const std::scoped_lock lock{mutex_};
    if (const auto own = std::ranges::find(in_flight_, id, &std::pair<int, Message>::first); own != in_flight_.end())
      in_flight_.erase(own);
  }

  /// From here on libmosquitto repeats each one, after a reconnection too.
  void publish_unsent() {
    const std::scoped_lock lock{mutex_};
    for (; !unsent_.empty(); unsent_.pop_front()) {
      const auto& [topic, payload] = unsent_.front();
      int id = 0;
      const int error = mosquitto_publish(client_.get(), &id, topic.c_str(), static_cast<int>(payload.size()),
                                          payload.data(), at_least_once, false);
      if (id == 0) std::clog << "cannot publish on " << topic << ": " << mosquitto_strerror(error) << '\n';
      if (id != 0) in_flight_.emplace_back(id, std::move(unsent_.front()));
    }
  }

  std::string host_;
  int port_;
  std::string subscription_;
  std::function<void(const Message&)> receive_;
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_{nullptr, mosquitto_destroy};
  bool is_connected_ = false;

  mutable std::mutex mutex_;
  std::deque<Message> unsent_;
  std::deque<std::pair<int, Message>> in_flight_;
};
