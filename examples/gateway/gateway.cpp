// Takes JSON readings from `readings/DEVICE`, and publishes on `alarms/NAME` and `clean/DEVICE`. A time is a number of
// seconds since 1970. SIGHUP reloads the rules, and SIGTERM saves and stops.
#include <atomic>
#include <csignal>
#include <nlohmann/json.hpp>

#include <infuse/infuse.hpp>
#include <infuse/service.hpp>

#include "broker.hpp"

namespace {

using namespace std::chrono_literals;
using nlohmann::json;
using Seconds = std::chrono::duration<double>;

std::atomic<bool> hung_up = false, stopping = false;

/// What does not fit its field is passed on as it is, for the checker to refuse by name.
infuse::Value value_of(const json& given, infuse::Type type) {
  if (given.is_number() && type == infuse::Type::time && std::abs(given.get<double>()) < 1e12)
    return infuse::Time{std::chrono::round<infuse::Duration>(Seconds{given.get<double>()})};
  if (given.is_number())
    return given.is_number_integer() ? infuse::Value{given.get<std::int64_t>()} : given.get<double>();
  if (given.is_string()) return given.get_ref<const std::string&>();
  return given.is_boolean() ? infuse::Value{given.get<bool>()} : infuse::Value{};
}

json json_of(infuse::Value value) {
  if (value.type() == infuse::Type::time) return Seconds{value.get<infuse::Time>().time_since_epoch()}.count();
  if (value.type() == infuse::Type::duration) return Seconds{value.get<infuse::Duration>()}.count();
  if (value.type() == infuse::Type::text) return value.get<std::string>();
  return value.missing() ? json{} : json::parse(to_string(value));
}

std::string text_of(const json& message) { return message.dump(-1, ' ', false, json::error_handler_t::replace); }

class Gateway {
 public:
  Gateway(std::string rules_path, const std::string& state_path, const std::string& host, int port)
      : rules_path_(std::move(rules_path)),
        state_(state_path),
        broker_(host, port, "readings/+", [this](const Broker::Message& message) { receive(message); }) {}

  void run() {
    for (auto next_save = std::chrono::steady_clock::now(); !stopping; broker_.serve()) {
      if (hung_up.exchange(false)) attempt([this] { reload(); });
      if (std::chrono::steady_clock::now() < next_save) continue;
      attempt([this] { save(); });
      next_save = std::chrono::steady_clock::now() + 10s;
    }
    broker_.leave();
    service_.stop();
    save();
  }

 private:
  /// The rules may have been edited while it was down, and an edit that is bad must not keep it down.
  infuse::Checker restore() {
    const infuse::Options options{.reorder = 500ms, .all_verdicts = true, .application_clock = true};
    std::optional<infuse::Restored> restored = state_.restore(options);
    if (!restored) return infuse::Checker{load_rules(), options};
    for (const Broker::Message& message : json::parse(restored->bookmark).get<std::vector<Broker::Message>>())
      broker_.send(message);
    hung_up = true;
    return std::move(restored->checker);
  }

  void save() {
    service_.call([this](const infuse::Checker& checker) { save_and_publish(checker); });
  }

  /// The messages that the broker may not have are part of the state, so none is lost.
  void save_and_publish(const infuse::Checker& checker) {
    std::vector<Broker::Message> messages = broker_.unacknowledged();
    messages.insert(messages.end(), unsaved_alarms_.begin(), unsaved_alarms_.end());
    state_.save(checker, text_of(messages));
    publish_alarms();
  }

  void publish_alarms() {
    for (const Broker::Message& message : std::exchange(unsaved_alarms_, {})) broker_.send(message);
  }

  void reload() {
    const infuse::Rules rules = load_rules();
    service_.reload(rules);
    rules_ = rules;
    std::clog << "reloaded " << rules_path_ << '\n';
  }

  [[nodiscard]] infuse::Rules load_rules() const {
    const auto rules = infuse::Rules::load(rules_path_);
    for (const char* type : {"Reading", "Refused"}) static_cast<void>(rules.field<std::string>(type, "device"));
    return rules;
  }

  void receive(const Broker::Message& message) {
    const std::string device = message.first.substr(message.first.find('/') + 1);
    const json reading = json::parse(message.second, nullptr, false);
    infuse::Fields fields{{"device", device}};
    for (const infuse::FieldInfo& field : rules_.record("Reading").fields) {
      if (field.name != "device" && reading.contains(field.name))
        fields.emplace_back(field.name, value_of(reading[field.name], field.type));
    }
    if (!service_.push("Reading", std::move(fields), device)) stopping = true;
  }

  /// A device that is refused once will be refused again, so the rules gather that into one alarm.
  void on_refusal(const infuse::Refusal& refusal) {
    constexpr std::uint64_t own = 1;
    const infuse::Fields fields{
        {"at", std::chrono::system_clock::now()}, {"device", refusal.id}, {"reason", refusal.message}};
    if (refusal.tag == own || !service_.push("Refused", fields, {refusal.id, own})) std::clog << refusal << '\n';
  }

  void on_alarm(const infuse::AlarmEvent& event) {
    const infuse::Alarm& alarm = event.alarm;
    json message{{"open", event.opened()},
                 {"severity", alarm.info().severity},
                 {"at", json_of(event.time)},
                 {"message", alarm.message()},
                 {"key", json::array()}};
    for (const infuse::Value part : alarm.key()) message["key"].push_back(json_of(part));
    unsaved_alarms_.emplace_back("alarms/" + alarm.info().name, text_of(message));
    if (unsaved_alarms_.size() > 1) return;

    // It is saved before it is published, so that the subscribers and the state agree after a crash. If the service has
    // stopped, the last save keeps it for the next run.
    static_cast<void>(service_.post([this](const infuse::Checker& checker) {
      attempt([&] { save_and_publish(checker); });
      publish_alarms();
    }));
  }

  void on_verdict(const infuse::Verdict& verdict) {
    const infuse::Record& record = verdict.record;
    if (!verdict.passed() || verdict.passed_unchecked() || record.info().name != "Reading") return;
    json message;
    for (const infuse::FieldInfo& field : record.info().fields) message[field.name] = json_of(record[field.name]);
    broker_.send({"clean/" + record.id(), text_of(message)});
  }

  static void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception& error) {
      std::clog << error.what() << "\ngoing on as before\n";
    }
  }

  std::string rules_path_;
  infuse::StateFile state_;
  std::vector<Broker::Message> unsaved_alarms_;  // Only the service's thread uses them.
  Broker broker_;
  infuse::Service service_{restore(),
                           {.on_refusal = [this](const infuse::Refusal& refusal) { on_refusal(refusal); },
                            .on_alarm = [this](const infuse::AlarmEvent& event) { on_alarm(event); },
                            .on_verdict = [this](const infuse::Verdict& verdict) { on_verdict(verdict); }}};
  infuse::Rules rules_ = service_.call(&infuse::Checker::rules);
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw std::runtime_error("usage: gateway RULES STATE HOST PORT");
  std::signal(SIGHUP, [](int) { hung_up = true; });
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { stopping = true; });
  Gateway{argv[1], argv[2], argv[3], std::stoi(argv[4])}.run();
} catch (const std::exception& error) {
  std::clog << error.what() << '\n';
  return 1;
}
