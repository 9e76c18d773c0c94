#include "metricore/metrics/thresholds/trapezoid.hpp"

#include <cmath>

#include "metricore/kernels/thresholds/sweep_points.hpp"
#include "metricore/primitives/reducer.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {
namespace {

[[noreturn]] void fail_on_direction_change(const Column& x) {
  bool rose = false, fell = false;
  Count row = 0;
  while (!(rose && fell) && ++row < x.size()) {
    const Number before = x.at(row - 1), value = x.at(row);
    rose |= is_less(before, value), fell |= is_less(value, before);
  }
  throw InputError(x.name(), "changes direction at", message("Sort the points by ", x.name(), "."),
                   {row});
}

/// Only the steps of x matter. Doubles would round them away between large integers, such as
/// timestamps, so those are measured from the first one read.
const double* read_positions(const Column& x, Count first, Count count, double* positions) {
  if (is_floating(x.type()) || size_of(x.type()) < 8) return x.read(first, count, positions);
  std::uint64_t buffer[kBlockRows + 1];
  const std::uint64_t* const values = x.read(first, count, buffer);
  const std::uint64_t sign_bit = is_unsigned(x.type()) ? 0 : std::uint64_t{1} << 63;
  const std::uint64_t origin = values[0] ^ sign_bit;
  for (Count row = 0; row < count; ++row) {
    const std::uint64_t value = values[row] ^ sign_bit;
    positions[row] =
        value < origin ? -static_cast<double>(origin - value) : static_cast<double>(value - origin);
  }
  return positions;
}

}  // namespace

double trapezoid_area(const Column& x, const Column& y) {
  require_same_length(x, y);
  if (x.size() < 2) fail(x.name(), " has length ", x.size(), ". An area needs two points or more.");
  const Totals totals = Reducer(x, std::nullopt).sum(3, [&](const Block& block, double* sums) {
    const Count first = std::max<Count>(block.begin - 1, 0);
    const Count count = block.begin + block.count - first;
    double x_buffer[kBlockRows + 1], y_buffer[kBlockRows + 1];
    kernels<PointKernels>().trapezoids(read_positions(x, first, count, x_buffer) + 1,
                                       y.read(first, count, y_buffer) + 1, count - 1, sums);
  });
  if (!totals.all_finite()) require_finite(x), require_finite(y);
  const double twice_area = totals.sums[0], rise = totals.sums[1], fall = totals.sums[2];
  if (rise > 0 && fall > 0) fail_on_direction_change(x);
  if (!std::isfinite(twice_area)) fail("The area is too large for float64. Scale x or y down.");
  return (fall > 0 ? 0 - twice_area : twice_area) / 2;
}

}  // namespace metricore
