#include "metricore/runtime/thread_count.hpp"

#include <algorithm>
#include <atomic>

#include "metricore/runtime/system.hpp"

namespace metricore {
namespace {

std::atomic<int> chosen_count{0};
std::atomic<int> cpu_quota{kMaxThreads};

}  // namespace

int thread_count() {
  if (chosen_count.load(std::memory_order_relaxed) == 0) {
    int unset = 0;
    chosen_count.compare_exchange_strong(unset,
                                         std::clamp(os::allowed_cpus(), 1, cpu_quota.load()));
  }
  return chosen_count.load(std::memory_order_relaxed);
}

void set_thread_count(int count) { chosen_count = std::clamp(count, 1, kMaxThreads); }

void set_cpu_quota(int cpus) { cpu_quota = std::clamp(cpus, 1, kMaxThreads); }

}  // namespace metricore
