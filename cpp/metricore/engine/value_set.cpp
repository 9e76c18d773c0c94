#include "metricore/engine/value_set.hpp"

#include <algorithm>
#include <cmath>

#include "metricore/kernels/streaming/value_checks.hpp"
#include "metricore/metrics/probability/predictions.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {
namespace {

bool are_among(const double* values, Count count, const std::vector<double>& classes) {
  if (classes.size() <= 2) {
    return kernels<ValueCheckKernels>().are_either(values, count, classes.front(), classes.back());
  }
  bool passed = true;
  for (Count at = 0; at < count; ++at) {
    const double* nearest = classes.data();
    for (auto left = classes.size(); left > 1; left -= left / 2) {
      nearest += (nearest[left / 2] <= values[at]) * (left / 2);  // A branch would be a coin toss.
    }
    passed &= *nearest == values[at];
  }
  return passed;
}

bool have_unmasked(const double* values, Count rows, Count columns) {
  for (Count row = 0; row < rows; ++row, values += columns) {
    if (std::all_of(values, values + columns, [](double x) { return x == -INFINITY; }))
      return false;
  }
  return true;
}

}  // namespace

bool ValueSet::contains(const Matrix& values) const {
  const ValueCheckKernels& checks = kernels<ValueCheckKernels>();
  const Count width = values.columns(), block_rows = std::max<Count>(kBlockRows / width, 1);
  alignas(64) double doubles[kBlockRows];
  alignas(64) float floats[kBlockRows];
  std::vector<double> wide_doubles(width > kBlockRows ? width : 0);
  std::vector<float> wide_floats(wide_doubles.size());
  for (Count begin = 0; begin < values.rows(); begin += block_rows) {
    const Count rows = std::min(block_rows, values.rows() - begin), count = rows * width;
    const double* block =
        width > kBlockRows
            ? read_predictions(values, begin, rows, wide_floats.data(), wide_doubles.data())
            : read_predictions(values, begin, rows, floats, doubles);
    if (!checks.are_between(block, count, low, high)) return false;
    if (low == -INFINITY && !have_unmasked(block, rows, width)) return false;
    if (is_whole && is_floating(values.type()) && !checks.are_whole(block, count)) return false;
    if (!classes.empty() && !are_among(block, count, classes)) return false;
    if (sum_tolerance && !checks.add_up_to_one(block, rows, width, *sum_tolerance)) return false;
  }
  return true;
}

}  // namespace metricore
