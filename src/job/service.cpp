#include <fmt/format.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <sstream>
#include <thread>

#include <infuse/service.hpp>

#include "store/chunk.hpp"

namespace infuse {
namespace {

using Kind = store::Input::Kind;

/// It goes by names, since the rules may be reloaded while it is in the queue.
struct Request {
  Kind kind = Kind::push;
  std::string target;
  Fields fields;
  base::OwnedValue id;
  std::uint64_t tag = 0;
  std::function<void(Checker&)> task;  // in place of all those
};

void append(const Request& request, Batch& batch) {
  const Label label{request.id.get(), request.tag};
  try {
    if (request.kind == Kind::push) batch.push(request.target, request.fields, label);
    if (request.kind == Kind::add) batch.add(request.target, label, request.fields);
    if (request.kind == Kind::remove) batch.remove(request.target, label);
  } catch (const UsageError& error) {
    detail::Access::chunk_to_fill(batch).append_fault(request.kind, 0, label,
                                                      {Refusal::Reason::bad_field, {}, error.what()});
  }
}

}  // namespace

/// Its queue is the job's stream. A part ends before each task, which the thread runs between two steps of the job.
class Service::Worker final : private RecordStream {
 public:
  Worker(Checker checker, Sink sink, ServiceOptions options)
      : options_(std::move(options)), job_(std::move(checker), {.results = shielded(std::move(sink))}, {.live = true}) {
    if (options_.capacity == 0) throw UsageError("a service needs room for at least one record");
    job_.attach(*this);
  }

  /// The thread keeps its worker alive, since the sink may destroy the service.
  static std::shared_ptr<Worker> launch(std::shared_ptr<Worker> worker) {
    const std::scoped_lock lock{worker->mutex_};
    worker->thread_ = std::thread{&Worker::work, worker};
    worker->owner_ = worker->thread_.get_id();
    return worker;
  }

  bool give(Request request) {
    std::unique_lock lock{mutex_};
    if (options_.when_full == ServiceOptions::WhenFull::refuse) {
      if (queue_.size() >= options_.capacity) return false;
    } else if (!is_inside()) {
      changed_.wait(lock, [this] { return closed_ || queue_.size() < options_.capacity; });
    }
    if (closed_) return false;
    enqueue(std::move(request));
    return true;
  }

  /// The task throws nothing.
  void run(const std::function<void(Checker&)>& task) {
    std::unique_lock lock{mutex_};
    if (is_inside()) throw UsageError("a service's sink or task cannot wait for the service; use post");
    if (closed_) {
      changed_.wait(lock, [this] { return owner_ == std::thread::id{}; });
      owner_ = std::this_thread::get_id();
      lock.unlock();
      task(job_.checker());
      return hand_over();
    }
    bool done = false;
    enqueue({.task = [&](Checker& checker) {
      task(checker);
      const std::scoped_lock own{mutex_};
      done = true;
      changed_.notify_all();
    }});
    changed_.wait(lock, [&done] { return done; });
  }

  /// Only a task may call it.
  [[nodiscard]] Summary summary() const { return job_.summary(); }

  /// Returns the exception that nothing has taken, if there is one.
  std::exception_ptr close() {
    std::unique_lock lock{mutex_};
    closed_ = true;
    changed_.notify_all();
    arrived_.notify_one();
    if (is_inside()) return nullptr;
    changed_.wait(lock, [this] { return owner_ == std::thread::id{}; });
    if (thread_.joinable()) thread_.join();
    return std::exchange(untaken_, nullptr);
  }

  Outcome take_unhandled() {
    const std::scoped_lock lock{mutex_};
    unhandled_count_ = 0;
    return std::exchange(unhandled_, {});
  }

  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() override {
    if (thread_.joinable()) thread_.detach();
  }

 private:
  [[nodiscard]] bool is_inside() const { return owner_ == std::this_thread::get_id(); }

  void enqueue(Request request) {
    queue_.push_back(std::move(request));
    if (queue_.size() == 1) arrived_.notify_one();
  }

  void hand_over() {
    const std::scoped_lock lock{mutex_};
    owner_ = {};
    changed_.notify_all();
  }

  /// Takes all that is queued, unless some of the last lot is left.
  Status take_requests(Duration patience) {
    if (!taken_.empty()) return Status::more;
    std::unique_lock lock{mutex_};
    arrived_.wait_for(lock, patience, [this] { return closed_ || !queue_.empty(); });
    if (queue_.empty()) return closed_ ? Status::ended : Status::quiet;
    taken_.swap(queue_);
    changed_.notify_all();
    return Status::more;
  }

  Status read(StreamPart& part, Duration patience) override {
    const Status status = take_requests(patience);
    for (; !taken_.empty() && !taken_.front().task; taken_.pop_front()) append(taken_.front(), part.batch);
    return status;
  }

