#include "metricore/kernels/monitoring/drift.hpp"

#include "metricore/simd/lane_sums.hpp"

namespace metricore {
namespace {

using namespace simd;

using Counts = Vector<Count>;

constexpr int kWidth = kLanes<double>;
constexpr int kEdgesAtOnce = 5;

template <class T>
constexpr T kLowest = std::is_signed_v<T> ? static_cast<T>(INT64_MIN) : 0;
template <>
constexpr double kLowest<double> = -__builtin_inf();

template <class T>
constexpr T kHighest = ~kLowest<T>;
template <>
constexpr double kHighest<double> = __builtin_inf();

template <class T>
void summarize(const T* values, Count count, double scale, RunSummary<T>* summary) {
  constexpr int vectors = kSummaryLanes / kWidth;
  Doubles sums[vectors] = {}, lost[vectors] = {};
  Vector<T> low = splat(kHighest<T>), high = splat(kLowest<T>);
  Counts present{};
  const auto add = [&](int vector, Vector<T> value, auto counts) {
    low = min(low, value);  // In this order, NaN is dropped.
    high = max(high, value);
    present = plus_one_where(counts, present);
    const Doubles term = counts ? convert<double>(value) * scale : Doubles{};
    lost[vector] += lost_in_subtraction(sums[vector], -term);
    sums[vector] += term;
  };

  Count row = 0;
  for (; row + kSummaryLanes <= count; row += kSummaryLanes) {
#pragma GCC unroll 4
    for (int vector = 0; vector < vectors; ++vector) {
      const Vector<T> value = load(values + row + vector * kWidth);
      add(vector, value, value >= kLowest<T>);
    }
  }
#pragma GCC unroll 4
  for (int vector = 0; vector < vectors; ++vector, row += kWidth) {
    if (row >= count) break;
    const Vector<T> value = load_partial(values + row, count - row, values[row]);
    add(vector, value, (value >= kLowest<T>)&(lane_numbers<Count>() < count - row));
  }

  summary->present = sum_lanes(present);
  summary->low = min_lane(low);
  summary->high = max_lane(high);
  for (int vector = 0; vector < vectors; ++vector) {
    store(summary->sums + vector * kWidth, sums[vector]);
    store(summary->lost + vector * kWidth, lost[vector]);
  }
}

/// Counters stay in registers: no bin number is ever computed, and nothing is scattered.
template <class T>
void count_above(const T* values, Count count, const T* edges, Count edge_count, Count* above) {
  const Count whole = count - count % kWidth;
  const Vector<T> rest = load_partial(values + whole, count - whole, kLowest<T>);
  for (Count first = 0; first < edge_count; first += kEdgesAtOnce) {
    Vector<T> limits[kEdgesAtOnce];
    Counts counts[kEdgesAtOnce] = {};
    for (int edge = 0; edge < kEdgesAtOnce; ++edge) {
      limits[edge] = splat(edges[min(first + edge, edge_count - 1)]);
    }
    const auto add = [&](Vector<T> value) {
      for (int edge = 0; edge < kEdgesAtOnce; ++edge) {
        counts[edge] = plus_one_where(value > limits[edge], counts[edge]);
      }
    };
    for (Count row = 0; row < whole; row += kWidth) add(load(values + row));
    add(rest);
#pragma GCC unroll 8
    for (int edge = 0; edge < kEdgesAtOnce; ++edge) {
      if (first + edge < edge_count) above[first + edge] += sum_lanes(counts[edge]);
    }
  }
}

template <class T>
constexpr RunKernels<T> kKernels = {summarize<T>, count_above<T>};

}  // namespace

const DriftKernels DriftKernels::METRICORE_LEVEL = {kKernels<double>, kKernels<std::int64_t>,
                                                    kKernels<std::uint64_t>};

}  // namespace metricore
