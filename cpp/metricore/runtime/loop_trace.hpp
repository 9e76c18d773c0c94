#pragma once

// For benchmarks: how a computation divides into parallel loops and serial stretches. From that,
// any machine can tell the most that a larger one could gain.

#include <functional>
#include <vector>

namespace metricore {

struct TracedLoop {
  int workers;
  double serial_seconds;  // Since the loop before.
  std::vector<double> task_seconds;
};

/// Runs the loops of `compute` on this thread alone, timing each task. The last has no tasks.
std::vector<TracedLoop> trace_loops(const std::function<void()>& compute);

}  // namespace metricore
