#include "serve/publisher.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "serve/digest.hpp"

namespace infuse::serve {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_publications_in_flight = 256;
constexpr std::size_t bytes_when_behind = std::size_t{2} << 20;
constexpr std::size_t most_queued_bytes = std::size_t{64} << 20;
constexpr int most_losses_for_one_message = 3;

}  // namespace

Publisher::Publisher(BrokerSettings settings, const OutputTopics& topics, Log& log, Metrics& metrics,
                     OnDelivered on_delivered)
    : settings_(std::move(settings)),
      topics_(topics),
      log_(log),
      metrics_(metrics),
      on_delivered_(std::move(on_delivered)) {
  settings_.client_id += "-out";
  settings_.last_will = {topics.status(), "offline", true};
}

void Publisher::start() {
  worker_.start([this](const std::stop_token& stop) { run(stop); });
}

void Publisher::stop() {
  std::vector farewell{*settings_.last_will};
  publish(farewell);
  {
    std::unique_lock lock{mutex_};
    emptied_.wait_for(lock, 3s, [this] { return queue_.empty() || metrics_.publishing.Value() == 0; });
  }
  worker_.stop();
}

void Publisher::publish(std::vector<Publication>& publications) {
  if (publications.empty()) return;
  {
    const std::scoped_lock lock{mutex_};
    for (Publication& publication : publications) {
      if (publication.is_retained) {
        undeliverable_.erase(publication.topic);
        retained_.erase(publication.topic);
        if (!publication.payload.empty()) retained_.emplace(publication.topic, publication.payload);
      }
      enqueue(std::move(publication));
    }
  }
  publications.clear();
  wakeup_.signal();
}

void Publisher::keep_retained(const std::string& topic, const std::string& payload) {
  const std::scoped_lock lock{mutex_};
  retained_[topic] = payload;
}

bool Publisher::is_behind() const {
  const std::scoped_lock lock{mutex_};
  return bytes_ > bytes_when_behind && metrics_.publishing.Value() != 0;
}

std::vector<Publication> Publisher::unsent() const {
  const std::scoped_lock lock{mutex_};
  std::vector<Publication> all;
  for (const Entry& entry : queue_) {
    if (!entry.is_done && entry.publication.topic != topics_.status()) all.push_back(entry.publication);
  }
  return all;
}

void Publisher::enqueue(Publication publication) {
  if (bytes_ > most_queued_bytes) {
    must_correct_ |= publication.is_retained;
    given_up_.Increment();
    log_.say_rarely("full output", "warning: too many results wait for the broker, so new ones are given up");
    return;
  }
  bytes_ += queue_.emplace_back(Entry{std::move(publication)}).publication.bytes();
  queue_length_.Set(static_cast<double>(queue_.size()));
}

void Publisher::finish(Entry& entry, std::string_view refusal) {
  entry.is_done = true;
  if (refusal.empty()) return;
  const Publication& publication = entry.publication;
  if (publication.is_retained && !publication.payload.empty()) undeliverable_.insert(publication.topic);
  given_up_.Increment();
  log_.say_rarely(fmt::format("refused output: {}", refusal),
                  fmt::format("warning: gave up a message of {} bytes on {}: {}", publication.payload.size(),
                              publication.topic, refusal));
}

void Publisher::remove_finished() {
  std::vector<std::uint64_t> digests;
  for (; !queue_.empty() && queue_.front().is_done; queue_.pop_front()) {
    if (queue_.front().publication.digest != 0) digests.push_back(queue_.front().publication.digest);
    bytes_ -= queue_.front().publication.bytes();
    in_flight_ -= std::min<std::size_t>(in_flight_, 1);
    suspects_ -= std::min<std::size_t>(suspects_, 1);
    losses_with_first_ = 0;
  }
  queue_length_.Set(static_cast<double>(queue_.size()));
  if (!digests.empty()) on_delivered_(digests);
  if (queue_.empty()) emptied_.notify_all();
}

void Publisher::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      talk(*Connection::open(settings_, stop), stop);
    } catch (const ConnectionError& error) {
      // If the input is down too, its own line says why.
      const bool was_connected = metrics_.publishing.Value() != 0;
      if (!stop.stop_requested() && !was_connected && metrics_.receiving.Value() != 0)
        log_.say_rarely("output", fmt::format("warning: cannot publish to the broker: {}; trying again", error.what()));
      note_loss();
      backoff_.wait(stop);
    }
  }
}

