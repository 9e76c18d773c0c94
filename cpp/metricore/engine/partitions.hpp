#pragma once

// A partition is the rows of one class, in no order: a value and perhaps a weight each, and no
// label.

#include <array>
#include <span>
#include <vector>

#include "metricore/metrics/thresholds/scored_rows.hpp"
#include "metricore/primitives/compensated_sum.hpp"

namespace metricore {

/// Contiguous rows of one of the four types that partitions have: float32, float64, int64 or
/// uint64.
struct PartitionRows {
  ElementType type;
  void* values;
  double* weights;  // Null where each row counts once.
  Count size;
};

struct ClassSizes {
  std::array<Count, 2> rows{};  // By Side.
  bool has_negative_weights = false;
};

/// Checks the rows, and copies the negatives and then the positives to `out`, which has room for
/// all. Rows of zero weight are left out.
ClassSizes partition_by_class(const ScoredRows& rows, const PartitionRows& out);

struct ScatteredRows {
  std::vector<Count> between;  // The rows above the first border, and then below each.
  std::vector<double> at;      // The number or the weight of the rows that equal each border.
};

/// Copies the rows between falling `borders` to `out`, range after range. Rows that equal a border
/// are only counted, so a tie of any size takes no room.
ScatteredRows scatter_to_ranges(const Column& values, const std::optional<Column>& weights,
                                const PartitionRows& borders, const PartitionRows& out);

CompensatedSum total_of(std::span<const double> weights);

}  // namespace metricore
