#include "metricore/metrics/classification/count_formulas.hpp"

#include <algorithm>
#include <cmath>

#include "metricore/primitives/compensated_sum.hpp"

namespace metricore {
namespace {

constexpr CountedValue kUnknown = {NAN};

/// A number with twice the digits of a double. Python has whole numbers of any size for these
/// formulas, and this is how to round as it does.
struct TwoDoubles {
  double high = 0, low = 0;

  void add_product(double a, double b) {
    const double product = a * b, sum = high + product, part = sum - high;
    const double error = (high - (sum - part)) + (product - part) + std::fma(a, b, -product) + low;
    high = sum + error;
    low = error - (high - sum);
  }

  TwoDoubles times(const TwoDoubles& other) const {
    TwoDoubles product{high * other.low + low * other.high};
    product.add_product(high, other.high);
    return product;
  }

  TwoDoubles root() const {
    const double guess = std::sqrt(high);
    return {guess, (std::fma(-guess, guess, high) + low) / (2 * guess)};
  }

  double over(const TwoDoubles& other) const {
    const double guess = high / other.high;
    return guess + (std::fma(-guess, other.high, high) + low - guess * other.low) / other.high;
  }
};

TwoDoubles covariance_of(std::span<const Outcomes> outcomes) {
  TwoDoubles sum;
  for (const auto& [tn, fp, fn, tp] : outcomes) sum.add_product(tp, tn), sum.add_product(-fp, fn);
  return sum;
}

CountedValue mcc_of(std::span<const Outcomes> outcomes) {
  if (outcomes.size() == 1) return {NAN, 1};
  TwoDoubles of_truth, of_prediction;
  for (const auto& [tn, fp, fn, tp] : outcomes) {
    of_truth.add_product(tp + fn, tn + fp);
    of_prediction.add_product(tp + fp, tn + fn);
  }
  if (of_truth.high == 0 || of_prediction.high == 0) return {0};
  return {covariance_of(outcomes).over(of_truth.times(of_prediction).root())};
}

CountedValue kappa_of(std::span<const Outcomes> outcomes) {
  TwoDoubles expected;
  for (const auto& [tn, fp, fn, tp] : outcomes) expected.add_product(tp + fn, tn + fn);
  if (expected.high == 0) return {NAN, std::ssize(outcomes)};
  return {covariance_of(outcomes).over(expected)};
}

CountedValue likelihood_ratio_of(const CountFormula& formula, std::span<const Code> classes,
                                 std::span<const Outcomes> outcomes) {
  if (classes.size() == 1) return {NAN, Count{3} + classes[0]};
  const Code positive = formula.positive.value_or(classes[1]);
  if (classes.size() > 2 || (positive != classes[0] && positive != classes[1])) return kUnknown;
  const auto& [tn, fp, fn, tp] = outcomes[positive == classes[1]];
  const bool is_positive = formula.kind == CountFormula::positive_likelihood_ratio;
  if (tp + fn == 0) return {NAN, 1};
  if ((is_positive ? fp : tn) == 0) return {NAN, 2};
  TwoDoubles above, below;
  above.add_product(is_positive ? tp : fn, tn + fp);
  below.add_product(is_positive ? fp : tn, tp + fn);
  return {above.over(below)};
}

/// A diagnostic says for how many of how many classes something is lacking.
Count caveat_for(Count lacking, std::size_t classes) {
  return 1 + (lacking << 32 | static_cast<Count>(classes));
}

CountedValue balanced_accuracy_of(std::span<const Outcomes> outcomes) {
  RatioTaker recall({{.tp = 1}, {.fn = 1, .tp = 1}}, NAN);
  const double value = recall.average(outcomes, Average::macro);
  const bool is_plain = recall.undefined() == 0 && outcomes.size() > 1;
  return {value, is_plain ? 0 : caveat_for(recall.undefined(), outcomes.size())};
}

CountedValue ratio_of(const CountFormula& formula, std::span<const Code> classes,
                      std::span<const Outcomes> outcomes) {
  const Outcomes absent = {.tn = outcomes[0].total()};
  if (!formula.average) {
    const std::size_t at = std::ranges::find(classes, formula.positive) - classes.begin();
    const bool is_present = at < classes.size();
    if (classes.size() > (is_present ? 2 : 1)) return kUnknown;
    outcomes = {is_present ? &outcomes[at] : &absent, 1};
  }
  if (formula.kind == CountFormula::total) {
    const auto& [tn, fp, fn, tp] = formula.sides.numerator;
    CompensatedSum sum;
    for (const Outcomes& own : outcomes)
      sum.add(tn * own.tn + fp * own.fp + fn * own.fn + tp * own.tp);
    return {sum.value()};
  }
  RatioTaker taker(formula.sides, formula.if_undefined.value_or(0));
  const double value =
      formula.average ? taker.average(outcomes, *formula.average) : taker.of(outcomes[0]);
  if (formula.if_undefined) return {value, std::isnan(value)};
  return {value, taker.undefined() == 0 ? 0 : caveat_for(taker.undefined(), outcomes.size())};
}

}  // namespace

CountedValue value_of(const CountFormula& formula, std::span<const Code> classes,
                      std::span<const Outcomes> outcomes) {
  if (outcomes[0].total() == 0) return kUnknown;
  switch (formula.kind) {
    case CountFormula::ratio:
    case CountFormula::total:
      return ratio_of(formula, classes, outcomes);
    case CountFormula::balanced_accuracy:
      return balanced_accuracy_of(outcomes);
    case CountFormula::mcc:
      return mcc_of(outcomes);
    case CountFormula::kappa:
      return kappa_of(outcomes);
    default:
      return likelihood_ratio_of(formula, classes, outcomes);
  }
}

}  // namespace metricore
