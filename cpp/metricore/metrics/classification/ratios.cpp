#include "metricore/metrics/classification/ratios.hpp"

#include <cmath>
#include <limits>

#include "metricore/columns/checks.hpp"
#include "metricore/primitives/compensated_sum.hpp"

namespace metricore {
namespace {

double mix(const Outcomes& coefficients, const Outcomes& outcomes) {
  return coefficients.tp * outcomes.tp + coefficients.fn * outcomes.fn +
         coefficients.fp * outcomes.fp + coefficients.tn * outcomes.tn;
}

/// Leaves out NaN, and is the plain mean if the weights of the rest add up to zero.
class MeanOfDefined {
 public:
  void add(double value, double weight) {
    if (std::isnan(value)) return;
    ++count_;
    plain_.add(value);
    weighted_.add(value * weight);
    weight_.add(weight);
  }

  double value() const {
    if (count_ == 0) return std::numeric_limits<double>::quiet_NaN();
    return weight_.value() == 0 ? plain_.value() / count_ : weighted_.value() / weight_.value();
  }

 private:
  Count count_ = 0;
  CompensatedSum plain_, weighted_, weight_;
};

/// Scaled by a power of two, which changes no ratio, so that the sum cannot overflow.
Outcomes pooled(std::span<const Outcomes> classes) {
  const double scale = std::abs(classes.front().total()) > 0x1p900 ? 0x1p-64 : 1;
  CompensatedSum tn, fp, fn, tp;
  for (const Outcomes& outcomes : classes) {
    tn.add(scale * outcomes.tn);
    fp.add(scale * outcomes.fp);
    fn.add(scale * outcomes.fn);
    tp.add(scale * outcomes.tp);
  }
  return {tn.value(), fp.value(), fn.value(), tp.value()};
}

}  // namespace

double RatioTaker::of(const Outcomes& outcomes) {
  const double denominator = mix(ratio_.denominator, outcomes);
  if (denominator != 0) return mix(ratio_.numerator, outcomes) / denominator;
  ++undefined_;
  return if_undefined_;
}

double RatioTaker::average(std::span<const Outcomes> classes, Average how) {
  if (how == Average::micro) return of(classes.empty() ? Outcomes{} : pooled(classes));
  MeanOfDefined mean;
  for (const Outcomes& outcomes : classes) {
    mean.add(of(outcomes), how == Average::weighted ? outcomes.support() : 1);
  }
  return mean.value();
}

double RatioTaker::mean_of_rows(std::span<const Outcomes> rows, const Column& weights) {
  if (weights.size() != std::ssize(rows)) fail_on_changed_input();
  MeanOfDefined mean;
  double buffer[kBlockRows];
  for (Count begin = 0; begin < weights.size(); begin += kBlockRows) {
    const Count count = std::min(kBlockRows, weights.size() - begin);
    const double* const weight = weights.read(begin, count, buffer);
    for (Count row = 0; row < count; ++row) {
      if (weight[row] != 0) mean.add(of(rows[begin + row]), weight[row]);
    }
  }
  return mean.value();
}

}  // namespace metricore
