// The command `serve`. The broker is a run's input, and its sink is the broker, Alertmanager and the web server.
#include "cli/adapt/machines.hpp"
#include "cli/serve/commands.hpp"
#include "serve/message_stream.hpp"
#include "serve/results.hpp"
#include "serve/state_folder.hpp"
#include "serve/watch.hpp"
#include "serve/web_server.hpp"

namespace infuse::cli {
namespace {

/// It throws for settings that could never work, before anything is made on the disk.
serve::BrokerSettings broker_settings(const ServeArguments& arguments) {
  serve::BrokerSettings settings{serve::broker_address(arguments.broker),
                                 serve::read_password(arguments.password_file, "INFUSE_MQTT_PASSWORD"),
                                 arguments.ca_file,
                                 arguments.certificate_file,
                                 arguments.key_file,
                                 arguments.client_id.value_or("infuse"),
                                 arguments.tries_mqtt_5};
  const serve::Connection trial{settings};
  return settings;
}

/// Devices' clocks cannot be trusted, so a new state goes by the system's. An old one keeps the clock that it has.
CheckArguments run_arguments(const ServeArguments& arguments, const serve::StateFolder& folder,
                             const serve::OutputTopics& topics) {
  CheckArguments run = arguments.run;
  serve::require_topics(load_rules(run).rules, topics);
  folder.make();
  run.state = folder.snapshot().string();
  if (!run.clock && !std::filesystem::exists(*run.state)) run.clock = "wall";
  return run;
}

/// The text is read as a cell of the first field with that name.
NamedValue value_to_retire(const serve::Retirement& request, const Rules& rules) {
  for (const RecordInfo& record : rules.records()) {
    for (const std::vector<FieldInfo>* fields : {&record.fields, &record.computed}) {
      const auto field = std::ranges::find(*fields, request.field, &FieldInfo::name);
      if (field == fields->end()) continue;
      io::DecimalMark point{'.', nullptr};
      return {request.field, io::CellParser{{field->name, field->type}, {}, point}.parse(request.value)};
    }
  }
  return {request.field, request.value};
}

class Serve final : Subcommand {
 public:
  explicit Serve(const ServeArguments& arguments) : arguments_(arguments) {
    if (has_machine()) machines_.emplace(arguments_.machine, setup_, messages_.console());
    if (arguments_.listen) web_server_.emplace(serve::listening_address(*arguments_.listen), board_, metrics_);
  }

  Exit run() {
    run_.resume();
    if (machines_)
      machines_->start(run_, [this](const adapt::Runner::Event& event) { machine_events_.push_back(event); });
    after_reload(setup_.loaded, run_.job().checker());
    after_checking(std::nullopt);
    stream_.set_rules(setup_.loaded.rules);
    note_reload(true);
    run_.job().save_soon();
    results_.flush();

    publisher_.start();
    if (alertmanager_) alertmanager_->start();
    if (web_server_) {
      web_server_->start();
      log_.say(fmt::format("note: the page is at http://{}/", web_server_->address().text()));
    }
    run_.read(stream_);

    // The last save then has only what could not be delivered.
    publisher_.stop();
    if (alertmanager_) alertmanager_->stop();
    run_.job().save();
    return Exit::nothing_found;
  }

 private:
  [[nodiscard]] bool has_machine() const { return !arguments_.machine.model.empty(); }

  [[nodiscard]] std::unique_ptr<serve::Alertmanager> open_alertmanager() {
    if (!alertmanager_address_) return nullptr;
    return std::make_unique<serve::Alertmanager>(*alertmanager_address_,
                                                 serve::read_password(std::nullopt, "INFUSE_ALERTMANAGER_PASSWORD"),
                                                 board_, log_, metrics_);
  }

  [[nodiscard]] serve::BrokerSettings with_client_id(serve::BrokerSettings settings) const {
    settings.client_id = arguments_.client_id ? *arguments_.client_id : folder_.client_id();
    return settings;
  }

  /// A constraint that drops records has been dealt with, unless the user has asked for its alarm too.
  [[nodiscard]] bool is_wanted(const AlarmInfo& alarm) const {
    const Rules& rules = setup_.loaded.rules;
    const std::span added = rules.alarms().subspan(setup_.loaded.shown_alarms);
    return std::ranges::count(added, alarm.name, &AlarmInfo::name) == 0 || !rules.drops_records(alarm.name);
  }

  void on_alarm(const AlarmEvent& event) override {
    closings_ += event.opened() ? 0 : 1;
    if (!event.opened() || is_wanted(event.alarm.info())) results_.note(event);
  }

  void on_verdict(const Verdict& verdict) override { results_.note(verdict); }
  void on_refusal(const Refusal& refusal) override { results_.note(refusal); }
  [[nodiscard]] bool tells_of_refusals() const override { return true; }

  bool after_checking(std::optional<Time> idle_time) override {
    if (!machines_) return false;
    const bool has_changed = machines_->after_checking(idle_time);
    for (const adapt::Runner::Event& event : std::exchange(machine_events_, {}))
      results_.note(event, *machines_->driver());
    return has_changed;
  }

  void flush() override { results_.flush(); }

  void add_to(Bookmark& bookmark) override {
    serve::Saved saved;
    stream_.add_to(saved);
    results_.add_to(saved);
    being_saved_ = saved.checked_through;
    bookmark.server = encode(saved);
    if (machines_) machines_->add_to(bookmark);
  }

  void after_saving(bool is_saved) override {
    metrics_.last_save_worked.Set(is_saved ? 1 : 0);
    if (!is_saved) return;
    metrics_.last_save.SetToCurrentTime();
    subscriber_.note_saved(being_saved_);
  }

