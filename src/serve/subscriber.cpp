#include "serve/subscriber.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "syntax/text.hpp"

namespace infuse::serve {
namespace {

using namespace std::chrono_literals;

constexpr int quality_of_input = 1;

// A connection can die without a word, and all the devices would then seem silent. So a quiet broker is asked for a
// sign of life, and a time without one counts as our own absence.
constexpr auto quiet_before_probe = 1s;
constexpr auto shortest_absence = 3s;

}  // namespace

Subscriber::Subscriber(BrokerSettings settings, const std::filesystem::path& folder, std::uint64_t checked_through,
                       const OutputTopics& own_topics, Log& log, Metrics& metrics)
    : settings_(std::move(settings)),
      own_topics_(own_topics),
      log_(log),
      metrics_(metrics),
      last_number_(checked_through),
      journal_(folder, log, [this](Journal::Frame& frame) { recall(frame); }) {
  settings_.keeps_session = true;
  std::ranges::sort(delivered_before_);
  if (inbox_.size() > 0) log_.say("note: checking the messages that the journal has from after the last save");
}

void Subscriber::recall(Journal::Frame& frame) {
  delivered_before_.insert(delivered_before_.end(), frame.delivered.begin(), frame.delivered.end());
  for (const Message& message : frame.messages) {
    packet_ids_.note(message);
    last_stamp_ = message.received;
  }
  std::erase_if(frame.messages, [this](const Message& message) { return message.number <= last_number_; });
  if (frame.messages.empty()) return;
  if (const std::uint64_t lacking = frame.messages.front().number - last_number_ - 1; lacking > 0)
    log_.say(fmt::format("warning: the journal lacks {} that the state does not cover",
                         syntax::counted(lacking, "message")));
  last_number_ = frame.messages.back().number;
  inbox_.put(frame.messages, std::nullopt);
}

void Subscriber::start() {
  worker_.start([this](const std::stop_token& stop) { run(stop); });
}

void Subscriber::stop() {
  worker_.stop();
  inbox_.close();
}

void Subscriber::subscribe_to(std::set<std::string> filters, std::set<std::string> earlier) {
  const std::scoped_lock lock{mutex_};
  requests_.has_new_filters |= filters != requests_.filters;
  requests_.filters = std::move(filters);
  requests_.earlier_filters = std::move(earlier);
}

void Subscriber::note_delivered(std::span<const std::uint64_t> digests) {
  const std::scoped_lock lock{mutex_};
  requests_.delivered.insert(requests_.delivered.end(), digests.begin(), digests.end());
  wakeup_.signal();  // The sooner they are in the journal, the fewer a crash makes us send twice.
}

void Subscriber::note_saved(std::uint64_t checked_through) {
  const std::scoped_lock lock{mutex_};
  requests_.saved_through = checked_through;
}

void Subscriber::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      store();
      if (log_.end("journal")) log_.say("note: the journal can be written again");
      metrics_.journal_writable.Set(1);
      listen(stop);
      return;
    } catch (const ConnectionError& error) {
      if (stop.stop_requested()) return;
      log_.say_rarely("input",
                      fmt::format("warning: {} the broker at {}: {}; trying again", heard_at_ ? "lost" : "cannot reach",
                                  settings_.address.text(), error.what()));
    } catch (const JournalError& error) {
      metrics_.journal_writable.Set(0);
      log_.say_rarely("journal", fmt::format("warning: {}; until that works, the messages wait at the broker and are "
                                             "not checked",
                                             error.what()));
    }
    heard_at_.reset();
    metrics_.receiving.Set(0);
    inbox_.expect();
    backoff_.wait(stop);
  }
}

void Subscriber::listen(const std::stop_token& stop) {
  const std::shared_ptr<Connection> connection = Connection::open(settings_, stop);
  log_.end("input");
  log_.say("note: connected to the broker at " + settings_.address.text());
  if (last_stamp_ && !connection->has_resumed()) {
    metrics_.lost_sessions.Increment();
    log_.say(
        "warning: the broker has kept no session for us, so what was published while we were away is lost; with "
        "mosquitto, set 'persistence true'");
  }
  packet_ids_.start_connection(connection->has_resumed());
  note_absence();
  heard_at_ = Steady::now();
  probe_.reset();
  subscribe(*connection, true);

  while (!stop.stop_requested()) {
    store();
    connection->write();
    if (!inbox_.await_room(stop)) continue;
    connection->read(wakeup_);
    take_messages(*connection);
    take_answers(*connection);
    subscribe(*connection, false);

    // To end a subscription that we never had is the one request that has an answer and no effect.
    if (!probe_ && (backlog_ || Steady::now() > *heard_at_ + quiet_before_probe))
      probe_ = connection->unsubscribe(own_topics_.status());
  }
  store();
  connection->say_goodbye();
}

