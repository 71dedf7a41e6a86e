#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include <infuse/detail/insight.hpp>
#include <infuse/detail/pace.hpp>
#include <infuse/service.hpp>

#include "store/chunk.hpp"

namespace infuse {
namespace {

using Kind = store::Input::Kind;

/// It goes by names, since the rules may be reloaded while it is in the queue.
struct Job {
  Kind kind = Kind::push;
  std::string target;
  Fields fields;
  base::OwnedValue id;
  std::uint64_t tag = 0;
  std::function<void(Checker&)> task;  // in place of all those
  Time received;
};

void append(const Job& job, Batch& batch) {
  const Label label{job.id.get(), job.tag};
  try {
    if (job.kind == Kind::push) batch.push(job.target, job.fields, label);
    if (job.kind == Kind::add) batch.add(job.target, label, job.fields);
    if (job.kind == Kind::remove) batch.remove(job.target, label);
  } catch (const UsageError& error) {
    detail::Access::chunk_to_fill(batch).append_fault(job.kind, 0, label,
                                                      {Refusal::Reason::bad_field, {}, error.what()});
  }
}

}  // namespace

class Service::Worker {
 public:
  Worker(Checker checker, Sink sink, ServiceOptions options)
      : checker_(std::move(checker)), options_(std::move(options)) {
    if (options_.capacity == 0) throw UsageError("a service needs room for at least one record");
    checker_.deliver_to({shielded(std::move(sink.on_event)), shielded(std::move(sink.on_refusal)),
                         shielded(std::move(sink.on_error)), shielded(std::move(sink.on_alarm)),
                         shielded(std::move(sink.on_verdict))});
  }

  /// The thread keeps its worker alive, since the sink may destroy the service.
  static std::shared_ptr<Worker> start(std::shared_ptr<Worker> worker) {
    const std::scoped_lock lock{worker->mutex_};
    worker->thread_ = std::thread{&Worker::work, worker};
    worker->owner_ = worker->thread_.get_id();
    return worker;
  }

  bool give(Job job) {
    std::unique_lock lock{mutex_};
    if (options_.when_full == ServiceOptions::WhenFull::refuse) {
      if (queue_.size() >= options_.capacity) return false;
    } else if (!is_inside()) {
      changed_.wait(lock, [this] { return closed_ || queue_.size() < options_.capacity; });
    }
    if (closed_) return false;
    enqueue(std::move(job));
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
      task(checker_);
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

  /// Returns the exception that nothing has taken, if there is one.
  std::exception_ptr stop() {
    std::unique_lock lock{mutex_};
    closed_ = true;
    changed_.notify_all();
    arrived_.notify_one();
    if (is_inside()) return nullptr;
    changed_.wait(lock, [this] { return owner_ == std::thread::id{}; });
    if (thread_.joinable()) thread_.join();
    return std::exchange(untaken_, nullptr);
  }

  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    if (thread_.joinable()) thread_.detach();
  }

 private:
  [[nodiscard]] bool is_inside() const { return owner_ == std::this_thread::get_id(); }

  void enqueue(Job job) {
    job.received = detail::system_time();
    queue_.push_back(std::move(job));
    if (queue_.size() == 1) arrived_.notify_one();
  }

  void hand_over() {
    const std::scoped_lock lock{mutex_};
    owner_ = {};
    changed_.notify_all();
  }

  void work() {
    for (std::deque<Job> jobs; take(jobs); jobs.clear()) {
      for (auto job = jobs.begin(); job != jobs.end();) {
        const auto task = std::find_if(job, jobs.end(), [](const Job& one) { return one.task != nullptr; });
        if (task != job) closing_on_failure([&] { check(job, task); });
        if (task != jobs.end()) attempt([&] { task->task(checker_); });
        job = task == jobs.end() ? task : task + 1;
      }
    }
    hand_over();
  }

  /// Waits for some, and lets time pass meanwhile. False once it is closed and there are none.
  bool take(std::deque<Job>& jobs) {
    // The system's time can be set, which no wait would notice.
    constexpr Duration longest_wait = std::chrono::seconds{1};
    std::unique_lock lock{mutex_};
    while (queue_.empty() && !closed_) {
      lock.unlock();
      std::optional<Duration> wait;
      closing_on_failure([&] { wait = pace_.let_time_pass([](const Outcome&) {}); });
      lock.lock();
      arrived_.wait_for(lock, std::min(wait.value_or(longest_wait), longest_wait),
                        [this] { return closed_ || !queue_.empty(); });
    }
    jobs.swap(queue_);
    changed_.notify_all();
    return !jobs.empty();
  }

  /// The clock is that of each one's receipt, so a long queue makes no record late and no device silent.
  void check(std::deque<Job>::const_iterator job, const std::deque<Job>::const_iterator& end) {
    Batch batch{checker_.rules()};
    for (; job != end; ++job) {
      if (follows_system_) batch.advance(job->received);
      append(*job, batch);
    }
    pace_.apply(batch);
  }

  template <typename Result>
  std::function<void(const Result&)> shielded(std::function<void(const Result&)> taker) {
    if (!taker) return nullptr;
    return [this, taker = std::move(taker)](const Result& result) { attempt([&] { taker(result); }); };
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
      options_.on_exception ? options_.on_exception(exception) : std::rethrow_exception(exception);
    } catch (...) {
      const std::scoped_lock lock{mutex_};
      if (!untaken_) untaken_ = std::current_exception();
    }
  }

  void closing_on_failure(const auto& work) {
    if (!attempt(work)) stop();
  }

  Checker checker_;
  const ServiceOptions options_;
  const bool follows_system_ = detail::options_of(checker_).application_clock;
  detail::Pace pace_{checker_, follows_system_};

  std::mutex mutex_;
  std::condition_variable arrived_;  // for the thread
  std::condition_variable changed_;  // for all others
  std::deque<Job> queue_;
  bool closed_ = false;
  std::thread::id owner_;  // of the checker: the thread, and after its end whoever has a task
  std::exception_ptr untaken_;
  std::thread thread_;
};

Service::Service(Checker checker, Sink sink, ServiceOptions options)
    : worker_(Worker::start(std::make_shared<Worker>(std::move(checker), std::move(sink), std::move(options)))) {}

Service::~Service() { worker_->stop(); }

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

Outcome Service::reload(const Rules& rules) {
  return call([&rules](Checker& checker) { return checker.reload(rules); });
}

void Service::save(const StateFile& file, std::string_view bookmark) {
  call([&](const Checker& checker) { file.save(checker, bookmark); });
}

void Service::stop() {
  if (const std::exception_ptr untaken = worker_->stop()) std::rethrow_exception(untaken);
}

}  // namespace infuse
