#pragma once

// Rows or weights summed by bin, with the same bits for any number of threads.

#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <vector>

#include "metricore/columns/column.hpp"
#include "metricore/kernels/common/codes.hpp"

namespace metricore {

/// Says which bins each row falls in.
struct Binning {
  Count rows;
  Code bins;
  /// Writes the bins of up to kBlockRows rows: `bins_per_row` for each, row after row.
  std::function<void(Count begin, Count count, Code* bins)> read;
  Code bins_per_row = 1;
  /// What `read` reads, if known. It is fetched from memory while earlier rows are being added up.
  std::array<const Column*, 2> sources = {};
};

/// The most rows that `read` is asked for at a time.
Count rows_per_block(const Binning& binning);

std::vector<Count> count_bins(const Binning& binning);

/// Throws on weights that are not finite or all zero. A bin without rows holds -0.0, which tells it
/// from one whose weights add up to zero.
std::vector<double> weigh_bins(const Binning& binning, const Column& weights);

inline bool has_rows(Count total) { return total != 0; }
inline bool has_rows(double total) { return total != 0 || !std::signbit(total); }

/// Counts in the form of weights. Doubles count exactly up to 2^53.
std::vector<double> as_sums(const std::vector<Count>& counts);

/// The weights by bin or, without any, the rows.
std::vector<double> sum_bins(const Binning& binning, const std::optional<Column>& weights);

/// Into how many parts to cut a weighted sum of `entries` terms, if each part fills a table of
/// `bins` sums of its own. It does not depend on the threads, so neither does the rounding.
Count parts_for(Count entries, Count bins);

}  // namespace metricore
