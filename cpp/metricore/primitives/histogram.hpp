#pragma once

// Rows or weights summed by bin, with the same bits for any number of threads.

#include <cmath>
#include <functional>
#include <vector>

#include "metricore/columns/column.hpp"
#include "metricore/kernels/codes.hpp"

namespace metricore {

inline constexpr int kMostBinsPerRow = 2;

/// Says which bins each row falls in.
struct Binning {
  Count rows;
  Code bins;
  /// Writes the bins of up to kBlockRows rows: `count` of them, `bins_per_row` times over.
  std::function<void(Count begin, Count count, Code* bins)> read;
  int bins_per_row = 1;
};

std::vector<Count> count_bins(const Binning& binning);

/// Refuses weights as `check_weight_totals` does. A bin without rows holds -0.0, which tells it
/// from one whose weights add up to zero.
std::vector<double> weigh_bins(const Binning& binning, const Column& weights);

inline bool has_rows(Count total) { return total != 0; }
inline bool has_rows(double total) { return total != 0 || !std::signbit(total); }

/// Refuses weights that are not finite, overflow or are all zero, going by the sum of the absolute
/// values of totals that took in every weight.
void check_weight_totals(const Column& weights, double magnitude);

}  // namespace metricore