  void after_reload(const LoadedRules& loaded, const Checker& /*checker*/) override {
    for (const AlarmInfo& alarm : loaded.rules.alarms()) {
      if (is_wanted(alarm)) results_.expect(alarm);
    }
  }

  void reload(const std::function<void()>& reload_rules) override {
    if (machines_) return machines_->reload(reload_rules);
    Subcommand::reload(reload_rules);
  }

  void after_hangup(bool has_worked) override {
    note_reload(has_worked);
    stream_.subscribe();
    after_checking(std::nullopt);
    run_.job().save_soon();
  }

  void note_reload(bool has_worked) {
    metrics_.last_reload_worked.Set(has_worked ? 1 : 0);
    if (has_worked) metrics_.last_reload.SetToCurrentTime();
  }

  void between_parts() override {
    if (stream_.needs_save()) run_.job().save_soon();
    results_.note_status(metrics_.receiving.Value() != 0 && !run_.job().was_stopped());
    if (serve::Steady::now() < next_round_) return;
    next_round_ = serve::Steady::now() + std::chrono::milliseconds{500};

    subscriber_.rethrow_failure();
    publisher_.rethrow_failure();
    if (alertmanager_) alertmanager_->rethrow_failure();
    if (metrics_.last_save_worked.Value() == 0) run_.job().save_soon();
    watch_.note(run_.job().summary(), setup_.loaded.rules, messages_.wording());

    // A backlog may still have messages of the device, which would bring it back.
    if (!stream_.has_caught_up()) return;
    for (const serve::Retirement& request : folder_.requests()) answer(request);
  }

  /// The request stays until its effect is saved, so that no crash can lose it.
  void answer(const serve::Retirement& request) {
    serve::RetirementAnswer answer{false};
    try {
      answer = {true, retire_device(value_to_retire(request, setup_.loaded.rules))};
    } catch (const UsageError& error) {
      answer.text = error.what();
    } catch (const io::BadRecord& error) {
      answer.text = error.what();
    }
    try {
      run_.job().save();
      log_.say((answer.has_worked ? "note: " : "warning: cannot retire: ") + answer.text);
      serve::StateFolder::answer(request, answer);
    } catch (const std::runtime_error& error) {
      log_.say_rarely("retire", fmt::format("warning: {}", error.what()));
    }
  }

  [[nodiscard]] std::uint64_t kept_records() {
    // A record that is held for its verdict is both live and kept.
    const Summary summary = run_.job().summary();
    return summary.stats.live_elements + summary.kept - summary.stats.held;
  }

  std::string retire_device(const NamedValue& device) {
    Job& job = run_.job();
    job.check_arrived();
    const std::uint64_t records_before = kept_records();
    closings_ = 0;
    job.retire(device.name(), device.value());

    const std::string key = adapt::Driver::key_of(device.value());
    const bool ends_machine = machines_ && arguments_.machine.per == device.name() && machines_->driver()->retire(key);
    if (ends_machine) results_.end_machine(machines_->driver()->runner().machine(), key);
    const std::uint64_t records = records_before - std::min(records_before, kept_records());
    if (records == 0 && closings_ == 0 && !ends_machine)
      throw UsageError(fmt::format("nothing is known of {} {}", device.name(), to_string(device.value())));
    return fmt::format("{} {} is retired: {} forgotten, {} closed{}", device.name(), to_string(device.value()),
                       counted(records, "record"), counted(closings_, "alarm"),
                       ends_machine ? ", 1 machine ended" : "");
  }

  // The arguments are checked before the state is touched.
  const ServeArguments& arguments_;
  serve::BrokerSettings broker_ = broker_settings(arguments_);
  std::optional<serve::Address> alertmanager_address_ =
      arguments_.alertmanager ? std::optional{serve::alertmanager_address(*arguments_.alertmanager)} : std::nullopt;
  serve::OutputTopics topics_{arguments_.prefix};
  serve::StateFolder folder_{arguments_.state_folder};

  Setup setup_{run_arguments(arguments_, folder_, topics_), Setup::Purpose::serve,
               has_machine() ? std::optional{arguments_.machine.model} : std::nullopt};
  Messages messages_{setup_};
  serve::Saved earlier_ = setup_.earlier ? serve::decode_saved(*setup_.earlier->server) : serve::Saved{};

  // A part with a thread comes after all that the thread uses, so that it is destroyed first.
  serve::Log log_{[](const std::string& line) { Console{}.say(line); }};
  serve::Metrics metrics_;
  serve::Board board_;
  serve::Subscriber subscriber_{
      with_client_id(broker_), folder_.path(), earlier_.checked_through, topics_, log_, metrics_};
  serve::Publisher publisher_{with_client_id(broker_), topics_, log_, metrics_,
                              [this](std::span<const std::uint64_t> digests) { subscriber_.note_delivered(digests); }};
  std::unique_ptr<serve::Alertmanager> alertmanager_ = open_alertmanager();
  std::optional<serve::WebServer> web_server_;

  serve::MessageStream stream_{
      subscriber_, publisher_, topics_, metrics_, arguments_.run.reading, arguments_.run.loads.size(), earlier_};
  serve::Results results_{
      {topics_, publisher_, alertmanager_.get(), board_, metrics_, log_}, earlier_, subscriber_.delivered_before()};
  serve::Watch watch_{board_, metrics_, log_, alertmanager_.get()};
  ResultBuffer out_{messages_.console(), true};
  Run run_{setup_, *this, messages_, out_};
  std::optional<Machines> machines_;

  std::vector<adapt::Runner::Event> machine_events_;
  std::uint64_t being_saved_ = 0;
  std::uint64_t closings_ = 0;
  serve::Steady::time_point next_round_;
};

}  // namespace

Exit run_server(const ServeArguments& arguments) { return Serve{arguments}.run(); }

}  // namespace infuse::cli
