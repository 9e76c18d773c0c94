#pragma once

// Logits on the scale that a metric needs. Each function writes a value for every logit, row by
// row.

#include "metricore/columns/matrix.hpp"

namespace metricore::losses {

/// Of each cell by itself.
void sigmoid(const Matrix& logits, double* out);

/// Both are as in LogitKernels, and need two columns or more.
void softmax(const Matrix& logits, double* out);
void log_odds(const Matrix& logits, double* out);

}  // namespace metricore::losses
