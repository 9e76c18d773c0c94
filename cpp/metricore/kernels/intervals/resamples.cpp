#include "metricore/kernels/intervals/resamples.hpp"

#include "metricore/simd/lane_sums.hpp"
#include "metricore/simd/masks.hpp"
#include "metricore/simd/transpose.hpp"

namespace metricore {
namespace {

using namespace simd;

using Words = Vector<std::uint32_t>;
using Ints = Vector<std::int32_t>;
constexpr int kWidth = kLanes<std::uint32_t>;

struct Keys {
  Words low, high;
};

Keys in_every_lane(DrawKey key) { return {splat(key.low), splat(key.high)}; }

Keys one_per_lane(const DrawKey* keys) {
  const Words first = load(&keys->low), second = load(&keys[kWidth / 2].low);
  return [&]<int... lane>(std::integer_sequence<int, lane...>) {
    return Keys{__builtin_shufflevector(first, second, 2 * lane...),
                __builtin_shufflevector(first, second, 2 * lane + 1 ...)};
  }(std::make_integer_sequence<int, kWidth>{});
}

/// Both keys are random already, so two multiplications decorrelate the draws that share a key.
Ints uniform(Keys unit, Keys resample) {
  const Words mixed = (unit.low ^ resample.low) * 0x9e3779b1;
  return (Ints)(((mixed ^ mixed >> 16) + unit.high) * (resample.high | 1));
}

/// A uniform draw above `of[k]` stands for a Poisson count above k.
struct PoissonLimits {
  static constexpr int kUsual = 6, kAll = 12;
  std::int32_t of[kAll] = {};

  constexpr PoissonLimits() {
    double chance = 0.36787944117144233, at_most = 0;
    for (int count = 0; count < kAll; chance /= ++count) {
      at_most += chance;
      of[count] = static_cast<std::int32_t>(at_most * 0x1p32 - 0x1p31 - 1);
    }
  }
};

Ints poisson(Ints draws) {
  constexpr PoissonLimits limits;
  Ints counts{};
#pragma GCC unroll 8
  for (int count = 0; count < limits.kUsual; ++count) {
    counts = plus_one_where(draws > limits.of[count], counts);
  }
  if (any(draws > limits.of[limits.kUsual])) [[unlikely]] {
    for (int count = limits.kUsual; count < limits.kAll; ++count) {
      counts = plus_one_where(draws > limits.of[count], counts);
    }
  }
  return counts;
}

/// Counts as doubles, which take two vectors.
struct Counts {
  Doubles half[2];
};

Counts draw(Keys unit, Keys resample, DrawLaw law = DrawLaw::poisson) {
  const Ints draws = uniform(unit, resample);
  const Ints counts = law == DrawLaw::coin ? (Ints)((Words)draws >> 31) : poisson(draws);
  return [&]<int... lane>(std::integer_sequence<int, lane...>) {
    return Counts{{convert<double>(__builtin_shufflevector(counts, counts, lane...)),
                   convert<double>(__builtin_shufflevector(counts, counts, kWidth / 2 + lane...))}};
  }(std::make_integer_sequence<int, kWidth / 2>{});
}

[[gnu::flatten]] void weigh_rows(DrawnRows rows, DrawKey resample_key, double* out) {
  const Keys resample = in_every_lane(resample_key);
  Count row = 0;
  for (; row + kWidth <= rows.size; row += kWidth) {
    const Counts counts = draw(one_per_lane(rows.units + row), resample);
    for (int half = 0; half < 2; ++half) {
      const Count first = row + half * kLanes<double>;
      store(out + first,
            counts.half[half] * (rows.values ? load(rows.values + first) : splat(1.0)));
    }
  }
  for (; row < rows.size; ++row) {
    const double count = draw(in_every_lane(rows.units[row]), resample).half[0][0];
    out[row] = count * (rows.values ? rows.values[row] : 1);
  }
}

[[gnu::flatten]] void add_rows_to_cells(DrawnRows rows, const std::int32_t* cells, DrawLaw law,
                                        const DrawKey* resamples, double* sums) {
  for (int first = 0; first < kResampleBatch; first += kWidth) {
    const Keys resample = one_per_lane(resamples + first);
    for (Count row = 0; row < rows.size; ++row) {
      const Counts counts = draw(in_every_lane(rows.units[row]), resample, law);
      const double value = rows.values ? rows.values[row] : 1;
      double* sum = sums + (cells ? cells[row] : 0) * kResampleBatch + first;
      for (int half = 0; half < 2; ++half, sum += kLanes<double>) {
        store(sum, load(sum) + counts.half[half] * value);
      }
    }
  }
}

/// The weight of each class that a threshold flags.
struct Point {
  Doubles tp{}, fp{};
};

/// Calls `step(half, from, to)` along the curve of each resample, from `start` to what it leaves in
/// `end`.
template <class Step>
void walk(DrawnRows rows, const std::uint8_t* ends_tie, Keys resample, const Point* start,
          Point* end, Step step) {
  Point from[2] = {start[0], start[1]}, to[2] = {start[0], start[1]};
  for (Count row = 0; row < rows.size; ++row) {
    const Counts counts = draw(in_every_lane(rows.units[row]), resample);
    const Doubles weight = splat(rows.values[row]), positive = max(weight, Doubles{});
#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half) {
      to[half].tp += counts.half[half] * positive;
      to[half].fp += counts.half[half] * (positive - weight);
    }
    if (!ends_tie[row]) continue;
#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half) {
      step(half, from[half], to[half]);
      from[half] = to[half];
    }
  }
  end[0] = to[0], end[1] = to[1];
}

