#include "metricore/kernels/thresholds/sweep_points.hpp"

#include "metricore/kernels/thresholds/confusion_formulas.hpp"
#include "metricore/simd/lane_sums.hpp"
#include "metricore/simd/masks.hpp"

namespace metricore {
namespace {

using namespace simd;

constexpr int kWidth = kLanes<double>;

/// Small integers become doubles by going into the mantissa of 2^52.
inline Doubles small_doubles(Vector<std::uint64_t> integers) {
  return as<double>(integers | __builtin_bit_cast(std::uint64_t, 0x1p52)) - 0x1p52;
}

/// Lane i is the sum of flags 0 to i.
inline Doubles running_counts(const std::uint8_t* flags) {
  std::uint64_t bytes;
  __builtin_memcpy(&bytes, flags, sizeof bytes);
  const auto sums = splat(bytes * 0x0101010101010101) >> 8 * lane_numbers<std::uint64_t>() & 0xff;
  return small_doubles(sums);
}

template <class Key>
Count accumulate_counts(const SortedRows<Key>& rows, Count begin, Count count, Flagged start,
                        Flagged* so_far, Points out) {
  const Key* const keys = rows.keys + begin;
  const std::uint8_t* const is_positive = rows.is_positive + begin;
  const double tp_before = start.tp + so_far->tp;
  Doubles tp = splat(tp_before);
  Doubles flagged = lane_numbers<double>() + (tp_before + start.fp + so_far->fp + 1);
  Count size = 0;
  const auto step = [&](Count row, std::uint64_t real_lanes, std::uint64_t last_lane) {
    const auto own = load_widened(keys + row);
    const std::uint64_t ends_tie =
        (to_bits(own != load_widened(keys + row + 1)) & real_lanes) | last_lane;
    const Doubles counts = running_counts(is_positive + row), reached = tp + counts;
    store_chosen(out.tp + size, reached, ends_tie);
    store_chosen(out.fp + size, flagged - reached, ends_tie);
    size = store_chosen(out.keys + size, own, ends_tie) - out.keys;
    tp += splat_last(counts);
    flagged += kWidth;
    return reached;
  };
  Count row = 0;
  for (; row + kWidth < count; row += kWidth) step(row, ~std::uint64_t{0}, 0);
  const std::uint64_t last = std::uint64_t{1} << (count - row - 1);
  const Doubles reached = step(row, 2 * last - 1, begin + count == rows.size ? last : 0);
  const double positives = reached[count - row - 1] - tp_before;
  *so_far = {so_far->tp + positives, so_far->fp + (count - positives)};
  return size;
}

template <class Key>
Count accumulate_tallies(const SortedRows<Key>& rows, Count begin, Count count, Flagged start,
                         Flagged* so_far, Points out) {
  const auto* const tallies = reinterpret_cast<const std::int32_t*>(rows.tallies + begin);
  const Flagged before = {start.tp + so_far->tp, start.fp + so_far->fp};
  // The positives count in the upper half of a lane, and the negatives in the lower.
  Vector<std::uint64_t> carried{};
  for (Count row = 0; row < count; row += kWidth) {
    const auto own = as<std::uint64_t>(load_widened(tallies + row));
    const auto sums = running_sums(own >> 8 << 32 | (own & 0xff)), reached = carried + sums;
    store(out.tp + row, before.tp + small_doubles(reached >> 32));
    store(out.fp + row, before.fp + small_doubles(reached & 0xffffffff));
    store(out.keys + row, load_widened(rows.keys + begin + row));
    carried += splat_last(sums);
  }
  *so_far = {out.tp[count - 1] - start.tp, out.fp[count - 1] - start.fp};
  return count;
}

/// One row after the other, since the order of a sum of floats must not depend on the CPU.
template <class Key>
Count accumulate_weights(const SortedRows<Key>& rows, Count begin, Count count, Flagged start,
                         Flagged* so_far, Points out) {
  using Pair = Vector<double, 2>;
  static constexpr Pair kShare[2] = {{0, 1}, {1, 0}};
  const Key* const keys = rows.keys + begin;
  const std::uint8_t* const is_positive = rows.is_positive + begin;
  const double* const weights = rows.weights + begin;
  Pair sums{};
  Count size = 0;
#pragma GCC unroll 4
  for (Count row = 0; row < count; ++row) {
    sums += kShare[is_positive[row]] * weights[row];
    out.keys[size] = keys[row];
    out.tp[size] = sums[0];
    out.fp[size] = sums[1];
    size += keys[row] != keys[row + 1];
  }
  if (begin + count == rows.size && keys[count - 1] == keys[count]) ++size;
  const Flagged before = *so_far;
  for (Count point = 0; point < size; point += kWidth) {
    store(out.tp + point, start.tp + (before.tp + load(out.tp + point)));
    store(out.fp + point, start.fp + (before.fp + load(out.fp + point)));
  }
  *so_far = {before.tp + sums[0], before.fp + sums[1]};
  return size;
}

template <class Key>
Count accumulate(const SortedRows<Key>& rows, Count begin, Count count, Flagged start,
                 Flagged* so_far, Points out) {
  if (rows.tallies) return accumulate_tallies(rows, begin, count, start, so_far, out);
  return rows.weights ? accumulate_weights(rows, begin, count, start, so_far, out)
                      : accumulate_counts(rows, begin, count, start, so_far, out);
}

void roc_areas(const Points& points, Flagged scale, double sums[2]) {
  sum_rows<2>(points.size, sums, [=, tp = points.tp, fp = points.fp](auto rows) {
    const Doubles top = rows(tp) * scale.tp, bottom = rows(tp - 1) * scale.tp;
    const Doubles right = rows(fp) * scale.fp, left = rows(fp - 1) * scale.fp;
    return Terms<2>{(right - left) * (top + bottom), (top - bottom) * (right + left)};
  });
}

void precision_area(const Points& points, double scale, double sums[2]) {
  sum_rows<2>(points.size, sums, [=, tp = points.tp, fp = points.fp](auto rows) {
    const Doubles step = (rows(tp) - rows(tp - 1)) * scale;
    return Terms<2>{step * precision_on_curve(rows(tp), rows(fp)), step};
  });
}

void trapezoids(const double* x, const double* y, Count count, double sums[3]) {
  sum_rows<3>(count, sums, [=](auto rows) {
    const Doubles step = rows(x) - rows(x - 1);
    return Terms<3>{step * (rows(y) + rows(y - 1)), max(step, Doubles{}), max(-step, Doubles{})};
  });
}

/// `keeps(around)` gets a function that reads a class's counts at a distance from each point.
template <class Keeps>
inline void thin_by(const Points& points, std::uint64_t* bits, Keeps keeps) {
  for (Count first = 0; first < points.size; first += 64) {
    std::uint64_t word = 0;
    for (Count bit = 0; bit < min<Count>(64, points.size - first); bit += kWidth) {
      const auto around = [=](const double* counts, int distance) {
        return load(counts + first + bit - 1 + distance);
      };
      word |= to_bits(keeps(around)) << bit;
    }
    bits[first / 64] = word;
  }
}

void thin(const Points& points, const Thinning& thinning, std::uint64_t* keeps) {
  const double *const tp = points.tp, *const fp = points.fp;
  switch (thinning.rule) {
    case Thinning::keep_all:
      return thin_by(points, keeps, [](auto) { return Doubles{} == 0; });
    case Thinning::drop_even_steps:
      return thin_by(points, keeps, [=](auto at) {
        return (at(tp, 1) - at(tp, 0) != at(tp, 0) - at(tp, -1)) |
               (at(fp, 1) - at(fp, 0) != at(fp, 0) - at(fp, -1));
      });
    case Thinning::drop_flat_recall:
      return thin_by(points, keeps,
                     [=](auto at) { return (at(tp, 1) != at(tp, 0)) | (at(tp, 0) != at(tp, -1)); });
    case Thinning::keep_grid_crossings:
      return thin_by(points, keeps, [=, density = thinning.grid_density](auto at) {
        // Adding 2^52 rounds to a whole number, so the grid lines lie at the halves.
        const auto cell = [&](int distance) {
          return at(tp, distance) * density.tp + at(fp, distance) * density.fp + 0x1p52;
        };
        return cell(-1) != cell(1);
      });
  }
}

constexpr PointKernels kTable = {{accumulate<std::int32_t>},
                                 {accumulate<std::int64_t>},
                                 roc_areas,
                                 precision_area,
                                 trapezoids,
                                 thin};

}  // namespace

const PointKernels PointKernels::METRICORE_LEVEL = kTable;

}  // namespace metricore
