#pragma once

namespace metricore {

inline constexpr int kMaxThreads = 1024;

/// The most threads that one call may use, the caller's included.
int thread_count();

/// Clamps `count` to 1..kMaxThreads.
void set_thread_count(int count);

/// The CPUs that this process may use: the smaller of its affinity and its cgroup quota.
int available_cpus();

}  // namespace metricore
