#pragma once

// The common metrics of one prediction per row, for many columns or many slices in one call.
//
// A scorer gives a number only where there is nothing more to say. Where a metric is undefined or
// the input is bad it gives NaN, and the caller turns to the metric's own function for the warning
// or the error.

#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "metricore/columns/matrix.hpp"
#include "metricore/kernels/binary_losses.hpp"
#include "metricore/kernels/regression_rows.hpp"
#include "metricore/thresholds/summary.hpp"

namespace metricore::named {

enum class ThresholdMetric { roc_auc, gini, average_precision, ks };

struct MeanError {
  RegressionLoss loss;
  bool takes_root = false;
};

/// A binary formula stands for its mean.
using Formula = std::variant<ThresholdMetric, BinaryFormula, MeanError>;

/// For all formulas but a mean error, `values` says whether a row is positive.
struct Truth {
  Column values;
  std::optional<Column> weights;
};

/// Each function writes a value per formula, for one column or slice after the other.
class Scorer {
 public:
  explicit Scorer(std::vector<Formula> formulas);

  Count size() const { return std::ssize(formulas_); }

  void score(const Truth& truth, const Column& predictions, double* values) const;
  void score_columns(const Truth& truth, const Matrix& candidates, double* values) const;

  /// Slice i is the rows from `borders[i]` to `borders[i + 1]`. Each column is a single chunk.
  void score_slices(const Truth& truth, const Column& predictions, std::span<const Count> borders,
                    double* values) const;

 private:
  void score_or_throw(const Truth& truth, const Column& predictions, double* values) const;

  std::vector<Formula> formulas_;
  std::optional<ThresholdSummary::Wanted> summary_;
};

}  // namespace metricore::named
