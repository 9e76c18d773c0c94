#include "metricore/runtime/thread_count.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <string>
#include <thread>

#include "metricore/runtime/counts.hpp"

namespace metricore {
namespace {

std::atomic<int> chosen_count{0};

int cpus_by_affinity() {
#if defined(__linux__)
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

/// The quota of one cgroup. No quota reads as "max" in version 2 and as -1 in version 1.
Count cpus_by_quota(const std::string& group) {
  Count quota = 0, period = 0;
  if (!(std::ifstream("/sys/fs/cgroup" + group + "/cpu.max") >> quota >> period)) {
    std::ifstream("/sys/fs/cgroup/cpu" + group + "/cpu.cfs_quota_us") >> quota;
    std::ifstream("/sys/fs/cgroup/cpu" + group + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? ceil_div(quota, period) : kMaxThreads;
}

/// The tightest quota of this process's cgroups and their ancestors.
int cpus_by_cgroup() {
  Count cpus = cpus_by_quota("");
  std::ifstream memberships("/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    if (!line.starts_with("0::") && line.find("cpu,") == std::string::npos) continue;
    std::string group = line.substr(line.find(":/") + 1);
    for (; group.starts_with('/'); group.resize(group.rfind('/'))) {
      cpus = std::min(cpus, cpus_by_quota(group));
    }
  }
  return static_cast<int>(std::min<Count>(cpus, kMaxThreads));
}

}  // namespace

int available_cpus() { return std::max(1, std::min(cpus_by_affinity(), cpus_by_cgroup())); }

int thread_count() {
  if (chosen_count.load(std::memory_order_relaxed) == 0) {
    int unset = 0;
    chosen_count.compare_exchange_strong(unset, available_cpus());
  }
  return chosen_count.load(std::memory_order_relaxed);
}

void set_thread_count(int count) { chosen_count = std::clamp(count, 1, kMaxThreads); }

}  // namespace metricore
