#pragma once

// A variable's rows by period and bin: one pass counts them, and another sums their weights.

#include "metricore/analysis/monitoring/period_rows.hpp"
#include "metricore/primitives/compensated_sum.hpp"

namespace metricore {

/// The mean and the extremes of numbers that come in parts.
struct NumberSummary {
  Count present = 0;
  Number low, high;  // Where any is present.
  CompensatedSum sum;
  CompensatedSum huge_sum;  // Scaled down: the parts that might have overflowed.

  void add(const NumberSummary& other);
  double mean() const;

  /// Rounding could take the mean of a constant away from it.
  double within_extremes(double mean) const;
};

/// Sums over weighted rows. Weights are at most 1e100, so their squares cannot overflow.
struct WeightTotals {
  CompensatedSum weight, squares;
  CompensatedSum sum, huge_sum;  // Of weight times value, as in NumberSummary.

  void add(const WeightTotals& other);
  double mean() const;
};

/// Adds each period's numbers to `summaries`, which grows to hold them. NaN is missing, as is a row
/// that is not `present`.
///
/// Returns a row per period: how many numbers it has, and then how many exceed each of `edges`.
/// Those are of the type to compare in: int64, uint64 or float64.
std::vector<Count> tally_numbers(const PeriodRows& rows, const Column& values,
                                 const std::optional<Column>& present, const Column& edges,
                                 std::vector<NumberSummary>& summaries);

/// Returns a row per period: its number of rows in each slot, the missing one included.
std::vector<Count> tally_categories(const PeriodRows& rows, const CodedSlots& bins);

/// Returns a row per period: the totals of each bin, from the lowest up, and then those of the
/// missing rows. A bin includes its upper edge. The other arguments are those of `tally_numbers`.
std::vector<WeightTotals> weigh_numbers(const PeriodRows& rows, const Column& weights,
                                        const Column& values, const std::optional<Column>& present,
                                        const Column& edges);

/// Returns a row per period: the weights and their squares in each slot, the missing one included.
std::vector<WeightTotals> weigh_categories(const PeriodRows& rows, const Column& weights,
                                           const CodedSlots& bins);

}  // namespace metricore
