#pragma once

// Distances between points. Each lane of a vector is one point and adds up its features in order,
// so the width of the vector changes no bit. Points that are close together keep the digits of
// their distance, however far from the origin they lie.

#include <cstdint>

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// Points go through the kernels in subtiles, which fill a few vectors. Feature f of a subtile's
/// point i is at [f * kSubtile + i].
inline constexpr Count kSubtile = 16;

/// A tile holds the distance from row i to column j at [j * kTileStride + i].
inline constexpr Count kTile = 128;
inline constexpr Count kTileStride =
    kTile + 8;  // A power of two would use few of the cache's sets.

enum class Distance { euclidean, squared, manhattan, chebyshev, cosine };

/// Consecutive points.
struct PointSpan {
  Count begin;
  Count count;
};

/// Point i has the entries from `starts[i]` to `starts[i + 1]`, in increasing order of feature.
struct SparseView {
  const Count* starts;
  const Count* features;
  const double* values;
};

/// `slots` has an entry per feature, and is all zeros between calls. `subtile` has room for one
/// more feature than any subtile of points has entries.
struct SparseWorkspace {
  Count* slots;
  double* subtile;
};

/// Cosine distances are computed as squared ones, so their points must have length 1.
/// `room` is scratch space for one subtile more than the columns take.
using DenseTile = void (*)(const double* subtiles, Count features, double* room, PointSpan rows,
                           PointSpan columns, double* tile);
using SparseTile = void (*)(SparseView points, SparseWorkspace workspace, PointSpan rows,
                            PointSpan columns, double* tile);

struct DistanceKernels {
  /// Spans begin at a subtile. Their last subtile is computed whole.
  DenseTile (*dense_tile)(Distance distance, Count features);

  /// Null for Chebyshev distances.
  SparseTile (*sparse_tile)(Distance distance);

  static const DistanceKernels baseline, avx2, avx512;
};

}  // namespace metricore
