#pragma once

// The rows of X as points. No score here changes when all points are scaled alike, which lets us
// keep squared distances from overflowing or vanishing.

#include <span>
#include <vector>

#include "metricore/columns/matrix.hpp"
#include "metricore/kernels/clustering/distances.hpp"
#include "metricore/metrics/clustering/partition.hpp"
#include "metricore/runtime/scratch.hpp"

namespace metricore::clustering {

class DensePoints {
 public:
  /// As they are, and unchecked.
  static DensePoints plain(const Matrix& matrix) { return {matrix, 1, false}; }

  /// Checked, and scaled by a power of two so that sums of squares are safe.
  static DensePoints scaled(const Matrix& matrix);

  /// Each scaled to length 1, unless it is zero. They are checked as they are read.
  static DensePoints directions(const Matrix& matrix) { return {matrix, 1, true}; }

  Count size() const { return matrix_.rows(); }
  Count features() const { return matrix_.columns(); }

  /// How many points to read at a time: whole subtiles, and kBlockRows at most.
  Count block_size() const;

  /// Up to `block_size()` points, row after row: a pointer into the input or into `buffer`.
  const double* read(Count begin, Count count, Scratch<double>& buffer) const;

 private:
  DensePoints(const Matrix& matrix, double scale, bool as_directions)
      : matrix_(matrix), scale_(scale), as_directions_(as_directions) {}

  Matrix matrix_;
  double scale_;
  bool as_directions_;
};

/// Lays out up to kSubtile rows as a subtile. Spare lanes repeat the last row.
void to_subtile(const double* rows, Count count, Count features, double* subtile);

/// A checked copy of a matrix in compressed sparse row form.
struct SparsePoints {
  /// Within a row, features must increase. Values must be finite.
  SparsePoints(std::span<const Count> row_starts, std::span<const Count> entry_features,
               std::span<const double> entry_values, Count feature_count);

  Count size() const { return std::ssize(starts) - 1; }
  SparseView view() const { return {starts.data(), features.data(), values.data()}; }

  template <class IsBad>
  BadRows find_bad_entries(const IsBad& is_bad) const {
    BadRows bad;
    for (Count row = 0; row < size(); ++row) {
      for (Count at = starts[row]; at < starts[row + 1]; ++at) {
        if (is_bad(values[at])) bad.add(row);
      }
    }
    return bad;
  }

  /// In cluster order, and scaled as `distance` needs.
  SparsePoints prepared(const ClusterOrder& order, Distance distance) const;

  std::vector<Count> starts;
  std::vector<Count> features;
  std::vector<double> values;
  Count width;

 private:
  explicit SparsePoints(Count feature_count) : starts{0}, width(feature_count) {}
};

}  // namespace metricore::clustering
