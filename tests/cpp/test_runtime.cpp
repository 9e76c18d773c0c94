#include <atomic>
#include <numeric>
#include <thread>

#include "metricore/runtime/scratch.hpp"
#include "metricore/runtime/thread_pool.hpp"
#include "support.hpp"

namespace metricore::tests {
namespace {

/// Without atomics, so that ThreadSanitizer sees it if two threads share a worker's number.
Count sum_of_tasks(Count tasks) {
  const ThreadPool pool(tasks, 1);
  std::vector<Count> sums(pool.size());
  pool.run(tasks, [&](Count task, int worker) { sums.at(worker) += task; });
  return std::reduce(sums.begin(), sums.end());
}

TEST_CASE("the pool runs each task once") {
  for (const int threads : {1, 2, 7}) {
    set_thread_count(threads);
    for (Count tasks = 0; tasks < 200; ++tasks) {
      std::vector<int> runs(tasks);
      ThreadPool(tasks, 1).run(tasks, [&](Count task, int) { ++runs[task]; });
      CHECK_EQ(std::ranges::count(runs, 1), tasks);
    }
  }
}

TEST_CASE("the pool's threads do take part") {
  set_thread_count(3);
  std::atomic<int> arrived = 0;
  ThreadPool(3, 1).run(3, [&](Count, int) {
    for (++arrived; arrived < 3;) std::this_thread::yield();
  });
  CHECK_EQ(arrived.load(), 3);
}

TEST_CASE("a loop within a loop runs on its caller") {
  set_thread_count(4);
  std::vector<Count> sums(40);
  ThreadPool(40, 1).run(40, [&](Count task, int) { sums[task] = sum_of_tasks(100); });
  CHECK_EQ(std::ranges::count(sums, 4950), 40);
}

TEST_CASE("several callers share the pool and the scratch memory") {
  set_thread_count(3);
  std::atomic<int> right = 0;
  std::vector<std::thread> callers;
  for (int caller = 0; caller < 4; ++caller) {
    callers.emplace_back([&right, caller] {
      for (int round = 0; round < 100; ++round) {
        const Scratch<int> own(10'000 + 100 * round);
        std::ranges::fill(own, caller);
        right += sum_of_tasks(64) == 2016 && std::ranges::count(own, caller) == own.size();
        if (round % 16 == 0) release_scratch();
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
  CHECK_EQ(right.load(), 400);
}

TEST_CASE("the error of the lowest task comes out, and the pool goes on") {
  set_thread_count(4);
  const auto fail_from_17 = [](Count task, int) {
    if (task >= 17) fail("task ", task);
  };
  for (int round = 0; round < 50; ++round) {
    CHECK_THROWS_WITH(ThreadPool(100, 1).run(100, fail_from_17), "task 17");
    CHECK_EQ(sum_of_tasks(100), 4950);
  }
}

TEST_CASE("kept scratch memory stays under its cap") {
  release_scratch();
  {
    std::vector<Scratch<std::byte>> blocks;
    for (int block = 0; block < 6; ++block) blocks.emplace_back(kRetainedBytes / 4);
    blocks.emplace_back(kRetainedBytes + 1);
  }
  CHECK_EQ(release_scratch(), kRetainedBytes);
  CHECK_EQ(release_scratch(), 0);
  CHECK_THROWS_AS(Scratch<double>(INT64_MAX), std::bad_alloc);
}

}  // namespace
}  // namespace metricore::tests
