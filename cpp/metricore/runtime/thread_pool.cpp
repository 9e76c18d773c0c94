#include "metricore/runtime/thread_pool.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "metricore/runtime/interrupt.hpp"
#include "metricore/runtime/loop_trace.hpp"
#include "metricore/runtime/system.hpp"
#include "metricore/runtime/thread_count.hpp"

namespace metricore {
namespace {

thread_local bool works_in_pool = false;

/// One parallel loop: workers claim its tasks in order until none is left.
class Loop {
 public:
  Loop(Count tasks, const void* body, ThreadPool::ErasedBody call)
      : tasks_(tasks), body_(body), call_(call) {}

  void work(int worker) noexcept {
    for (Count task = next_++; task < tasks_; task = next_++) {
      try {
        call_(body_, task, worker);
        if (worker == 0) poll_interrupt();
      } catch (...) {
        next_ = tasks_;
        const std::lock_guard lock(error_mutex_);
        if (!error_ || task < failed_task_) error_ = std::current_exception(), failed_task_ = task;
      }
    }
  }

  void rethrow_any_error() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  const Count tasks_;
  const void* const body_;
  const ThreadPool::ErasedBody call_;
  std::atomic<Count> next_{0};
  std::mutex error_mutex_;
  std::exception_ptr error_;
  Count failed_task_ = 0;
};

/// Waking a thread takes longer than the gap between two phases of a metric, so spin first.
template <class Condition>
void spin_briefly_until(const Condition& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (!condition() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

class SharedThreads {
 public:
  /// Works on `loop` with up to `helpers` more threads. False if the pool is taken.
  bool try_run(Loop& loop, int helpers) {
    if (taken_.exchange(true)) return false;
    start_threads(helpers);
    {
      const std::lock_guard lock(mutex_);
      loop_ = &loop;
      open_seats_ = helpers;
    }
    for (int helper = 0; helper < helpers; ++helper) seat_opened_.notify_one();
    works_in_pool = true;
    loop.work(0);
    works_in_pool = false;
    {
      // A thread that has not woken by now is not waited for.
      const std::lock_guard lock(mutex_);
      open_seats_ = 0;
    }
    const auto all_left = [this] { return seated_ == 0; };
    spin_briefly_until(all_left);
    std::unique_lock lock(mutex_);
    seat_left_.wait(lock, all_left);
    taken_ = false;
    return true;
  }

 private:
  void start_threads(int count) noexcept {
    try {
      for (; threads_ < count; ++threads_) os::start_daemon_thread([this] { serve(); });
    } catch (const std::exception&) {
      // Out of threads or memory: those that we have do the work.
    }
  }

  [[noreturn]] void serve() {
    never_poll_on_this_thread();
    works_in_pool = true;
    // Sets up this thread's exception state now, since glibc aborts if it cannot do so later.
    [[maybe_unused]] volatile const bool handling = std::current_exception() != nullptr;
    const auto seat_is_open = [this] { return open_seats_ > 0; };
    while (true) {
      spin_briefly_until(seat_is_open);
      std::unique_lock lock(mutex_);
      seat_opened_.wait(lock, seat_is_open);
      const int worker = open_seats_--;
      ++seated_;
      lock.unlock();
      loop_->work(worker);
      lock.lock();
      if (--seated_ == 0) seat_left_.notify_one();
    }
  }

  std::atomic<bool> taken_{false};
  int threads_ = 0;
  std::mutex mutex_;
  std::condition_variable seat_opened_, seat_left_;
  Loop* loop_ = nullptr;
  std::atomic<int> open_seats_{0}, seated_{0};  // Written under the mutex, read while spinning.
};

// Never destroyed: its threads outlive main, and a forked child must not touch the parent's locks.
SharedThreads* shared_threads = [] {
  os::on_fork({.in_child = [] { shared_threads = new SharedThreads; }});
  return new SharedThreads;
}();

struct Trace {
  /// The seconds since the last call.
  double lap() {
    const auto before = std::exchange(last, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(last - before).count();
  }

  std::vector<TracedLoop> loops;
  std::chrono::steady_clock::time_point last = std::chrono::steady_clock::now();
  bool is_in_loop = false;
};

thread_local Trace* trace = nullptr;

void run_traced(int workers, Count tasks, const void* body, ThreadPool::ErasedBody call) {
  TracedLoop loop{workers, trace->lap(), {}};
  trace->is_in_loop = true;
  for (Count task = 0; task < tasks; ++task) {
    call(body, task, 0);
    loop.task_seconds.push_back(trace->lap());
  }
  trace->is_in_loop = false;
  trace->loops.push_back(std::move(loop));
}

}  // namespace

std::vector<TracedLoop> trace_loops(const std::function<void()>& compute) {
  struct Scope : Trace {
    Trace* const outer = std::exchange(trace, this);
    ~Scope() { trace = outer; }
  } scope;
  compute();
  scope.loops.push_back({1, scope.lap(), {}});
  return std::move(scope.loops);
}

ThreadPool::ThreadPool(Count rows, Count rows_per_worker) : size_(1) {
  if (rows >= 2 * rows_per_worker && !works_in_pool) {
    size_ = static_cast<int>(std::min<Count>(rows / rows_per_worker, thread_count()));
  }
}

void ThreadPool::run_erased(Count tasks, const void* body, ErasedBody call) const {
  if (trace && !trace->is_in_loop) return run_traced(size_, tasks, body, call);
  Loop loop(tasks, body, call);
  const int helpers = static_cast<int>(std::min<Count>(size_, tasks)) - 1;
  if (helpers <= 0 || trace || !shared_threads->try_run(loop, helpers)) loop.work(0);
  loop.rethrow_any_error();
}

}  // namespace metricore
