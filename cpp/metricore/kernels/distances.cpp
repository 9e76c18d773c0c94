#include "metricore/kernels/distances.hpp"

#include "metricore/kernels/strip.hpp"

namespace metricore {
namespace {

using namespace simd;

struct Squared {
  static Doubles add(Doubles sum, Doubles difference) { return sum + difference * difference; }
  static Doubles finish(Doubles sum) { return sum; }
};

struct Euclidean : Squared {
  static Doubles finish(Doubles sum) { return sqrt(sum); }
};

struct Manhattan {
  static Doubles add(Doubles sum, Doubles difference) { return sum + abs(difference); }
  static Doubles finish(Doubles sum) { return sum; }
};

struct Chebyshev {
  static Doubles add(Doubles most, Doubles difference) { return max(most, abs(difference)); }
  static Doubles finish(Doubles most) { return most; }
};

/// As many columns at a time as fill eight registers with sums.
constexpr int kColumns = 8 / kStripVectors;

template <class Norm>
void dense_block(const double* rows, const double* columns, Count features, double* out) {
  Doubles sums[kColumns][kStripVectors] = {};
  for (Count at = 0; at < features * kStrip; at += kStrip) {
#pragma GCC unroll 4
    for (int column = 0; column < kColumns; ++column) {
      across_strip([&](int v, int i) {
        sums[column][v] = Norm::add(sums[column][v], load(rows + at + i) - columns[at + column]);
      });
    }
  }
#pragma GCC unroll 4
  for (int column = 0; column < kColumns; ++column) {
    across_strip([&](int v, int i) {
      store(out + column * kTileStride + i, Norm::finish(sums[column][v]));
    });
  }
}

template <class Norm>
void dense(const double* strips, Count features, PointSpan rows, PointSpan columns, double* tile) {
  for (Count row = 0; row < rows.count; row += kStrip) {
    for (Count column = 0; column < columns.count; column += kColumns) {
      const Count lane = column % kStrip;
      dense_block<Norm>(strips + (rows.begin + row) * features,
                        strips + (columns.begin + column - lane) * features + lane, features,
                        tile + column * kTileStride + row);
    }
  }
}

/// The unfinished distance between two sparse points, from a merge of their entries.
template <class Norm>
double merged_sum(SparseView points, Count first, Count second) {
  Count i = points.starts[first], j = points.starts[second];
  const Count i_end = points.starts[first + 1], j_end = points.starts[second + 1];
  Doubles sum = {};
  while (i < i_end || j < j_end) {
    const Count i_feature = i < i_end ? points.features[i] : INT64_MAX;
    const Count j_feature = j < j_end ? points.features[j] : INT64_MAX;
    const double x = i_feature <= j_feature ? points.values[i++] : 0;
    const double y = j_feature <= i_feature ? points.values[j++] : 0;
    sum = Norm::add(sum, splat(x - y));
  }
  return sum[0];
}

/// Lays sparse points out as a strip over the features that they use. Slot 0 stands for all others.
template <class Norm>
void unpack(SparseView points, PointSpan rows, SparseWorkspace workspace, double* norms) {
  Count used = 0;
  const auto new_slot = [&] {
    across_strip([&](int, int i) { store(workspace.strip + used * kStrip + i, Doubles{}); });
    return used++;
  };
  new_slot();
  for (Count i = 0; i < rows.count; ++i) {
    Doubles norm = {};
    for (Count at = points.starts[rows.begin + i]; at < points.starts[rows.begin + i + 1]; ++at) {
      Count& slot = workspace.slots[points.features[at]];
      if (slot == 0) slot = new_slot();
      workspace.strip[slot * kStrip + i] = points.values[at];
      norm = Norm::add(norm, splat(points.values[at]));
    }
    norms[i] = norm[0];
  }
}

/// Only a column's own features are visited. A row's other features add what is left of its norm.
template <class Norm>
void sparse_strip(SparseView points, SparseWorkspace workspace, PointSpan rows, PointSpan columns,
                  double* out) {
  double norms[kStrip] = {};
  unpack<Norm>(points, rows, workspace, norms);
  for (Count j = 0; j < columns.count; ++j) {
    const Count column = columns.begin + j;
    Doubles visited[kStripVectors] = {}, covered[kStripVectors] = {};
    for (Count at = points.starts[column]; at < points.starts[column + 1]; ++at) {
      const double* values = workspace.strip + workspace.slots[points.features[at]] * kStrip;
      across_strip([&](int v, int i) {
        visited[v] = Norm::add(visited[v], load(values + i) - points.values[at]);
        covered[v] = Norm::add(covered[v], load(values + i));
      });
    }
    across_strip([&](int v, int i) {
      Doubles sum = visited[v] + (load(norms + i) - covered[v]);
      // Between close points, the rounding of the norm would show.
      for (auto close = to_bits(sum * 64 < load(norms + i)); close != 0; close &= close - 1) {
        const int lane = __builtin_ctzll(close);
        sum[lane] = merged_sum<Norm>(points, rows.begin + i + lane, column);
      }
      store(out + j * kTileStride + i, Norm::finish(sum));
    });
  }
  for (Count at = points.starts[rows.begin]; at < points.starts[rows.begin + rows.count]; ++at) {
    workspace.slots[points.features[at]] = 0;
  }
}

template <class Norm>
void sparse(SparseView points, SparseWorkspace workspace, PointSpan rows, PointSpan columns,
            double* tile) {
  for (Count row = 0; row < rows.count; row += kStrip) {
    const PointSpan strip = {rows.begin + row, min(kStrip, rows.count - row)};
    sparse_strip<Norm>(points, workspace, strip, columns, tile + row);
  }
}

DenseTile dense_tile(Distance distance) {
  if (distance == Distance::euclidean) return dense<Euclidean>;
  if (distance == Distance::manhattan) return dense<Manhattan>;
  return distance == Distance::chebyshev ? dense<Chebyshev> : dense<Squared>;
}

SparseTile sparse_tile(Distance distance) {
  if (distance == Distance::euclidean) return sparse<Euclidean>;
  if (distance == Distance::manhattan) return sparse<Manhattan>;
  return distance == Distance::chebyshev ? nullptr : sparse<Squared>;
}

constexpr DistanceKernels kTable = {dense_tile, sparse_tile};

}  // namespace

const DistanceKernels DistanceKernels::METRICORE_LEVEL = kTable;

}  // namespace metricore
