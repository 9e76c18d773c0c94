#pragma once

// What predictions have to be, and the errors for those that are not.

#include <optional>

#include "metricore/columns/matrix.hpp"
#include "metricore/kernels/probability/findings.hpp"
#include "metricore/kernels/probability/multiclass_losses.hpp"

namespace metricore {

inline constexpr double kFullEpsilon = 0x1p-52;

/// How far from 1 a row may add up: three decimals for each column, or two for a few.
inline double rounding_tolerance(Count columns) { return 0.015 + 0.0005 * double(columns); }

/// With an `epsilon`, as scikit-learn has it: rows must add up to within the precision of their
/// type. Without one, they may have been rounded for a file.
Precision precision_of(const Matrix& probabilities, std::optional<double> epsilon = {});

/// As Matrix::read_rows, but float32, in which most models predict, is widened by a kernel.
/// `buffer` has room for a whole number of vectors, and `narrow` for as many values.
const double* read_predictions(const Matrix& predictions, Count begin, Count count, float* narrow,
                               double* buffer);

/// Each throws, naming the first bad row, if the kernel's findings show such a fault.
void require_scores(Findings findings, const Matrix& scores);
void require_probabilities(Findings findings, const Matrix& probabilities);

/// Among these, -inf masks a class. Each row needs one that is not masked.
void require_class_logits(Findings findings, const Matrix& logits);

}  // namespace metricore
