#include <limits>
#include <utility>

#include "metricore/metrics/classification/indicators.hpp"
#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/primitives/histogram.hpp"
#include "metricore/primitives/reducer.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

[[noreturn]] void fail_on_corrupt_indices() {
  fail("A sparse target has indices outside its shape. Run its check_format() to find them.");
}

/// Indexed by `2 * truth + predicted`, as the fields of Outcomes are.
struct LabelSums {
  CompensatedSum of[4];
};

template <class Index>
class SparseIndicators final : public IndicatorPair {
 public:
  SparseIndicators(SparseOnes<Index> truth, SparseOnes<Index> predicted, Count labels)
      : IndicatorPair(std::ssize(truth.row_starts) - 1, labels, ones_in(truth, predicted)),
        truth_(truth),
        predicted_(predicted) {
    if (truth.row_starts.size() != predicted.row_starts.size()) fail_on_corrupt_indices();
  }

 private:
  static Count ones_in(const SparseOnes<Index>& truth, const SparseOnes<Index>& predicted) {
    return std::ssize(truth.labels) + std::ssize(predicted.labels);
  }

  static std::span<const Index> labels_of(const SparseOnes<Index>& ones, Count row) {
    const Count begin = ones.row_starts[row], end = ones.row_starts[row + 1];
    if (begin < 0 || begin > end || end > std::ssize(ones.labels)) fail_on_corrupt_indices();
    return ones.labels.subspan(begin, end - begin);
  }

  /// Calls `visit(label, is_true, is_predicted)` for each label that a row has on either side.
  template <class Visit>
  void merge_row(Count row, const Visit& visit) const {
    constexpr Count kPastEnd = std::numeric_limits<Count>::max();
    const std::span<const Index> truth = labels_of(truth_, row);
    const std::span<const Index> predicted = labels_of(predicted_, row);
    Count previous = -1;
    for (std::size_t t = 0, p = 0; t < truth.size() || p < predicted.size();) {
      const Count next_true = t < truth.size() ? truth[t] : kPastEnd;
      const Count next_predicted = p < predicted.size() ? predicted[p] : kPastEnd;
      const Count label = std::min(next_true, next_predicted);
      if (label < 0 || label >= labels()) fail_on_corrupt_indices();
      if (label <= std::exchange(previous, label)) throw NotIndicators{};
      visit(label, next_true == label, next_predicted == label);
      t += next_true == label;
      p += next_predicted == label;
    }
  }

  void count_ones(Count begin, Count count, RowOnes* ones) const override {
    for (Count row = 0; row < count; ++row) {
      RowOnes sums = {};
      merge_row(begin + row, [&](Count, bool is_true, bool is_predicted) {
        sums.in_truth += is_true;
        sums.in_prediction += is_predicted;
        sums.in_both += is_true && is_predicted;
      });
      ones[row] = sums;
    }
  }

  /// Calls `use(row, weight)` for the rows from `first` to `end`.
  template <class Use>
  static void for_each_weight(const std::optional<Column>& weights, Count first, Count end,
                              const Use& use) {
    double buffer[kBlockRows];
    std::ranges::fill(buffer, 1.0);
    for (Count begin = first; begin < end; begin += kBlockRows) {
      const Count count = std::min(kBlockRows, end - begin);
      const double* weight = weights ? weights->read(begin, count, buffer) : buffer;
      for (Count row = 0; row < count; ++row) use(begin + row, weight[row]);
      poll_interrupt();
    }
  }

  /// Every row starts as a true negative of every label. Moving its weight out of a compensated
  /// sum, rather than subtracting totals at the end, keeps small remainders accurate.
  std::vector<LabelSums> sum_part(const std::optional<Column>& weights, Count first,
                                  Count end) const {
    LabelSums start;
    for_each_weight(weights, first, end, [&](Count, double weight) { start.of[0].add(weight); });
    std::vector<LabelSums> sums(labels(), start);
    for_each_weight(weights, first, end, [&](Count row, double weight) {
      merge_row(row, [&](Count label, bool is_true, bool is_predicted) {
        sums[label].of[0].add(-weight);
        sums[label].of[2 * is_true + is_predicted].add(weight);
      });
    });
    return sums;
  }

  std::vector<Outcomes> sum_by_label(const std::optional<Column>& weights) const override {
    const Count work = rows() + ones_in(truth_, predicted_);
    std::vector<std::vector<LabelSums>> parts(parts_for(work, Count{4} * labels()));
    const Count part_rows = ceil_div(rows(), std::ssize(parts));
    ThreadPool(work).run(std::ssize(parts), [&](Count part, int) {
      parts[part] = sum_part(weights, part * part_rows, std::min(rows(), (part + 1) * part_rows));
    });
    std::vector<Outcomes> outcomes(labels());
    for (const std::vector<LabelSums>& part : parts) {
      for (Code label = 0; label < labels(); ++label) {
        const auto& [tn, fp, fn, tp] = part[label].of;
        outcomes[label] += {tn.value(), fp.value(), fn.value(), tp.value()};
      }
    }
    if (weights) check_weights(*weights, outcomes[0].total());
    return outcomes;
  }

  SparseOnes<Index> truth_;
  SparseOnes<Index> predicted_;
};

}  // namespace

template <class Index>
std::unique_ptr<IndicatorPair> sparse_indicators(SparseOnes<Index> truth,
                                                 SparseOnes<Index> predicted, Count labels) {
  return std::make_unique<SparseIndicators<Index>>(truth, predicted, labels);
}

template std::unique_ptr<IndicatorPair> sparse_indicators(SparseOnes<std::int32_t>,
                                                          SparseOnes<std::int32_t>, Count);
template std::unique_ptr<IndicatorPair> sparse_indicators(SparseOnes<std::int64_t>,
                                                          SparseOnes<std::int64_t>, Count);

}  // namespace metricore
