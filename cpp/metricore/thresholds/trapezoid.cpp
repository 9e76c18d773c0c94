#include "metricore/thresholds/trapezoid.hpp"

#include <cmath>

#include "metricore/kernels/sweep_points.hpp"
#include "metricore/primitives/reducer.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {
namespace {

[[noreturn]] void refuse_turn(const Column& x) {
  bool rose = false, fell = false;
  double before = std::visit([](auto value) { return static_cast<double>(value); }, x.at(0));
  const BadRows turned = find_bad_rows(x, [&](double value) {
    rose |= value > before, fell |= value < before;
    before = value;
    return rose && fell;
  });
  refuse(x.name(), " changes direction at row ", turned.first, ". Sort the points by ", x.name(),
         ".");
}

}  // namespace

double trapezoid_area(const Column& x, const Column& y) {
  require_same_length(x, y);
  if (x.size() < 2)
    refuse(x.name(), " has length ", x.size(), ". An area needs two points or more.");
  const Totals totals = Reducer(x, std::nullopt).sum(3, [&](const Block& block, double* sums) {
    const Count first = std::max<Count>(block.begin - 1, 0);
    const Count count = block.begin + block.count - first;
    double x_buffer[kBlockRows + 1], y_buffer[kBlockRows + 1];
    kernels<PointKernels>().trapezoids(x.read(first, count, x_buffer) + 1,
                                       y.read(first, count, y_buffer) + 1, count - 1, sums);
  });
  if (!totals.all_finite()) require_finite(x), require_finite(y);
  const double twice_area = totals.sums[0], rise = totals.sums[1], fall = totals.sums[2];
  if (rise > 0 && fall > 0) refuse_turn(x);
  if (!std::isfinite(twice_area)) refuse("The area is too large for float64. Scale x or y down.");
  return (fall > 0 ? 0 - twice_area : twice_area) / 2;
}

}  // namespace metricore
