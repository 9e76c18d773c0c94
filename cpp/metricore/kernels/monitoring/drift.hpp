#pragma once

#include <cstdint>

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// Value i goes to lane i mod 8 at every vector width, so sums have the same bits at each.
inline constexpr int kSummaryLanes = 8;

/// Of the values that are not NaN.
template <class T>
struct RunSummary {
  Count present;
  T low, high;
  double sums[kSummaryLanes];
  double lost[kSummaryLanes];  // What rounding took from each sum. Meaningless if that is infinite.
};

template <class T>
struct RunKernels {
  /// Takes one or more values, and sums them times `scale`.
  void (*summarize)(const T* values, Count count, double scale, RunSummary<T>* summary);

  /// Adds to `above[i]` how many values exceed `edges[i]`. NaN exceeds none.
  void (*count_above)(const T* values, Count count, const T* edges, Count edge_count, Count* above);
};

/// 64-bit integers have kernels of their own, since doubles would merge those above 2^53.
struct DriftKernels : RunKernels<double>, RunKernels<std::int64_t>, RunKernels<std::uint64_t> {
  static const DriftKernels baseline, avx2, avx512;
};

}  // namespace metricore
