#pragma once

#include "metricore/columns/column.hpp"
#include "metricore/runtime/scratch.hpp"

namespace metricore::stats {

inline constexpr Count kMostRankedRows = Count{1} << 30;

/// For each row, the number of rows with a higher value plus half of those that tie with it.
/// Throws on NaN, infinity and more than kMostRankedRows rows.
Scratch<double> mid_ranks(const Column& values);

}  // namespace metricore::stats
