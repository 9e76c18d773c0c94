#include "metricore/kernels/clustering/information.hpp"

#include "metricore/simd/lane_sums.hpp"
#include "metricore/simd/masks.hpp"
#include "metricore/simd/math.hpp"

namespace metricore {
namespace {

using namespace simd;

/// What rounding takes from x * y, by Dekker's splitting.
Doubles product_error(Doubles x, Doubles y) {
  const auto upper_half = [](Doubles value) {
    const Doubles scaled = value * (0x1p27 + 1);
    return scaled - (scaled - value);
  };
  const Doubles x_high = upper_half(x), x_low = x - x_high;
  const Doubles y_high = upper_half(y), y_low = y - y_high;
  return ((x_high * y_high - x * y) + x_high * y_low + x_low * y_high) + x_low * y_low;
}

/// n * log(n / mean) - (n - mean), which is never negative. Over a whole table the second terms
/// cancel, and the first add up to the mutual information.
Doubles deviance(Doubles n, Doubles mean, Doubles excess) {
  const Doubles s = excess / (n + mean);
  const Doubles near_mean = s * (excess + n * atanh_tail(s));
  const Doubles elsewhere = n * log_normal(max(n, splat(1.0)) / mean) - excess;
  return abs(s) < 0.17 ? near_mean : elsewhere;
}

/// part * log(whole / part).
Doubles surprise(Doubles part, Doubles whole) {
  return part * log1p_finite((whole - part) / max(part, splat(1.0)));
}

/// A vector of cells, as far as the sizes of their classes and clusters describe them.
struct Cells {
  Doubles class_size;
  Doubles cluster_size;
  Doubles total;
  Doubles mean = class_size * cluster_size / total;

  /// shared - mean, which keeps its digits where the two nearly agree.
  Doubles excess(Doubles shared) const {
    const Doubles errors = product_error(shared, total) - product_error(class_size, cluster_size);
    return ((shared * total - class_size * cluster_size) + errors) / total;
  }

  Terms<3> information(Doubles shared, Doubles excess) const {
    return {{deviance(shared, mean, excess), surprise(shared, cluster_size),
             surprise(shared, class_size)}};
  }
};

Information observed(const double* shared, const double* class_sizes, const double* cluster_sizes,
                     Count count, double total) {
  double sums[3];
  sum_rows<3>(count, sums, [=](auto rows) {
    const Cells cells{rows(class_sizes), rows(cluster_sizes), splat(total)};
    return cells.information(rows(shared), cells.excess(rows(shared)));
  });
  return {sums[0], sums[1], sums[2]};
}

/// A cell's count is hypergeometric. Neighbouring probabilities have a simple ratio, so we walk
/// from the mode to both sides until they vanish, and normalise at the end: no factorials needed.
Terms<3> mean_information(const Cells& cells) {
  // 2^-53 of the mass beside the mode, which can itself be as little as 2^-53.
  constexpr double negligible = 0x1p-106;
  const Doubles a = cells.class_size, b = cells.cluster_size;
  const Doubles neither = cells.total - a - b;  // Plus the shared rows.
  const Doubles nearest = (a + 1) * (b + 1) / (cells.total + 2) - 0.5;
  const Doubles mode = min(max((nearest + 0x1p52) - 0x1p52, max(-neither, Doubles{})), min(a, b));
  const Doubles mode_excess = cells.excess(mode);

  Doubles mass = splat(1.0);
  Terms<3> sums = cells.information(mode, mode_excess);
  const auto walk = [&](double direction, auto ratio_to_next) {
    Doubles weight = splat(1.0), shared = mode;
    while (true) {
      weight *= ratio_to_next(shared);
      // A lane that has finished adds zeros, so the width of the vector changes no bit.
      const auto goes_on = weight > negligible;
      if (!any(goes_on)) return;
      weight = goes_on ? weight : Doubles{};
      shared = goes_on ? shared + direction : shared;
      const Terms<3> terms = cells.information(shared, mode_excess + (shared - mode));
      for (int part = 0; part < 3; ++part) sums.of[part] += weight * terms.of[part];
      mass += weight;
    }
  };
  walk(+1, [&](Doubles n) { return (a - n) * (b - n) / ((n + 1) * (neither + n + 1)); });
  walk(-1, [&](Doubles n) { return n * (neither + n) / ((a - n + 1) * (b - n + 1)); });
  for (Doubles& sum : sums.of) sum /= mass;
  return sums;
}

void expected(double class_size, const double* cluster_sizes, Count count, double total,
              Information* means) {
  for (Count first = 0; first < count; first += kLanes<double>) {
    const Count lanes = min<Count>(kLanes<double>, count - first);
    const Doubles sizes = PartialVector{first, lanes}(cluster_sizes);
    const Terms<3> terms = mean_information({splat(class_size), sizes, splat(total)});
    for (int lane = 0; lane < lanes; ++lane) {
      means[first + lane] = {terms.of[0][lane], terms.of[1][lane], terms.of[2][lane]};
    }
  }
}

constexpr InformationKernels kTable = {observed, expected};

}  // namespace

const InformationKernels InformationKernels::METRICORE_LEVEL = kTable;

}  // namespace metricore
