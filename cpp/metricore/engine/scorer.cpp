#include "metricore/engine/scorer.hpp"

#include <cmath>

#include "metricore/metrics/probability/binary_sums.hpp"
#include "metricore/metrics/regression/errors.hpp"
#include "metricore/primitives/each_column.hpp"

namespace metricore::engine {
namespace {

constexpr Count kRowsPerWorker = 8192;
constexpr Number kNo = std::int64_t{0}, kYes = std::int64_t{1};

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
    if (const auto* swept = std::get_if<SweepFormula>(&formula)) sweep_formulas_.push_back(*swept);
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
  std::vector<double> swept;
  if (!sweep_formulas_.empty()) {
    swept = sweep_metrics({{truth.values, kYes, kNo}, predictions, truth.weights}, sweep_formulas_);
  }
  auto next_swept = swept.begin();
  const auto compute = [&]<class Kind>(const Kind& formula) {
    if constexpr (std::is_same_v<Kind, SweepFormula>) {
      return *next_swept++;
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
  const ThreadPool pool(candidates.rows() * candidates.columns(), kRowsPerWorker);
  for_each_column(
      candidates, pool, candidates.rows() >= kLongColumn,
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
  ThreadPool(rows, kRowsPerWorker).run_spans(slices, step, [&](Count begin, Count end, int) {
    for (Count slice = begin; slice < end; ++slice) {
      if (!is_long(slice)) score_slice(slice);
    }
  });
  for (Count slice = 0; slice < slices; ++slice) {
    if (is_long(slice)) score_slice(slice);
  }
}

}  // namespace metricore::engine
