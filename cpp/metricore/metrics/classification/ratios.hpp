#pragma once

// Precision, recall, F-beta, Jaccard and their kin: one mix of a class's outcomes over another.

#include <optional>
#include <span>

#include "metricore/columns/column.hpp"
#include "metricore/metrics/classification/outcomes.hpp"

namespace metricore {

/// The coefficients above and below the line. Precision is {.tp = 1} over {.fp = 1, .tp = 1}.
struct Ratio {
  Outcomes numerator;
  Outcomes denominator;
};

enum class Average {
  micro,     // The ratio of the summed outcomes.
  macro,     // The mean of the ratios.
  weighted,  // Their mean by support, or the plain mean if there is none.
};

/// Takes one ratio of many outcomes, and counts how often it has to divide by zero.
class RatioTaker {
 public:
  /// `if_undefined` stands in for those ratios. If it is NaN, averages leave them out.
  RatioTaker(const Ratio& ratio, double if_undefined)
      : ratio_(ratio), if_undefined_(if_undefined) {}

  double of(const Outcomes& outcomes);
  double average(std::span<const Outcomes> classes, Average how);

  /// The mean by weight, in which rows of weight zero have no part.
  double mean_of_rows(std::span<const Outcomes> rows, const Column& weights);

  Count undefined() const { return undefined_; }

 private:
  Ratio ratio_;
  double if_undefined_;
  Count undefined_ = 0;
};

}  // namespace metricore