void Publisher::note_loss() {
  const std::scoped_lock lock{mutex_};
  metrics_.publishing.Set(0);
  const std::size_t lost = std::exchange(in_flight_, 0);
  suspects_ = std::max(suspects_, lost);
  if (lost == 1 && ++losses_with_first_ == most_losses_for_one_message)
    finish(queue_.front(), "the broker hangs up on it, perhaps because it is too large");
  remove_finished();
  emptied_.notify_all();
}

void Publisher::talk(Connection& connection, const std::stop_token& stop) {
  correct(read_retained(connection, stop), true);
  if (log_.end("output")) log_.say("note: publishing works again");
  backoff_.reset();
  metrics_.publishing.Set(1);
  while (!stop.stop_requested()) {
    send(connection);
    connection.write();
    connection.read(wakeup_);
    take_news(connection);

    std::unique_lock lock{mutex_};
    const bool corrects = queue_.empty() && std::exchange(must_correct_, false);
    lock.unlock();
    if (corrects) correct(read_retained(connection, stop), true);
  }

  // If the last word has not gone out, the last will says it.
  const std::scoped_lock lock{mutex_};
  if (queue_.empty()) connection.say_goodbye();
}

/// It gives the digest of each payload. MQTT does not mark the last retained message, but a broker answers in order.
std::map<std::string, std::uint64_t> Publisher::read_retained(Connection& connection, const std::stop_token& stop) {
  std::map<std::string, std::uint64_t> at_broker;
  const auto await_answer = [&](int packet_id) {
    for (bool is_answered = false; !is_answered;) {
      if (stop.stop_requested()) throw ConnectionError("the server is stopping");
      connection.write();
      connection.read(wakeup_);
      const Connection::News news = std::exchange(connection.news(), {});
      for (const Message& message : news.messages) {
        if (message.is_retained) at_broker[message.topic] = digest_of(message.payload);
      }
      is_answered = std::ranges::count(news.answers, packet_id, &Connection::Answer::packet_id) > 0;
    }
  };
  for (const std::string& filter : topics_.retained_filters()) {
    await_answer(connection.subscribe(filter, 0));
    await_answer(connection.unsubscribe(filter));
  }
  return at_broker;
}

void Publisher::correct(const std::map<std::string, std::uint64_t>& at_broker, bool has_seen_all) {
  const std::scoped_lock lock{mutex_};
  std::set<std::string, std::less<>> on_their_way;
  for (const Entry& entry : queue_) {
    if (entry.publication.is_retained && !entry.is_done) on_their_way.insert(entry.publication.topic);
  }
  for (const auto& [topic, digest] : at_broker) {
    if (!retained_.contains(topic) && !on_their_way.contains(topic)) enqueue({topic, "", true});
  }
  if (!has_seen_all) return;
  for (const auto& [topic, payload] : retained_) {
    const auto theirs = at_broker.find(topic);
    const bool is_there = theirs != at_broker.end() && theirs->second == digest_of(payload);
    if (!is_there && !on_their_way.contains(topic) && !undeliverable_.contains(topic)) enqueue({topic, payload, true});
  }
}

void Publisher::send(Connection& connection) {
  const std::scoped_lock lock{mutex_};
  while (in_flight_ < std::min(queue_.size(), suspects_ > 0 ? 1 : most_publications_in_flight)) {
    Entry& entry = queue_[in_flight_++];
    if (!entry.is_done) {
      const Connection::Answer answer = connection.publish(entry.publication);
      entry.packet_id = answer.packet_id;
      if (!answer.refusal.empty()) finish(entry, answer.refusal);
    }
    if (entry.is_done) remove_finished();
  }
}

void Publisher::take_news(Connection& connection) {
  const Connection::News news = std::exchange(connection.news(), {});
  std::map<std::string, std::uint64_t> stragglers;
  for (const Message& message : news.messages) {
    if (message.is_retained) stragglers[message.topic] = digest_of(message.payload);
  }
  if (!stragglers.empty()) correct(stragglers, false);

  const std::scoped_lock lock{mutex_};
  const auto end = queue_.begin() + static_cast<std::ptrdiff_t>(in_flight_);
  for (const auto& [packet_id, refusal] : news.answers) {
    const auto entry = std::ranges::find(queue_.begin(), end, packet_id, &Entry::packet_id);
    if (entry != end) finish(*entry, refusal);
  }
  remove_finished();
}

}  // namespace infuse::serve
