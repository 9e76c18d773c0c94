#pragma once

// One pass over a variable, which counts its rows by period and bin.

#include "metricore/monitoring/period_rows.hpp"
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

}  // namespace metricore
