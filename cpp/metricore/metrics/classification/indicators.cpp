#include "metricore/metrics/classification/indicators.hpp"

#include "metricore/primitives/histogram.hpp"
#include "metricore/primitives/reducer.hpp"
#include "metricore/runtime/scratch.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

constexpr Count kMostLabels = 1 << 28;  // So that their bins fit a Code.
constexpr Count kSpanValues = 32 * kBlockRows;

}  // namespace

IndicatorPair::IndicatorPair(Count rows, Count labels, Count values)
    : rows_(rows), labels_(static_cast<Code>(labels)), values_(values) {
  if (rows < 1 || labels < 1) fail("y_true is empty. A metric needs a row and a label at least.");
  if (labels > kMostLabels) {
    fail("y_true has ", labels, " columns. At most ", kMostLabels, " labels are supported.");
  }
}

void IndicatorPair::require_one_per_row(const std::optional<Column>& weights) const {
  if (!weights || weights->size() == rows_) return;
  fail(weights->name(), " has ", weights->size(), " values for ", rows_,
       " rows. Pass one weight per row.");
}

template <class Use>
void IndicatorPair::for_each_row(const Use& use) const {
  const Count span_rows = std::clamp<Count>(kSpanValues / (1 + values_ / rows_), 1, kBlockRows);
  ThreadPool(rows_ + values_).run_spans(rows_, span_rows, [&](Count begin, Count end, int) {
    RowOnes ones[kBlockRows];
    count_ones(begin, end - begin, ones);
    for (Count row = begin; row < end; ++row) use(row, ones[row - begin]);
  });
}

std::vector<Outcomes> IndicatorPair::by_label(const std::optional<Column>& weights) const {
  require_one_per_row(weights);
  return sum_by_label(weights);
}

void IndicatorPair::by_row(Outcomes* outcomes, const std::optional<Column>& weights) const {
  require_one_per_row(weights);
  // A reducer of no terms sums the weights alone, and checks them.
  if (weights) Reducer(*weights, weights).sum(0, [](const Block&, double*) {});
  for_each_row([&](Count row, RowOnes ones) {
    const double tp = ones.in_both, fn = ones.in_truth - tp, fp = ones.in_prediction - tp;
    outcomes[row] = {labels_ - tp - fn - fp, fp, fn, tp};
  });
}

Agreement IndicatorPair::agreement(const std::optional<Column>& weights) const {
  require_one_per_row(weights);
  const Scratch<bool> is_wrong(rows_);
  for_each_row([&](Count row, RowOnes ones) {
    is_wrong[row] = ones.in_truth + ones.in_prediction != 2 * ones.in_both;
  });
  const auto read = [&](Count begin, Count count, Code* bins) {
    std::copy_n(&is_wrong[begin], count, bins);
  };
  const std::vector<double> totals = sum_bins({rows_, 2, read}, weights);
  return {totals[0] + 0.0, totals[1] + 0.0};
}

}  // namespace metricore
