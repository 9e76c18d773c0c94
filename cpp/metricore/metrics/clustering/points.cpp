#include "metricore/metrics/clustering/points.hpp"

#include <cmath>

#include "metricore/kernels/clustering/centroids.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::clustering {
namespace {

/// Infinite if any value is not finite.
double largest_magnitude(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) {
    largest = std::max(largest, std::isnan(value) ? INFINITY : std::abs(value));
  }
  return largest;
}

/// Brings `largest` near 2^400: squares then have room to be summed, and ample room below.
double safe_scale(double largest) {
  return largest == 0 ? 1 : std::ldexp(1.0, std::min(400 - std::ilogb(largest), 1023));
}

void multiply(std::span<const double> values, double factor, double* out) {
  for (const double value : values) *out++ = value * factor;
}

/// Scales finite values to length 1, given their squared length as it came out in doubles.
/// Returns false, and writes zeros, if they have no length.
bool to_direction(std::span<const double> values, double square, double* out) {
  if (!(square > 0x1p-900 && square < 0x1p1000)) {
    multiply(values, safe_scale(largest_magnitude(values)), out);
    values = {out, values.size()};
    kernels<CentroidKernels>().squared_lengths(out, 1, std::ssize(values), &square);
    if (square == 0) return false;
  }
  kernels<CentroidKernels>().divide(values.data(), std::ssize(values), std::sqrt(square), out);
  return true;
}

[[noreturn]] void fail_on_non_finite(const Matrix& matrix) {
  require_finite(matrix);
  fail_on_changed_input();
}

}  // namespace

DensePoints DensePoints::scaled(const Matrix& matrix) {
  const DensePoints points = plain(matrix);
  Scratch<double> buffer;
  double largest = 0;
  for (Count begin = 0; begin < points.size(); begin += points.block_size()) {
    const Count count = std::min(points.block_size(), points.size() - begin);
    const double* rows = points.read(begin, count, buffer);
    largest = std::max(largest, largest_magnitude({rows, rows + count * points.features()}));
    poll_interrupt();
  }
  if (std::isinf(largest)) fail_on_non_finite(matrix);
  return {matrix, safe_scale(largest), false};
}

Count DensePoints::block_size() const {
  return ceil_div(matrix_.rows_per_block(), kSubtile) * kSubtile;
}

const double* DensePoints::read(Count begin, Count count, Scratch<double>& buffer) const {
  const Count width = features();
  double* const out = buffer.at_least(count * width);
  const double* rows = matrix_.read_rows(begin, count, out);
  if (as_directions_) {
    double squares[kBlockRows];
    kernels<CentroidKernels>().squared_lengths(rows, count, width, squares);
    for (Count row = 0; row < count; ++row) {
      const std::span values(rows + row * width, width);
      if (!std::isfinite(squares[row]) && std::isinf(largest_magnitude(values))) {
        fail_on_non_finite(matrix_);
      }
      to_direction(values, squares[row], out + row * width);
    }
    return out;
  }
  if (scale_ == 1) return rows;
  multiply({rows, rows + count * width}, scale_, out);
  return out;
}

void to_subtile(const double* rows, Count count, Count features, double* subtile) {
  for (Count lane = 0; lane < kSubtile; ++lane) {
    const double* row = rows + std::min(lane, count - 1) * features;
    for (Count feature = 0; feature < features; ++feature) {
      subtile[feature * kSubtile + lane] = row[feature];
    }
  }
}

SparsePoints::SparsePoints(std::span<const Count> row_starts, std::span<const Count> entry_features,
                           std::span<const double> entry_values, Count feature_count)
    : starts(row_starts.begin(), row_starts.end()),
      features(entry_features.begin(), entry_features.end()),
      values(entry_values.begin(), entry_values.end()),
      width(feature_count) {
  if (starts.empty() || starts.front() != 0 || !std::ranges::is_sorted(starts) ||
      starts.back() > std::ssize(features) || features.size() != values.size()) {
    fail("X is a damaged sparse matrix: its row pointers do not fit its entries. Rebuild it.");
  }
  for (Count row = 0; row < size(); ++row) {
    for (Count at = starts[row], least = 0; at < starts[row + 1]; least = features[at++] + 1) {
      if (features[at] < least || features[at] >= width) {
        fail("X is a damaged sparse matrix: row ", row, " has a bad column index. Rebuild it.");
      }
    }
  }
  find_bad_entries([](double value) {
    return !std::isfinite(value);
  }).fail_if_any("X", "NaN or infinite", "Remove those rows or fill them in.");
}

SparsePoints SparsePoints::prepared(const ClusterOrder& order, Distance distance) const {
  SparsePoints sorted(width);
  sorted.features.reserve(features.size());
  sorted.values.reserve(values.size());
  const double scale = safe_scale(largest_magnitude(values));
  for (const Count point : order.point_at) {
    const Count begin = starts[point], count = starts[point + 1] - begin;
    const std::span row(values.data() + begin, count);
    sorted.features.insert(sorted.features.end(), features.begin() + begin,
                           features.begin() + begin + count);
    sorted.values.resize(sorted.features.size());
    double* const out = sorted.values.data() + sorted.starts.back();
    if (distance != Distance::cosine) {
      multiply(row, scale, out);
    } else if (!to_direction(row, 0, out)) {
      // A zero vector counts as perpendicular to all others, so it gets an axis of its own.
      sorted.features.push_back(sorted.width++);
      sorted.values.push_back(1);
    }
    sorted.starts.push_back(std::ssize(sorted.values));
  }
  return sorted;
}

}  // namespace metricore::clustering
