#pragma once

// The columns of a matrix, spread over threads, in either memory order.

#include <functional>

#include "metricore/columns/matrix.hpp"
#include "metricore/runtime/team.hpp"

namespace metricore {

/// From here on, one column keeps all threads busy.
inline constexpr Count kLongColumn = 262'144;

/// Calls `visit(j, column j, worker)`, in parallel unless `visit` is better at that itself.
/// The column may be a copy, of the same type, which lasts for that call.
void for_each_column(const Matrix& matrix, const Team& team, bool visit_is_parallel,
                     const std::function<void(Count, const Column&, int)>& visit);

}  // namespace metricore
