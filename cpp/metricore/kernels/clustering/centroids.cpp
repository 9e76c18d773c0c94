#include "metricore/kernels/clustering/centroids.hpp"

#include "metricore/kernels/clustering/subtile.hpp"

namespace metricore {
namespace {

using namespace simd;

/// Calls `body(read, feature)` over a row in pieces of `lanes`, then of half as many, down to two,
/// and at last for a single feature. `read(values)` gives that piece of any row.
template <int lanes, class Body>
[[gnu::always_inline]] inline void in_pieces(Count feature, Count features, Body body) {
  if constexpr (lanes == 1) {
    if (feature < features) body([=](const double* row) { return row[feature]; }, feature);
  } else {
    for (; feature + lanes <= features; feature += lanes) {
      body([=](const double* row) { return load<double, lanes>(row + feature); }, feature);
    }
    in_pieces<lanes / 2>(feature, features, body);
  }
}

template <class Piece>
void write(double* address, Piece piece) {
  __builtin_memcpy(address, &piece, sizeof piece);
}

void add_rows(const double* rows, const std::int32_t* codes, Count count, Count features,
              double* high, double* low) {
  for (Count row = 0; row < count; ++row, rows += features) {
    double* const sums = high + codes[row] * features;
    double* const errors = low + codes[row] * features;
    in_pieces<kLanes<double>>(0, features, [&](auto read, Count feature) {
      const auto before = read(sums), term = read(rows);
      const auto sum = before + term, term_part = sum - before;
      write(errors + feature, read(errors) + ((before - (sum - term_part)) + (term - term_part)));
      write(sums + feature, sum);
    });
  }
}

/// The sum of `value(read)` squared over a row, in an order that is the same at every CPU level.
template <class Value>
[[gnu::always_inline]] inline double sum_of_squares(Count features, Value value) {
  constexpr int kOrderLanes = 8, lanes = kLanes<double>;
  double sum = 0;
  Count feature = 0;
  if (features >= kOrderLanes) {
    Doubles partial[kOrderLanes / lanes] = {};
    for (; feature + kOrderLanes <= features; feature += kOrderLanes) {
#pragma GCC unroll 4
      for (int v = 0; v < kOrderLanes / lanes; ++v) {
        const Doubles term = value(WholeVector{feature + v * lanes});
        partial[v] += term * term;
      }
    }
    const auto pair = [&](int i) {
      return partial[i / lanes][i % lanes] + partial[(i + 4) / lanes][(i + 4) % lanes];
    };
    sum = (pair(0) + pair(2)) + (pair(1) + pair(3));
  }
#pragma GCC unroll 7
  for (int rest = 0; rest < kOrderLanes - 1; ++rest) {
    if (feature + rest == features) break;
    const double term = value([=](const double* row) { return row[feature + rest]; });
    sum += term * term;
  }
  return sum;
}

void squared_to_own(const double* rows, const std::int32_t* codes, Count count,
                    CentroidView centroids, double* squares) {
  const Count features = centroids.features;
  for (Count row = 0; row < count; ++row, rows += features) {
    const double* high = centroids.high + codes[row] * features;
    const double* low = centroids.low + codes[row] * features;
    squares[row] =
        sum_of_squares(features, [&](auto read) { return (read(rows) - read(high)) - read(low); });
  }
}

void squared_lengths(const double* rows, Count count, Count features, double* squares) {
  for (Count row = 0; row < count; ++row, rows += features) {
    squares[row] = sum_of_squares(features, [&](auto read) { return read(rows); });
  }
}

void divide(const double* values, Count count, double divisor, double* quotients) {
  in_pieces<kLanes<double>>(
      0, count, [&](auto read, Count first) { write(quotients + first, read(values) / divisor); });
}

/// Calls `visit(cluster, first_point, squares)` with a subtile's squared distances to each
/// centroid. `difference(at, high, low)` subtracts a centroid's coordinate from the subtile's at
/// `at`.
template <class Difference, class Visit>
void for_each_centroid(CentroidView centroids, Difference difference, Visit visit) {
  const double *high = centroids.high, *low = centroids.low;
  for (Count cluster = 0; cluster < centroids.clusters; ++cluster) {
    Doubles squares[kSubtileVectors] = {};
    for (Count feature = 0; feature < centroids.features; ++feature, ++high, ++low) {
      across_subtile([&](int v, int i) {
        const Doubles term = difference(feature * kSubtile + i, *high, *low);
        squares[v] += term * term;
      });
    }
    across_subtile([&](int v, int i) { visit(cluster, i, squares[v]); });
  }
}

void mean_squares(const double* subtile, CentroidView centroids, const double* spreads,
                  SubtileDistances* distances) {
  for_each_centroid(
      centroids,
      [&](Count at, double high, double low) { return (load(subtile + at) - high) - low; },
      [&](Count cluster, int i, Doubles squares) {
        const Doubles mean = squares + spreads[cluster], nearest = load(distances->nearest + i);
        const auto is_own = load(distances->cluster + i) == static_cast<double>(cluster);
        store(distances->own + i, is_own ? mean : load(distances->own + i));
        store(distances->nearest + i, is_own ? nearest : min(nearest, mean));
      });
}

void worst_overlaps(const double* high_subtile, const double* low_subtile,
                    const double* subtile_spreads, CentroidView centroids, const double* spreads,
                    double* overlaps) {
  across_subtile([&](int, int i) { store(overlaps + i, Doubles{}); });
  for_each_centroid(
      centroids,
      [&](Count at, double high, double low) {
        return (load(high_subtile + at) - high) + (load(low_subtile + at) - low);
      },
      [&](Count cluster, int i, Doubles squares) {
        const Doubles overlap = (load(subtile_spreads + i) + spreads[cluster]) / sqrt(squares);
        store(overlaps + i, max(load(overlaps + i), squares > 0 ? overlap : Doubles{}));
      });
}

constexpr CentroidKernels kTable = {add_rows, squared_to_own, squared_lengths,
                                    divide,   mean_squares,   worst_overlaps};

}  // namespace

const CentroidKernels CentroidKernels::METRICORE_LEVEL = kTable;

}  // namespace metricore
