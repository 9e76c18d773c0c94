#pragma once

#include <optional>
#include <vector>

#include "metricore/columns/column.hpp"
#include "metricore/kernels/probability/binary_losses.hpp"
#include "metricore/primitives/reducer.hpp"

namespace metricore {

/// A column of one or two labels, and which of them is the positive class, if any.
class BinaryTarget {
 public:
  BinaryTarget(const Column& column, const std::vector<Number>& labels,
               std::optional<Number> positive);

  const Column& column() const { return column_; }

  /// As BinaryKernelsFor::sum. These two throw on a third label.
  Findings sum(BinaryFormula formula, double parameter, const Block& block,
               const double* predictions, double* sums) const;
  void mark_positives(Count begin, Count count, double* marks) const;

 private:
  /// Calls `use(kernels, labels)` for a block of rows, in the type that holds the labels.
  template <class Use>
  auto with_labels(Count begin, Count count, const Use& use) const;

  [[noreturn]] void fail_on_third_class() const;

  Column column_;
  Number known_[2];
  Number positive_;
};

}  // namespace metricore
