#pragma once

#include <cstdint>

namespace metricore {

/// A number of rows, or a row's position.
using Count = std::int64_t;

/// A number of pairs of rows.
using WideCount = unsigned __int128;

/// Rows per block: a few buffers of this size stay in the first-level cache.
inline constexpr Count kBlockRows = 1024;

// Internal linkage, so that kernels may call it: see simd/vectors.hpp.
static constexpr Count ceil_div(Count count, Count step) { return (count + step - 1) / step; }

}  // namespace metricore
