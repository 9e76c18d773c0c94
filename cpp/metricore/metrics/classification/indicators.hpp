#pragma once

// Counting where each row has a set of true and a set of predicted labels, as two matrices of
// zeros and ones with a column per label.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "metricore/columns/matrix.hpp"
#include "metricore/kernels/classification/outcome_bins.hpp"
#include "metricore/metrics/classification/outcomes.hpp"

namespace metricore {

/// Thrown on meeting a value other than 0 and 1, or a sparse row whose labels do not increase.
struct NotIndicators {};

/// The truth and the prediction, of one shape and not empty.
class IndicatorPair {
 public:
  virtual ~IndicatorPair() = default;

  Count rows() const { return rows_; }
  Code labels() const { return labels_; }

  /// The outcomes of each label, over all rows.
  std::vector<Outcomes> by_label(const std::optional<Column>& weights) const;

  /// Writes the outcomes of each row, over all labels. They are counts: the weights are only
  /// checked.
  void by_row(Outcomes* outcomes, const std::optional<Column>& weights) const;

  /// A row is right only if all of its labels are.
  Agreement agreement(const std::optional<Column>& weights) const;

 protected:
  /// `values` is how many there are to read, in both matrices together.
  IndicatorPair(Count rows, Count labels, Count values);

 private:
  virtual std::vector<Outcomes> sum_by_label(const std::optional<Column>& weights) const = 0;
  virtual void count_ones(Count begin, Count count, RowOnes* ones) const = 0;

  /// Calls `use(row, ones)` for each row, from several threads.
  template <class Use>
  void for_each_row(const Use& use) const;

  void require_one_per_row(const std::optional<Column>& weights) const;

  Count rows_;
  Code labels_;
  Count values_;
};

std::unique_ptr<IndicatorPair> dense_indicators(const Matrix& truth, const Matrix& predicted);

/// Where the ones are, in compressed sparse rows. Each row's labels increase.
template <class Index>
struct SparseOnes {
  std::span<const Index> row_starts;  // One more than there are rows.
  std::span<const Index> labels;
};

/// Defined for 32-bit and 64-bit signed indices.
template <class Index>
std::unique_ptr<IndicatorPair> sparse_indicators(SparseOnes<Index> truth,
                                                 SparseOnes<Index> predicted, Count labels);

}  // namespace metricore
