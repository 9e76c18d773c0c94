#pragma once

// The columns of a matrix, spread over threads, in either memory order.

#include <functional>

#include "metricore/columns/matrix.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {

/// A column of this many rows keeps all threads busy by itself.
inline constexpr Count kLongColumn = 262'144;

/// Calls `visit(j, column j, worker)`, in parallel unless `visit` runs in parallel itself. The
/// column may be a copy, of the same type, which lasts for that call.
void for_each_column(const Matrix& matrix, const ThreadPool& pool, bool visit_is_parallel,
                     const std::function<void(Count, const Column&, int)>& visit);

}  // namespace metricore
