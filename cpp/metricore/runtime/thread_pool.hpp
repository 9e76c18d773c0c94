#pragma once

// Parallel loops on one process-wide pool. The pool starts on first use and again in a forked
// child. It serves one loop at a time: a nested or concurrent loop runs on its caller alone.

#include <algorithm>

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// One computation's handle on the process-wide threads. It is cheap to make, and its size is
/// fixed, so that per-worker state can be allocated first.
class ThreadPool {
 public:
  /// As many workers as `rows` rows keep busy, if each should get `rows_per_worker` or more.
  /// Within a parallel loop that is one, so that the work is planned for one.
  explicit ThreadPool(Count rows, Count rows_per_worker = 32'768);

  int size() const { return size_; }

  /// Calls `body(task, worker)` for every task below `tasks`, with `worker < size()`.
  /// Keep tasks short: Ctrl-C is noticed between them. If tasks throw, the exception of the
  /// lowest one comes out, so errors do not depend on the number of threads.
  template <class Body>
  void run(Count tasks, const Body& body) const {
    if (tasks == 1) return body(Count{0}, 0);
    run_erased(tasks, &body, [](const void* erased, Count task, int worker) {
      (*static_cast<const Body*>(erased))(task, worker);
    });
  }

  /// Calls `body(begin, end, worker)` for consecutive spans of `step` rows that cover `rows`.
  template <class Body>
  void run_spans(Count rows, Count step, const Body& body) const {
    run(ceil_div(rows, step), [&](Count span, int worker) {
      body(span * step, std::min(rows, (span + 1) * step), worker);
    });
  }

  using ErasedBody = void (*)(const void* body, Count task, int worker);

 private:
  void run_erased(Count tasks, const void* body, ErasedBody call) const;

  int size_;
};

/// Calls `visit(begin, count)` for each block of rows, from several threads.
template <class Visit>
void for_each_block(Count rows, const Visit& visit) {
  ThreadPool(rows).run_spans(rows, 32 * kBlockRows, [&](Count begin, Count end, int) {
    for (; begin < end; begin += kBlockRows) visit(begin, std::min(kBlockRows, end - begin));
  });
}

}  // namespace metricore
