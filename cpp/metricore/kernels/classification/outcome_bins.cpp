// Loops without branches, left to the compiler's vectoriser as in codes.cpp.

#include "metricore/kernels/classification/outcome_bins.hpp"

namespace metricore {
namespace {

void to_errors(Code* __restrict truth, const Code* __restrict predicted, Count count) {
  for (Count row = 0; row < count; ++row) truth[row] = truth[row] != predicted[row];
}

void to_class_bins(const Code* truth, const Code* predicted, Count count, Code* __restrict bins) {
  for (Count row = 0; row < count; ++row) {
    const bool is_right = truth[row] == predicted[row];
    bins[2 * row] = kBinsPerClass * truth[row] + (is_right ? kFound : kMissed);
    bins[2 * row + 1] =
        kBinsPerClass * predicted[row] + (is_right ? kRightlyPredicted : kWronglyPredicted);
  }
}

void to_indicator_bins(Code* __restrict truth, const Code* predicted, const Code* first_bins,
                       Count count) {
  for (Count at = 0; at < count; ++at) truth[at] = first_bins[at] + 2 * truth[at] + predicted[at];
}

void count_row_ones(const Code* truth, const Code* predicted, Count rows, Count width,
                    RowOnes* ones) {
  for (Count row = 0; row < rows; ++row, truth += width, predicted += width) {
    RowOnes sums = {};
    for (Count label = 0; label < width; ++label) {
      sums.in_truth += truth[label];
      sums.in_prediction += predicted[label];
      sums.in_both += truth[label] & predicted[label];
    }
    ones[row] = sums;
  }
}

}  // namespace

const OutcomeBinKernels OutcomeBinKernels::METRICORE_LEVEL = {to_errors, to_class_bins,
                                                              to_indicator_bins, count_row_ones};

}  // namespace metricore
