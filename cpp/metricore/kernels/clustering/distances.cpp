#include "metricore/kernels/clustering/distances.hpp"

#include "metricore/kernels/clustering/subtile.hpp"
#include "metricore/simd/masks.hpp"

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

/// As many columns at a time as fill half of the registers with sums.
constexpr int kColumns = (kBytes == 64 ? 16 : 8) / kSubtileVectors;

/// A number for each pair of a subtile of rows and a few columns.
struct Block {
  Doubles of[kColumns][kSubtileVectors];
};

/// Calls `body(column, vector, first_row)` for the vectors that make up a block.
template <class Body>
[[gnu::always_inline]] inline void across_block(Body body) {
#pragma GCC unroll 8
  for (int column = 0; column < kColumns; ++column) {
    across_subtile([&](int v, int i) { body(column, v, i); });
  }
}

/// Folds `step(sum, row value, column value)` over one or more features.
template <class Step>
[[gnu::always_inline]] inline Block fold_features(const double* rows, const double* columns,
                                                  Count features, Step step) {
  Block sums;
  across_block(
      [&](int j, int v, int i) { sums.of[j][v] = step(Doubles{}, load(rows + i), columns[j]); });
  for (Count at = kSubtile; at < features * kSubtile; at += kSubtile) {
    across_block([&](int j, int v, int i) {
      sums.of[j][v] = step(sums.of[j][v], load(rows + at + i), columns[at + j]);
    });
  }
  return sums;
}

template <class Norm>
[[gnu::always_inline]] inline Block sum_differences(const double* rows, const double* columns,
                                                    Count features) {
  return fold_features(rows, columns, features,
                       [](Doubles sum, Doubles x, double y) { return Norm::add(sum, x - y); });
}

const double* point_in(const double* subtiles, Count features, Count point) {
  return subtiles + (point - point % kSubtile) * features + point % kSubtile;
}

template <class Norm>
void dense(const double* subtiles, Count features, double*, PointSpan rows, PointSpan columns,
           double* tile) {
  for (Count row = 0; row < rows.count; row += kSubtile) {
    for (Count column = 0; column < columns.count; column += kColumns) {
      const Block sums =
          sum_differences<Norm>(point_in(subtiles, features, rows.begin + row),
                                point_in(subtiles, features, columns.begin + column), features);
      across_block([&](int j, int v, int i) {
        store(tile + (column + j) * kTileStride + row + i, Norm::finish(sums.of[j][v]));
      });
    }
  }
}

/// Subtracts `origin`, a point in some subtile, from a subtile, and finds the new squared lengths.
void recentre(const double* subtile, const double* origin, Count features, double* moved,
              double* squares) {
  Doubles sums[kSubtileVectors] = {};
  for (Count at = 0; at < features * kSubtile; at += kSubtile) {
    across_subtile([&](int v, int i) {
      const Doubles offset = load(subtile + at + i) - origin[at];
      store(moved + at + i, offset);
      sums[v] += offset * offset;
    });
  }
  across_subtile([&](int v, int i) { store(squares + i, sums[v]); });
}

/// With many features, |x|^2 + |y|^2 - 2xy pays: it takes half the additions. Measured from the
/// tile's first row it seldom cancels, and a pair that would lose over four bits is done directly.
void euclidean_by_products(const double* subtiles, Count features, double* room, PointSpan rows,
                           PointSpan columns, double* tile) {
  const double* const origin = point_in(subtiles, features, rows.begin);
  double *const moved_rows = room, *const moved_columns = room + kSubtile * features;
  double row_squares[kSubtile], column_squares[kTile];
  for (Count column = 0; column < columns.count; column += kSubtile) {
    recentre(point_in(subtiles, features, columns.begin + column), origin, features,
             moved_columns + column * features, column_squares + column);
  }
  for (Count row = 0; row < rows.count; row += kSubtile) {
    const double* const row_subtile = point_in(subtiles, features, rows.begin + row);
    recentre(row_subtile, origin, features, moved_rows, row_squares);
    for (Count column = 0; column < columns.count; column += kColumns) {
      Block squares = fold_features(moved_rows, point_in(moved_columns, features, column), features,
                                    [](Doubles sum, Doubles x, double y) { return sum + x * y; });
      const auto lengths = [&](int j, int i) {
        return load(row_squares + i) + column_squares[column + j];
      };
      const auto cancels = [&](int j, int v, int i) {
        return squares.of[j][v] * 16 < lengths(j, i);
      };
      bool any_cancels = false;
      across_block([&](int j, int v, int i) {
        squares.of[j][v] = lengths(j, i) - 2 * squares.of[j][v];
        any_cancels |= any(cancels(j, v, i));
      });
      if (any_cancels) {
        const Block direct = sum_differences<Squared>(
            row_subtile, point_in(subtiles, features, columns.begin + column), features);
        across_block([&](int j, int v, int i) {
          squares.of[j][v] = cancels(j, v, i) ? direct.of[j][v] : squares.of[j][v];
        });
      }
      across_block([&](int j, int v, int i) {
        store(tile + (column + j) * kTileStride + row + i, sqrt(squares.of[j][v]));
      });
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

/// Lays sparse points out as a subtile over the features that they use. Slot 0 stands for all
/// others.
template <class Norm>
void unpack(SparseView points, PointSpan rows, SparseWorkspace workspace, double* norms) {
  Count used = 0;
  const auto new_slot = [&] {
    across_subtile([&](int, int i) { store(workspace.subtile + used * kSubtile + i, Doubles{}); });
    return used++;
  };
  new_slot();
  for (Count i = 0; i < rows.count; ++i) {
    Doubles norm = {};
    for (Count at = points.starts[rows.begin + i]; at < points.starts[rows.begin + i + 1]; ++at) {
      Count& slot = workspace.slots[points.features[at]];
      if (slot == 0) slot = new_slot();
      workspace.subtile[slot * kSubtile + i] = points.values[at];
      norm = Norm::add(norm, splat(points.values[at]));
    }
    norms[i] = norm[0];
  }
}

/// Only a column's own features are visited. A row's other features add what is left of its norm.
template <class Norm>
void sparse_subtile(SparseView points, SparseWorkspace workspace, PointSpan rows, PointSpan columns,
                    double* out) {
  double norms[kSubtile] = {};
  unpack<Norm>(points, rows, workspace, norms);
  for (Count j = 0; j < columns.count; ++j) {
    const Count column = columns.begin + j;
    Doubles visited[kSubtileVectors] = {}, covered[kSubtileVectors] = {};
    for (Count at = points.starts[column]; at < points.starts[column + 1]; ++at) {
      const double* values = workspace.subtile + workspace.slots[points.features[at]] * kSubtile;
      across_subtile([&](int v, int i) {
        visited[v] = Norm::add(visited[v], load(values + i) - points.values[at]);
        covered[v] = Norm::add(covered[v], load(values + i));
      });
    }
    across_subtile([&](int v, int i) {
      Doubles sum = visited[v] + (load(norms + i) - covered[v]);
      // Between close points, the rounding error of the norm would swamp the distance.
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
  for (Count row = 0; row < rows.count; row += kSubtile) {
    const PointSpan subtile = {rows.begin + row, min(kSubtile, rows.count - row)};
    sparse_subtile<Norm>(points, workspace, subtile, columns, tile + row);
  }
}

DenseTile dense_tile(Distance distance, Count features) {
  if (distance == Distance::euclidean)
    return features < 32 ? dense<Euclidean> : euclidean_by_products;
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