[[gnu::flatten]] void sweep_rows(DrawnRows rows, const std::uint8_t* ends_tie, SweptMetric metric,
                                 const DrawKey* resamples, double* values) {
  for (int first = 0; first < kResampleBatch; first += kWidth) {
    const Keys resample = one_per_lane(resamples + first);
    Point origin[2], totals[2];
    Doubles sums[2] = {};
    const auto along_curve = [&](auto step) {
      walk(rows, ends_tie, resample, origin, totals, step);
    };
    if (metric == SweptMetric::roc_auc) {
      along_curve([&](int half, Point from, Point to) {
        sums[half] += (to.fp - from.fp) * (from.tp + to.tp);
      });
    } else if (metric == SweptMetric::average_precision) {
      along_curve([&](int half, Point from, Point to) {
        sums[half] += (to.tp - from.tp) * (to.tp / max(to.tp + to.fp, splat(__DBL_MIN__)));
      });
    } else {
      along_curve([](int, Point, Point) {});
      along_curve([&](int half, Point, Point to) {
        sums[half] = max(sums[half], abs(to.tp * totals[half].fp - to.fp * totals[half].tp));
      });
    }
    for (int half = 0; half < 2; ++half) {
      const auto [positives, negatives] = totals[half];
      const Doubles whole = metric == SweptMetric::average_precision ? positives
                            : metric == SweptMetric::ks              ? positives * negatives
                                                                     : 2 * positives * negatives;
      store(values + first + half * kLanes<double>, sums[half] / whole);
    }
  }
}

[[gnu::flatten]] Count trace_rows(DrawnRows rows, const std::uint8_t* ends_tie,
                                  const DrawKey* resamples, BatchFlagged* flagged,
                                  const Points* out) {
  constexpr int kSide = kLanes<double>;
  std::uint64_t size = 0;
  for (int first = 0; first < kResampleBatch; first += kWidth) {
    const Keys resample = one_per_lane(resamples + first);
    double *const tp = flagged->tp + first, *const fp = flagged->fp + first;
    Point reached[2] = {{load(tp), load(fp)}, {load(tp + kSide), load(fp + kSide)}};

    // A vector holds one point of several resamples. Transposed, it holds several points of one.
    Point square[2][kSide];
    const auto write_square = [&](Count at) {
      for (int half = 0; half < 2; ++half) {
        const Points* const own = out + first + half * kSide;
        copy_transposed([&](int i) { return square[half][i].tp; },
                        [&](int lane) { return own[lane].tp + at; });
        copy_transposed([&](int i) { return square[half][i].fp; },
                        [&](int lane) { return own[lane].fp + at; });
      }
    };
    size = 0;
    if (out) {
      walk(rows, ends_tie, resample, reached, reached, [&](int half, Point, Point to) {
        square[half][size % kSide] = to;
        if (half == 1 && ++size % kSide == 0) write_square(size - kSide);
      });
      if (size % kSide != 0) write_square(size - size % kSide);
    } else {
      walk(rows, ends_tie, resample, reached, reached, [](int, Point, Point) {});
    }
    for (int half = 0; half < 2; ++half) {
      store(tp + half * kSide, reached[half].tp);
      store(fp + half * kSide, reached[half].fp);
    }
  }
  return size;
}

}  // namespace

const ResampleKernels ResampleKernels::METRICORE_LEVEL = {weigh_rows, add_rows_to_cells, sweep_rows,
                                                          trace_rows};

}  // namespace metricore
