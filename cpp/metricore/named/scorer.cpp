#include "metricore/named/scorer.hpp"

#include <cmath>

#include "metricore/primitives/each_column.hpp"
#include "metricore/probability/binary_sums.hpp"
#include "metricore/regression/errors.hpp"

namespace metricore::named {
namespace {

constexpr Count kRowsPerWorker = 8192;
constexpr Number kNo = std::int64_t{0}, kYes = std::int64_t{1};

double value_of(ThresholdMetric metric, const ThresholdSummary& summary) {
  const double values[] = {summary.roc_area.auc, summary.roc_area.gini, summary.average_precision,
                           summary.ks};
  return values[static_cast<int>(metric)];
}

double value_of(BinaryFormula formula, const Truth& truth, const Column& predictions) {
  // Never destroyed, since a daemon thread may be here while the process exits.
  static const auto& classes = *new std::vector<Number>{kNo, kYes};
  const BinarySums sums =
      sum_binary(formula, {truth.values, classes, kYes}, predictions, truth.weights);
  return sums.total / sums.weight;
}

double value_of(MeanError error, const Truth& truth, const Column& predictions) {
  const regression::Targets targets(truth.values, predictions, truth.weights);
  const double mean = regression::sum_losses(targets, error.loss).mean(0);
  return error.takes_root ? std::sqrt(mean) : mean;
}

Column slice_of(const Column& column, Count begin, Count end) {
  const Chunk& all = column.chunk_of(0);
  return column.with_rows({all.data + begin * all.stride, all.stride, end - begin});
}

}  // namespace

Scorer::Scorer(std::vector<Formula> formulas) : formulas_(std::move(formulas)) {
  for (const Formula& formula : formulas_) {
    const auto* metric = std::get_if<ThresholdMetric>(&formula);
    if (!metric) continue;
    if (!summary_) summary_.emplace();
    summary_->roc_area |= *metric == ThresholdMetric::roc_auc || *metric == ThresholdMetric::gini;
    summary_->average_precision |= *metric == ThresholdMetric::average_precision;
    summary_->ks |= *metric == ThresholdMetric::ks;
  }
}

void Scorer::score(const Truth& truth, const Column& predictions, double* values) const {
  try {
    score_or_throw(truth, predictions, values);
  } catch (const std::logic_error&) {
    std::fill_n(values, size(), NAN);
  }
}

void Scorer::score_or_throw(const Truth& truth, const Column& predictions, double* values) const {
  ThresholdSummary summary;
  if (summary_) {
    summary = summarize({{truth.values, kYes, kNo}, predictions, truth.weights}, *summary_);
  }
  const auto compute = [&]<class Kind>(Kind formula) {
    if constexpr (std::is_same_v<Kind, ThresholdMetric>) {
      return value_of(formula, summary);
    } else {
      return value_of(formula, truth, predictions);
    }
  };
  for (const Formula& formula : formulas_) {
    const double value = std::visit(compute, formula);
    *values++ = std::isfinite(value) ? value : NAN;
  }
}

void Scorer::score_columns(const Truth& truth, const Matrix& candidates, double* values) const {
  const Team team(candidates.rows() * candidates.columns(), kRowsPerWorker);
  for_each_column(
      candidates, team, candidates.rows() >= kLongColumn,
      [&](Count j, const Column& column, int) { score(truth, column, values + j * size()); });
}

void Scorer::score_slices(const Truth& truth, const Column& predictions,
                          std::span<const Count> borders, double* values) const {
  const auto is_long = [&](Count slice) {
    return borders[slice + 1] - borders[slice] >= kLongColumn;
  };
  const auto score_slice = [&](Count slice) {
    const Count begin = borders[slice], end = borders[slice + 1];
    Truth part{slice_of(truth.values, begin, end), std::nullopt};
    if (truth.weights) part.weights = slice_of(*truth.weights, begin, end);
    score(part, slice_of(predictions, begin, end), values + slice * size());
  };
  const Count slices = std::ssize(borders) - 1, rows = predictions.size();
  const Count step = ceil_div(kRowsPerWorker, ceil_div(rows, slices));
  Team(rows, kRowsPerWorker).run_spans(slices, step, [&](Count begin, Count end, int) {
    for (Count slice = begin; slice < end; ++slice) {
      if (!is_long(slice)) score_slice(slice);
    }
  });
  for (Count slice = 0; slice < slices; ++slice) {
    if (is_long(slice)) score_slice(slice);
  }
}

}  // namespace metricore::named
