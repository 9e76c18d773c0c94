#pragma once

namespace metricore {

inline constexpr int kMaxThreads = 1024;

/// The most threads that one call may use, the caller's included.
int thread_count();

/// Clamps `count` to 1..kMaxThreads.
void set_thread_count(int count);

/// Unless a count is set, it is the smaller of this and the process's affinity at its first use.
void set_cpu_quota(int cpus);

}  // namespace metricore
