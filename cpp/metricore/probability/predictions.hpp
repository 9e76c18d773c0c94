#pragma once

// What predictions have to be, and the errors for those that are not.

#include "metricore/columns/matrix.hpp"
#include "metricore/kernels/findings.hpp"
#include "metricore/kernels/multiclass_losses.hpp"

namespace metricore {

/// Probabilities are held to the precision of the type that they came in; integers to float64's.
Precision precision_of(ElementType type);

/// As Matrix::read_rows, but float32, in which most models predict, is widened by a kernel.
/// `buffer` has room for a whole number of vectors, and `narrow` for as many values.
const double* read_predictions(const Matrix& predictions, Count begin, Count count, float* narrow,
                               double* buffer);

/// Each throws, naming the first bad row, if a kernel's findings call for it.
void require_scores(Findings findings, const Matrix& scores);
void require_probabilities(Findings findings, const Matrix& probabilities);

}  // namespace metricore