  void work() {
    bool has_more = true;
    const auto step = [&] {
      has_more = job_.step();
      if (!taken_.empty()) job_.check_arrived();
    };
    while (has_more && attempt(step)) run_tasks();

    // If the checker has failed, those who wait for a task must still get their answer.
    close();
    while (take_requests(Duration::zero()) == Status::more) {
      std::erase_if(taken_, [](const Request& request) { return !request.task; });
      run_tasks();
    }
    hand_over();
  }

  void run_tasks() {
    for (; !taken_.empty() && taken_.front().task; taken_.pop_front())
      attempt([this] { taken_.front().task(job_.checker()); });
  }

  Sink shielded(Sink sink) {
    return {shielded(sink.on_event ? std::move(sink.on_event) : keeping(&Outcome::events)),
            shielded(sink.on_refusal ? std::move(sink.on_refusal) : throwing<Refusal>("on_refusal")),
            shielded(sink.on_error ? std::move(sink.on_error) : throwing<PredicateError>("on_error")),
            shielded(sink.on_alarm ? std::move(sink.on_alarm) : keeping(&Outcome::alarms)),
            shielded(sink.on_verdict ? std::move(sink.on_verdict) : keeping(&Outcome::verdicts)),
            std::move(sink.before_reload)};
  }

  template <typename Result>
  std::function<void(const Result&)> shielded(std::function<void(const Result&)> taker) {
    return [this, taker = std::move(taker)](const Result& result) { attempt([&] { taker(result); }); };
  }

  template <typename Result>
  static std::function<void(const Result&)> throwing(std::string_view function) {
    return [function](const Result& result) {
      std::ostringstream text;
      text << result;
      throw UsageError(fmt::format("the service's sink has no {} for this: {}", function, text.str()));
    };
  }

  template <typename Result>
  std::function<void(const Result&)> keeping(std::vector<Result> Outcome::*list) {
    return [this, list](const Result& result) {
      const std::scoped_lock lock{mutex_};
      ++unhandled_count_;
      if (unhandled_count_ <= most_unhandled) (unhandled_.*list).push_back(result);
      if (unhandled_count_ == most_unhandled + 1)
        throw UsageError(fmt::format("the service's sink has no function for more than {} results, so no more are kept",
                                     most_unhandled));
    };
  }

  bool attempt(const auto& work) {
    try {
      work();
      return true;
    } catch (...) {
      report(std::current_exception());
      return false;
    }
  }

  void report(const std::exception_ptr& exception) {
    try {
      if (!options_.on_exception) std::rethrow_exception(exception);
      options_.on_exception(exception);
    } catch (...) {
      const std::scoped_lock lock{mutex_};
      if (!untaken_) untaken_ = std::current_exception();
    }
  }

  static constexpr std::size_t most_unhandled = 10'000;

  const ServiceOptions options_;
  Job job_;
  std::deque<Request> taken_;  // Only the thread uses these.

  std::mutex mutex_;
  std::condition_variable arrived_;  // for the thread
  std::condition_variable changed_;  // for all others
  std::deque<Request> queue_;
  bool closed_ = false;
  std::thread::id owner_;  // of the checker: the thread, and after its end whoever has a task
  std::exception_ptr untaken_;
  Outcome unhandled_;
  std::size_t unhandled_count_ = 0;
  std::thread thread_;
};

Service::Service(Checker checker, Sink sink, ServiceOptions options)
    : worker_(Worker::launch(std::make_shared<Worker>(std::move(checker), std::move(sink), std::move(options)))) {}

Service::~Service() { worker_->close(); }

bool Service::push(std::string_view record, Fields fields, const Label& label) {
  return worker_->give({Kind::push, std::string{record}, std::move(fields), label.id, label.tag});
}

bool Service::add(std::string_view context, const Label& label, Fields fields) {
  return worker_->give({Kind::add, std::string{context}, std::move(fields), label.id, label.tag});
}

bool Service::remove(std::string_view context, const Label& label) {
  return worker_->give({Kind::remove, std::string{context}, {}, label.id, label.tag});
}

bool Service::post(std::function<void(Checker&)> task) {
  if (!task) throw UsageError("there is no task to post");
  return worker_->give({.task = std::move(task)});
}

void Service::run(const std::function<void(Checker&)>& task) {
  const std::shared_ptr<Worker> worker = worker_;  // the task may destroy the service
  worker->run(task);
}

Summary Service::summary() {
  return call([this](const Checker&) { return worker_->summary(); });
}

Outcome Service::reload(const Rules& rules) {
  return call([&rules](Checker& checker) { return checker.reload(rules); });
}

void Service::save(const StateFile& file, std::string_view bookmark) {
  call([&](const Checker& checker) { file.save(checker, bookmark); });
}

Outcome Service::stop() {
  if (const std::exception_ptr untaken = worker_->close()) std::rethrow_exception(untaken);
  return worker_->take_unhandled();
}

}  // namespace infuse
