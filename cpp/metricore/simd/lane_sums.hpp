#pragma once

// Floating-point sums with the same bits at every CPU level: row i always goes to lane i % 16,
// however many vectors that takes, and the lanes are always added up in the same order.

#include "metricore/simd/vectors.hpp"

namespace metricore::simd {
namespace {

using Doubles = Vector<double>;

constexpr int kSumLanes = 16;

/// What rounding takes from `a - b`.
inline Doubles lost_in_subtraction(Doubles a, Doubles b) {
  const Doubles difference = a - b, taken = a - difference;
  return (a - (difference + taken)) + (taken - b);
}

/// Reads a vector's worth of rows from any array.
struct WholeVector {
  Count row;

  template <class T>
  auto operator()(const T* values) const {
    return load<T, kLanes<double>>(values + row);
  }
};

/// The same at the end of the rows. Spare lanes repeat the last row, so they pass the same checks.
struct PartialVector {
  Count row;
  Count count;

  template <class T>
  auto operator()(const T* values) const {
    return load_partial<T, kLanes<double>>(values + row, count, values[row + count - 1]);
  }
};

/// Calls `visit(read)` for each vector of rows, where `read` is one of the two above.
template <class Visit>
inline void for_each_row_vector(Count count, Visit visit) {
  Count row = 0;
  for (; row + kLanes<double> <= count; row += kLanes<double>) visit(WholeVector{row});
  if (row < count) visit(PartialVector{row, count - row});
}

template <int terms>
struct Terms {
  Doubles of[terms];
};

/// Sums `terms` row formulas over `count` rows into `sums`. `formula(rows)` returns Terms<terms>
/// for one vector of rows, and reads its inputs as `rows(array)`.
template <int terms, class Formula>
inline void sum_rows(Count count, double* sums, Formula formula) {
  constexpr int lanes = kLanes<double>;
  constexpr int vectors = kSumLanes / lanes;
  Doubles partial[terms][vectors] = {};
  Count row = 0;
  for (; row + kSumLanes <= count; row += kSumLanes) {
#pragma GCC unroll 8
    for (int vector = 0; vector < vectors; ++vector) {
      const Terms<terms> values = formula(WholeVector{row + vector * lanes});
      for (int term = 0; term < terms; ++term) partial[term][vector] += values.of[term];
    }
  }
  double totals[terms][kSumLanes];
  for (int term = 0; term < terms; ++term) {
    for (int vector = 0; vector < vectors; ++vector) {
      store(totals[term] + vector * lanes, partial[term][vector]);
    }
  }
  for (; row < count; row += lanes) {
    const Count rest = min<Count>(lanes, count - row);
    const Terms<terms> values = formula(PartialVector{row, rest});
    for (int term = 0; term < terms; ++term) {
      for (int lane = 0; lane < rest; ++lane) {
        totals[term][row % kSumLanes + lane] += values.of[term][lane];
      }
    }
  }
  for (int term = 0; term < terms; ++term) {
    for (int half = kSumLanes / 2; half > 0; half /= 2) {
      for (int lane = 0; lane < half; ++lane) totals[term][lane] += totals[term][lane + half];
    }
    sums[term] = totals[term][0];
  }
}

/// The same with each row's terms multiplied by its weight, unless `weights` is null.
template <int terms, class Formula>
inline void sum_weighted_rows(Count count, const double* weights, double* sums, Formula formula) {
  if (!weights) return sum_rows<terms>(count, sums, formula);
  sum_rows<terms>(count, sums, [&](auto rows) {
    Terms<terms> values = formula(rows);
    for (int term = 0; term < terms; ++term) values.of[term] *= rows(weights);
    return values;
  });
}

}  // namespace
}  // namespace metricore::simd
