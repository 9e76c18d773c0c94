#include "metricore/metrics/classification/indicators.hpp"
#include "metricore/primitives/histogram.hpp"
#include "metricore/primitives/label_window.hpp"
#include "metricore/runtime/scratch.hpp"

namespace metricore {
namespace {

constexpr Code kBinsPerLabel = 4;

/// Writes `count` whole rows as zeros and ones.
void read_indicators(const Matrix& matrix, Count begin, Count count, Code* indicators) {
  const Count values = count * matrix.columns();
  with_offsets_kernel(matrix.type(), [&]<class Value>(LabelOffsets<Value> kernel) {
    const Scratch<Value> buffer(values);
    const Value* rows = matrix.read_rows(begin, count, buffer.data());
    if (!kernel(rows, values, {0, 1}, indicators)) throw NotIndicators{};
  });
}

class DenseIndicators final : public IndicatorPair {
 public:
  DenseIndicators(const Matrix& truth, const Matrix& predicted)
      : IndicatorPair(truth.rows(), truth.columns(), 2 * truth.rows() * truth.columns()),
        truth_(truth),
        predicted_(predicted) {}

 private:
  std::vector<Outcomes> sum_by_label(const std::optional<Column>& weights) const override {
    const Column true_rows = truth_.column(0), predicted_rows = predicted_.column(0);
    Binning binning = {
        rows(), kBinsPerLabel * labels(), nullptr, labels(), {&true_rows, &predicted_rows}};
    std::vector<Code> first_bins;
    for (Count row = std::min(rows(), rows_per_block(binning)); row > 0; --row) {
      for (Code label = 0; label < labels(); ++label) first_bins.push_back(kBinsPerLabel * label);
    }
    binning.read = [&](Count begin, Count count, Code* bins) {
      const Scratch<Code> predicted(count * labels());
      read_indicators(truth_, begin, count, bins);
      read_indicators(predicted_, begin, count, predicted.data());
      kernels<OutcomeBinKernels>().indicator_bins(bins, predicted.data(), first_bins.data(),
                                                  predicted.size());
    };
    const std::vector<double> totals = sum_bins(binning, weights);
    std::vector<Outcomes> outcomes(labels());
    for (Code label = 0; label < labels(); ++label) {
      const double* const bins = &totals[kBinsPerLabel * label];
      outcomes[label] = {bins[0] + 0.0, bins[1] + 0.0, bins[2] + 0.0, bins[3] + 0.0};
    }
    return outcomes;
  }

  void count_ones(Count begin, Count count, RowOnes* ones) const override {
    const Count block_rows = std::min(count, ceil_div(2 * kBlockRows, labels()));
    const Scratch<Code> truth(block_rows * labels()), predicted(block_rows * labels());
    for (Count done = 0; done < count; done += block_rows) {
      const Count height = std::min(block_rows, count - done);
      read_indicators(truth_, begin + done, height, truth.data());
      read_indicators(predicted_, begin + done, height, predicted.data());
      kernels<OutcomeBinKernels>().count_ones(truth.data(), predicted.data(), height, labels(),
                                              ones + done);
    }
  }

  Matrix truth_;
  Matrix predicted_;
};

}  // namespace

std::unique_ptr<IndicatorPair> dense_indicators(const Matrix& truth, const Matrix& predicted) {
  require_same_shape(truth, predicted);
  return std::make_unique<DenseIndicators>(truth, predicted);
}

}  // namespace metricore
