#pragma once

// Resamples as counts. A unit is a row or a cluster, and its count depends on the seed, its number
// and the resample's number alone: models and metrics that share a resampler are paired, and
// threads change nothing.

#include "metricore/analysis/intervals/units.hpp"
#include "metricore/kernels/intervals/resamples.hpp"
#include "metricore/metrics/thresholds/sweep_formulas.hpp"

namespace metricore::intervals {

/// The resamples with the numbers from `first` on.
struct Resamples {
  Count first;
  Count count;
};

class Resampler {
 public:
  /// Without `clusters`, each row is a unit. It keeps no view of them.
  Resampler(Count rows, const std::optional<Column>& clusters, std::uint64_t seed);

  Count rows() const { return units_.size(); }

  /// Writes each row's count in one resample, times its weight.
  void weigh(const std::optional<Column>& weights, Count resample, double* out) const;

  /// For each resample in turn, writes the sum of count * value over the rows of each cell.
  /// Absent values are 1, and without `cells` there is one.
  void sum(const std::optional<Column>& values, const std::optional<Numbering>& cells, DrawLaw law,
           Resamples resamples, double* out) const;

  /// Orders the rows once, and writes the metric of each resample. No weight may be negative.
  void sweep(const ScoredRows& rows, const SweepFormula& formula, Resamples resamples,
             double* out) const;

 private:
  void require_own_rows(const Column& column) const;

  /// Calls `run(keys, first, count)` for each batch, with `first` counted within `resamples`.
  template <class Run>
  void for_each_batch(Resamples resamples, const Run& run) const;

  std::uint64_t resample_stream_;
  Scratch<DrawKey> units_;
};

}  // namespace metricore::intervals
