#pragma once

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// The joint entropy of two labelings, in its three parts. Each is summed from terms that are never
/// negative, so each is accurate however small it is beside the other two.
struct Information {
  double mutual;
  double true_given_pred;
  double pred_given_true;
};

/// Both kernels work on the cells of a table of `total` rows, and yield `total` times a cell's part
/// of the information. A cell lies in a class and a cluster of the given sizes. All arguments are
/// whole numbers up to 2^53, and sizes are positive.
struct InformationKernels {
  /// The sum over cells that hold `shared` rows.
  Information (*observed)(const double* shared, const double* class_sizes,
                          const double* cluster_sizes, Count cells, double total);

  /// For each cell, the mean over all orders of the rows.
  void (*expected)(double class_size, const double* cluster_sizes, Count cells, double total,
                   Information* means);

  static const InformationKernels baseline, avx2, avx512;
};

}  // namespace metricore
