#include "metricore/kernels/probability/bins.hpp"

#include "metricore/kernels/probability/loss_terms.hpp"
#include "metricore/runtime/read_ahead.hpp"

namespace metricore {
namespace {

using namespace simd;

using Indices = Vector<std::int64_t>;

/// Writes `index_of(values)` for each vector of values.
inline Findings write_indices(const double* values, Count count, std::int32_t* out, auto index_of) {
  RangeCheck range_check;
  for_each_row_vector(count, [&](auto rows) {
    read_next_block(values + rows.row);
    store(out + rows.row, convert<std::int32_t>(index_of(range_check(rows(values)))));
  });
  return range_check.findings();
}

Findings find_cells(const double* probabilities, Count count, Grid grid, std::int32_t* cells) {
  const Doubles low = splat(grid.low), high = splat(grid.high);
  return write_indices(probabilities, count, cells, [=](Doubles p) {
    const Doubles clipped =
        min(max(low, p), high);  // With the operands in this order, a NaN is dropped.
    return (as<std::uint64_t>(clipped) - as<std::uint64_t>(low)) >> grid.shift;
  });
}

Findings find_bins(const double* values, Count count, const double* borders, Count border_count,
                   std::int32_t* bins) {
  // Comparing with every border beats a binary search, whose loads go lane by lane, up to here.
  if (border_count <= 4 * kLanes<double>) {
    return write_indices(values, count, bins, [=](Doubles value) {
      Indices below{};
      for (Count at = 0; at < border_count; ++at) below = borders[at] < value ? below + 1 : below;
      return below;
    });
  }
  // A step at a time for all rows, so that the loads of different rows overlap.
  const Findings findings = write_indices(values, count, bins, [](Doubles) { return Indices{}; });
  for (std::int32_t step = 1 << (63 - __builtin_clzll(border_count)); step > 0; step /= 2) {
    for (Count row = 0; row < count; ++row) {
      bins[row] += step & -std::int32_t{borders[bins[row] + step - 1] < values[row]};
    }
  }
  return findings;
}

void to_units(const double* weights, Count count, double scale, std::int64_t* units) {
  for_each_row_vector(count, [=](auto rows) {
    read_next_block(weights + rows.row);
    const Doubles scaled = min(max(Doubles{}, rows(weights) * scale * scale), splat(0x1p62));
    store(units + rows.row, convert<std::int64_t>(scaled));
  });
}

void add_to_bins(const std::int32_t* bins, const double* probabilities, const double* outcomes,
                 const double* weights, Count count, double* totals) {
  using Pair = Vector<double, 2>;
  const auto add = [=](Count row, Pair rows_and_weight) {
    double* const of_bin = totals + 4 * Count{bins[row]};
    const Pair terms = rows_and_weight[1] * Pair{probabilities[row], outcomes[row]};
    store(of_bin, load<double, 2>(of_bin) + rows_and_weight);
    store(of_bin + 2, load<double, 2>(of_bin + 2) + terms);
  };
  if (weights) {
    for (Count row = 0; row < count; ++row) add(row, Pair{1.0 * (weights[row] != 0), weights[row]});
  } else {
    for (Count row = 0; row < count; ++row) add(row, Pair{1, 1});
  }
}

double smallest(const double* values, Count count) {
  Doubles low = splat(values[0]);
  for_each_row_vector(count, [&](auto rows) { low = min(low, rows(values)); });
  return min_lane(low);
}

constexpr BinKernels kKernels = {find_cells, find_bins, to_units, add_to_bins, smallest};

}  // namespace

const BinKernels BinKernels::METRICORE_LEVEL = kKernels;

}  // namespace metricore
