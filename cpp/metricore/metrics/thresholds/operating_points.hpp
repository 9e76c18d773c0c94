#pragma once

// Single places on a sweep.

#include <limits>
#include <optional>
#include <span>

#include "metricore/metrics/thresholds/sweep.hpp"

namespace metricore {

/// What is flagged where `score >= threshold`, compared exactly.
Flagged flagged_at(const KeptSweep& sweep, const Number& threshold);

double measure_at(const Measure& measure, Flagged flagged, Flagged totals);

/// Keeps a search to the points where a measure lies in a closed interval.
struct Constraint {
  Measure measure;
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

struct BestPoint {
  double value;
  std::optional<std::int64_t> key;  // None for the origin.
  Flagged flagged;
};

/// The point with the lowest cost, or the highest value of any other measure; none if it is
/// undefined everywhere. Among equals the highest threshold wins, but the origin comes last.
std::optional<BestPoint> find_best(const Sweep& sweep, const Measure& goal,
                                   const std::optional<Constraint>& constraint = {});

/// The same search in one block. The origin is a block without keys.
std::optional<BestPoint> find_best(const Points& points, Flagged totals, const Measure& goal,
                                   const std::optional<Constraint>& constraint);

/// Whether `value` is strictly better than `other`.
inline bool is_better(const Measure& goal, double value, double other) {
  return goal.kind == Measure::cost ? value < other : value > other;
}

/// The first place in a block where `tp * slope.tp + fp * slope.fp` reaches `level`, with straight
/// lines between the points. That sum must never fall.
std::optional<Flagged> find_crossing(const Points& points, Flagged slope, double level);

/// What is flagged by the top 1, 2, ..., `parts` equal parts of the rows (or their weight).
/// A cut inside a tie splits it pro rata.
std::vector<Flagged> flagged_by_parts(const KeptSweep& sweep, Count parts);

}  // namespace metricore
