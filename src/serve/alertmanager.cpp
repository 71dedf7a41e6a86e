#include "serve/alertmanager.hpp"

#include <fmt/ranges.h>
#include <httplib.h>
#include <re2/re2.h>

#include <set>

#include "write/episodes_csv.hpp"
#include "write/json.hpp"

namespace infuse::serve {
namespace {

using namespace std::chrono_literals;
using syntax::Json;

constexpr std::size_t most_queued_alerts = 50'000;
constexpr std::size_t alerts_in_a_request = 200;
constexpr auto between_repeats = 10s;

/// An alarm closes only on evidence, so an alert outlasts any ordinary stop of the server.
constexpr auto life_of_an_alert = 24h;

std::string shortened(std::string_view text) {
  constexpr std::int64_t longest = 1000;
  return std::string{syntax::slice(text, 0, longest)};
}

Json labels_of(const Alarm& alarm, std::string_view checker) {
  static const RE2 label_name{"[A-Za-z][A-Za-z0-9_]*"};
  const AlarmInfo& info = alarm.info();
  Json labels = Json::object({{"alertname", info.name}, {"severity", info.severity}, {"checker", checker}});
  std::set<std::string> names{"alertname", "severity", "checker"};
  for (std::size_t place = 0; place < alarm.key().size(); ++place) {
    std::string name = info.key_fields[place];
    if (!RE2::FullMatch(name, label_name)) name = "key";
    while (!names.insert(name).second) name += fmt::format("_{}", place + 1);
    labels.add(name, shortened(io::key_text(alarm.key().subspan(place, 1))));
  }
  return labels;
}

std::string with_end(const OpenAlarm& alarm, Time end) {
  return Json::from_text(alarm.alert).add("endsAt", io::json_of(end)).text();
}

}  // namespace

std::string alert_of(const Alarm& alarm, std::string_view checker) {
  // Alertmanager would take an alert that starts in the future for one that is not firing yet.
  const Time start = std::min(alarm.since().value_or(Time::max()), system_time());
  const Json annotations =
      Json::object({{"summary", shortened(alarm.message().empty() ? alarm.name_with_key() : alarm.message())},
                    {"description", shortened(alarm.violation().reason())}});
  return Json::object(
             {{"labels", labels_of(alarm, checker)}, {"annotations", annotations}, {"startsAt", io::json_of(start)}})
      .text();
}

std::string firing(const OpenAlarm& alarm) { return with_end(alarm, system_time() + life_of_an_alert); }

std::vector<std::string> resolved(const OpenAlarm& alarm) {
  // If Alertmanager's clock is behind ours, it takes this end for one in the future, and keeps the later end that it
  // has. But an alert that ends as it starts replaces the earlier one.
  const Time now = system_time();
  return {with_end(alarm, std::min(alarm.since.value_or(now), now)), with_end(alarm, now)};
}

Alertmanager::Alertmanager(Address address, const std::optional<std::string>& password, const Board& board, Log& log,
                           Metrics& metrics)
    : address_(std::move(address)),
      board_(board),
      log_(log),
      connected_(metrics.connected.Add({{"connection", "alertmanager"}})),
      queue_length_(metrics.queues.Add({{"queue", "alertmanager"}})),
      given_up_(metrics.given_up.Add({{"queue", "alertmanager"}})),
      client_(std::make_unique<httplib::Client>((address_.uses_tls ? "https://" : "http://") + address_.text())) {
  client_->set_connection_timeout(3s);
  client_->set_read_timeout(10s);
  client_->set_write_timeout(10s);
  if (!address_.user.empty()) client_->set_basic_auth(address_.user, password.value_or(""));
}

Alertmanager::~Alertmanager() {
  worker_.request_stop();
  client_->stop();
  worker_.stop();
}

void Alertmanager::start() {
  worker_.start([this](const std::stop_token& stop) { run(stop); });
}

void Alertmanager::stop() {
  {
    std::unique_lock lock{mutex_};
    changed_.wait_for(lock, 2s, [this] { return queue_.empty() || !is_reachable(); });
  }
  worker_.request_stop();
  client_->stop();
  worker_.stop();
}

void Alertmanager::send(std::vector<std::string>& alerts) {
  if (alerts.empty()) return;
  const std::scoped_lock lock{mutex_};
  std::ranges::move(alerts, std::back_inserter(queue_));
  alerts.clear();
  for (; queue_.size() > most_queued_alerts; queue_.pop_front()) {
    ++removed_;
    given_up_.Increment();
    log_.say_rarely("full alerts", "warning: too many alerts wait for Alertmanager, so the oldest are given up");
  }
  queue_length_.Set(static_cast<double>(queue_.size()));
  changed_.notify_all();
}

std::vector<std::string> Alertmanager::unsent() const {
  const std::scoped_lock lock{mutex_};
  return {queue_.begin(), queue_.end()};
}

void Alertmanager::run(const std::stop_token& stop) {
  Backoff backoff;
  for (Steady::time_point next_repeat; !stop.stop_requested();) {
    bool has_worked = send_queued();
    if (has_worked && Steady::now() >= next_repeat) {
      has_worked = repeat_open_alarms(stop);
      next_repeat = Steady::now() + between_repeats;
    }
    if (has_worked) {
      backoff.reset();
      std::unique_lock lock{mutex_};
      changed_.wait_until(lock, stop, next_repeat, [this] { return !queue_.empty(); });
    } else {
      next_repeat = {};
      backoff.wait(stop);
    }
  }
}

bool Alertmanager::send_queued() {
  std::unique_lock lock{mutex_};
  if (queue_.empty()) return true;
  const std::size_t count = std::min(queue_.size(), alerts_in_a_request);
  const std::vector<std::string> alerts(queue_.begin(), queue_.begin() + static_cast<std::ptrdiff_t>(count));
  const std::uint64_t end = removed_ + count;
  lock.unlock();
  const bool is_done = post(alerts);

  lock.lock();
  for (; is_done && removed_ < end; ++removed_) queue_.pop_front();
  queue_length_.Set(static_cast<double>(queue_.size()));
  changed_.notify_all();
  return is_done;
}

/// An alarm that closes meanwhile has its end in the queue, which is sent after this. With no alarm open, the request
/// still shows that Alertmanager is there.
bool Alertmanager::repeat_open_alarms(const std::stop_token& stop) {
  std::vector<std::string> alerts;
  for (const auto& alarm : board_.alarms()) {
    alerts.push_back(firing(*alarm));
    if (alerts.size() == alerts_in_a_request && (stop.stop_requested() || !post(std::exchange(alerts, {}))))
      return false;
  }
  return post(alerts);
}

/// It returns false if they should be sent again.
bool Alertmanager::post(std::span<const std::string> alerts) {
  const httplib::Result answer =
      client_->Post(address_.path + "/api/v2/alerts", fmt::format("[{}]", fmt::join(alerts, ",")), "application/json");
  const int status = answer ? answer->status : 0;
  const bool dislikes_them = status == 400 || status == 413 || status == 422;
  const bool is_done = status / 100 == 2 || (dislikes_them && !alerts.empty());
  connected_.Set(is_done ? 1 : 0);

  const std::string cause = answer ? fmt::format("status {}, {}", status, syntax::slice(answer->body, 0, 200))
                                   : "the request failed, at this step: " + httplib::to_string(answer.error());
  if (!is_done) {
    log_.say_rarely("alertmanager",
                    fmt::format("warning: cannot reach Alertmanager at {}: {}; trying again", address_.text(), cause));
  } else if (dislikes_them) {
    given_up_.Increment(static_cast<double>(alerts.size()));
    log_.say_rarely("refused alerts", "warning: Alertmanager refused some alerts, which are given up: " + cause);
  } else if (log_.end("alertmanager")) {
    log_.say("note: Alertmanager answers again");
  }
  return is_done;
}

}  // namespace infuse::serve
