#pragma once

// A sweep lowers the threshold from above the highest score to the lowest, one tie at a time.
// Every threshold metric visits its points, each range of scores by itself and from known counts.

#include <array>
#include <functional>
#include <memory>
#include <vector>

#include "metricore/kernels/thresholds/measures.hpp"
#include "metricore/metrics/thresholds/scored_rows.hpp"

namespace metricore {

struct Point {
  std::int64_t key = 0;
  Flagged flagged;
};

/// Room for a block of points.
class PointBlock {
 public:
  Points points(Count size, Count first = 0) {
    return {keys_ + kLead, tp_ + kLead, fp_ + kLead, size, first};
  }

  Point get(Count index) const {
    return {keys_[kLead + index], {tp_[kLead + index], fp_[kLead + index]}};
  }

  void set(Count index, const Point& point) {
    keys_[kLead + index] = point.key;
    tp_[kLead + index] = point.flagged.tp;
    fp_[kLead + index] = point.flagged.fp;
  }

 private:
  static constexpr Count kLead = 8, kSize = kLead + kBlockRows + kPadding;
  alignas(64) std::int64_t keys_[kSize];
  double tp_[kSize], fp_[kSize];
};

/// What is known of all rows together, before any point is visited.
struct WholeCurve {
  Flagged totals;
  bool is_weighted = false;
  bool has_negative_weights = false;

  bool has_both_classes() const { return totals.tp > 0 && totals.fp > 0; }

  /// For what needs a curve that never turns back.
  void require_no_negative_weights(std::string_view purpose) const;
};

class Sweep {
 public:
  using Visitor = std::function<void(Count range, const Points& points)>;

  virtual ~Sweep() = default;

  /// Visits all points but the origin: the ranges in parallel, the blocks of a range in order.
  virtual void walk(const Visitor& visit) const = 0;

  /// One state per range, after `visit(state, points)` on each of its blocks.
  template <class State, class Visit>
  std::vector<State> fold(const Visit& visit) const {
    std::vector<State> states(ranges());
    walk([&](Count range, const Points& points) { visit(states[range], points); });
    return states;
  }

  Count ranges() const { return std::ssize(starts_) - 1; }
  Flagged totals() const { return starts_.back(); }
  WholeCurve whole() const { return {totals(), is_weighted_, has_negative_weights_}; }

 protected:
  /// From what each range adds by itself.
  void set_starts(const std::vector<Flagged>& range_totals);

  bool is_weighted_ = false;
  bool has_negative_weights_ = false;
  std::vector<Flagged> starts_;
};

/// A power of two near 1 / amount. Scaling by it rounds nothing.
double unit_for(double amount);

/// Throws if the weights add up to more than a double holds.
void require_finite_weight(Flagged totals);

void evaluate(const Measure& measure, const Points& points, Flagged totals, double* values);

/// A sweep that sorts each range as it walks, and keeps nothing. Of what came before a range,
/// only the counts of entry -1 are known.
std::unique_ptr<Sweep> sweep_once(const ScoredRows& rows);

/// A sweep that holds its rows in order. Any number of threads may walk it at once.
class KeptSweep : public Sweep {
 public:
  static std::unique_ptr<KeptSweep> of(const ScoredRows& rows);

  virtual void walk_range(Count range, const Visitor& visit) const = 0;

  ElementType score_type() const { return score_type_; }

  /// Without the origin.
  Count point_count() const { return points_before_.back(); }

  /// The last point before a range, or the last of all for `ranges()`.
  const Point& point_before(Count range) const { return lead_ins_[range][1]; }

 protected:
  ElementType score_type_{};
  std::vector<Count> points_before_;
  std::vector<std::array<Point, 2>> lead_ins_;
};

}  // namespace metricore
