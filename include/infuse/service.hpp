#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <future>
#include <memory>
#include <string_view>
#include <type_traits>

#include <infuse/job.hpp>

namespace infuse {

struct ServiceOptions {
  enum class WhenFull : std::uint8_t { block, refuse };

  std::size_t capacity = 10'000;  ///< The queue holds at most this many.
  WhenFull when_full = WhenFull::block;

  /// Takes what the sink, a posted task or the checker throws, on the service's thread.
  std::function<void(std::exception_ptr)> on_exception = nullptr;
};

/// Runs a live Job on a thread of its own, and any thread may call it. It takes what it is given in order, lets time
/// pass while nothing comes, and gives every result to the sink, on that thread.
///
/// With `Options::application_clock` the clock is the system's. Otherwise it runs on from the newest record.
///
/// No result vanishes. If the sink has no function for a refusal or a predicate's error, that is reported as a
/// UsageError. Other results that it has no function for are kept for `stop`, and past 10,000 of them that is reported
/// too.
///
/// If the sink throws, the service goes on with the next result. If the checker fails, it takes nothing more.
class INFUSE_API Service {
 public:
  Service(Checker checker, Sink sink, ServiceOptions options = {});
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;

  /// Stops, and throws nothing.
  ~Service();

  /// As the Checker's, but later. False if the queue is full and refuses, or if the service has stopped. An unknown
  /// name comes back as a Refusal. The sink may call them too; it never waits, and so may overfill the queue.
  [[nodiscard]] bool push(std::string_view record, Fields fields, const Label& label = {});
  [[nodiscard]] bool add(std::string_view context, const Label& label, Fields fields);
  [[nodiscard]] bool remove(std::string_view context, const Label& label);

  /// It queues anything else that a checker can do, in the same way.
  [[nodiscard]] bool post(std::function<void(Checker&)> task);

  /// Does it after all that was given before, and returns or throws what it does. That works after `stop` too. From the
  /// sink or a task it could never return, so there it throws UsageError.
  template <std::invocable<Checker&> Task>
  std::invoke_result_t<Task, Checker&> call(Task task) {
    std::packaged_task<std::invoke_result_t<Task, Checker&>(Checker&)> packaged{std::move(task)};
    auto result = packaged.get_future();
    run(std::ref(packaged));
    return result.get();
  }

  /// It asks the service's thread, as `call` does.
  [[nodiscard]] Summary summary();
  Outcome reload(const Rules& rules);
  void save(const StateFile& file, std::string_view bookmark = {});

  /// Takes nothing more, and waits until all that it took has been given to the checker; from the sink, it does not
  /// wait. What `reorder` or a `hold` keeps back stays there, to be saved or settled. With no `on_exception`, it then
  /// throws the first exception that would have gone there. It returns the results that the sink had no function for.
  Outcome stop();

 private:
  class Worker;
  void run(const std::function<void(Checker&)>& task);

  std::shared_ptr<Worker> worker_;
};

}  // namespace infuse