void Subscriber::subscribe(Connection& connection, bool is_new_connection) {
  const std::scoped_lock lock{mutex_};
  if (!std::exchange(requests_.has_new_filters, false) && !is_new_connection) return;
  unanswered_.clear();
  is_refused_ = false;
  const std::uint32_t id = retained_copies_.start_round(connection.has_subscription_ids());
  for (const std::string& filter : requests_.filters)
    unanswered_[connection.subscribe(filter, quality_of_input, id)] = filter;
  for (const std::string& filter : requests_.earlier_filters) {
    if (!requests_.filters.contains(filter)) connection.unsubscribe(filter);
  }
}

void Subscriber::take_answers(Connection& connection) {
  for (const auto& [packet_id, refusal] : std::exchange(connection.news().answers, {})) {
    if (packet_id == probe_) end_round_trip();
    const auto subscription = unanswered_.extract(packet_id);
    if (!subscription || refusal.empty()) continue;
    log_.say(fmt::format("warning: the broker refuses the subscription to {}, so nothing there is checked: {}",
                         subscription.mapped(), refusal));
    is_refused_ = true;
  }
  if (!unanswered_.empty()) return;
  backoff_.reset();
  metrics_.receiving.Set(!is_refused_ && Steady::now() < *heard_at_ + shortest_absence ? 1 : 0);
}

void Subscriber::end_round_trip() {
  probe_.reset();
  if (!backlog_ || !backlog_->end_round_trip()) return;
  if (backlog_->size() > 0 && has_been_absent_long_) {
    log_.say(fmt::format("note: {} waited at the broker, and all count as received at {}",
                         syntax::counted(backlog_->size(), "message"), to_string(last_stamp_.value())));
  }
  backlog_.reset();
}

void Subscriber::take_messages(Connection& connection) {
  if (connection.news().size() == 0) return;
  const bool was_absent = Steady::now() > *heard_at_ + shortest_absence;
  heard_at_ = Steady::now();
  if (was_absent) note_absence();
  if (connection.news().messages.empty()) return;

  // A backlog comes in a rush, and its intervals would make every rate of change look huge. So it all gets one time.
  inbox_.expect();
  const Time stamp = backlog_ ? *last_stamp_ : next_stamp();
  for (Message& message : std::exchange(connection.news().messages, {})) {
    retained_copies_.classify(message);
    if (backlog_) backlog_->note(message);
    if (packet_ids_.is_redelivered(message)) {
      metrics_.redeliveries.Increment();
      continue;
    }
    if (const std::size_t dropped = packet_ids_.note(message); dropped > 0) {
      metrics_.dropped_by_broker.Increment(static_cast<double>(dropped));
      log_.say_rarely("dropped", fmt::format("warning: the broker seems to have dropped {}; with mosquitto, raise "
                                             "'max_queued_messages'",
                                             syntax::counted(dropped, "message")));
    }
    if (own_topics_.has(message.topic)) continue;
    message.number = ++last_number_;
    message.received = stamp;
    unstored_.push_back(std::move(message));
  }
}

void Subscriber::note_absence() {
  inbox_.expect();
  const std::optional<Time> last = last_stamp_;
  const Time now = next_stamp();
  unstored_.push_back({.number = ++last_number_, .received = now, .absent_since = std::min(last.value_or(now), now)});
  backlog_.emplace();
  has_been_absent_long_ = now - last.value_or(now) > shortest_absence;
}

/// A small correction of the system's clock must not make messages late, and a large one must not stop time.
Time Subscriber::next_stamp() {
  const Time now = system_time();
  if (!last_stamp_ || now > *last_stamp_ || now < *last_stamp_ - 1min) last_stamp_ = now;
  return *last_stamp_;
}

void Subscriber::store() {
  std::vector<std::uint64_t> delivered;
  std::uint64_t saved_through = 0;
  {
    const std::scoped_lock lock{mutex_};
    delivered.swap(requests_.delivered);
    saved_through = requests_.saved_through;
  }
  journal_.forget_through(saved_through);
  if (!unstored_.empty() || !delivered.empty()) journal_.append(unstored_, delivered);
  inbox_.put(unstored_, backlog_ ? std::nullopt : heard_at_);
}

}  // namespace infuse::serve
