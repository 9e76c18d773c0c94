#include "metricore/metrics/classification/class_counts.hpp"

#include "metricore/columns/checks.hpp"
#include "metricore/kernels/classification/outcome_bins.hpp"
#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/primitives/pair_table.hpp"

namespace metricore {
namespace {

constexpr Code kMostClasses = 1 << 28;  // So that their bins fit a Code.

void require_aligned(const Column& truth, const Column& predicted,
                     const std::optional<Column>& weights) {
  require_same_length(truth, predicted);
  require_rows(truth);
  if (weights) require_same_length(truth, *weights);
}

/// A table of pairs takes one addition per row instead of two, which pays while it stays in cache.
bool suits_pair_table(Count classes, Count rows) {
  return classes <= 256 && classes * classes <= std::max<Count>(9, rows / 16);
}

ClassCounts count_by_pair(const LabelCodes& truth, const LabelCodes& predicted,
                          const std::optional<Column>& weights) {
  const std::vector<double> cells = sum_all_cells(truth, predicted, weights);
  const Code classes = truth.classes();
  ClassCounts counts;
  counts.classes.reserve(classes);
  counts.outcomes.reserve(classes);
  for (Code code = 0; code < classes; ++code) {
    Outcomes outcomes = {.tp = cells[code * classes + code] + 0.0};
    bool occurs = false;
    for (Code other = 0; other < classes; ++other) {
      const double missed = cells[code * classes + other], taken = cells[other * classes + code];
      occurs |= has_rows(missed) || has_rows(taken);
      if (other == code) continue;
      outcomes.fn += missed;
      outcomes.fp += taken;
    }
    if (!occurs) continue;
    counts.classes.push_back(code);
    counts.outcomes.push_back(outcomes);
  }
  return counts;
}

ClassCounts count_by_class(const LabelCodes& truth, const LabelCodes& predicted,
                           const std::optional<Column>& weights) {
  const auto read = [&](Count begin, Count count, Code* bins) {
    alignas(64) Code true_codes[kBlockRows], predicted_codes[kBlockRows];
    truth.read(begin, count, true_codes);
    predicted.read(begin, count, predicted_codes);
    kernels<OutcomeBinKernels>().class_bins(true_codes, predicted_codes, count, bins);
  };
  const Code classes = truth.classes();
  const std::vector<double> totals = sum_bins(
      {truth.size(), kBinsPerClass * classes, read, 2, {&truth.column(), &predicted.column()}},
      weights);
  ClassCounts counts;
  counts.classes.reserve(classes);
  counts.outcomes.reserve(classes);
  for (Code code = 0; code < classes; ++code) {
    const double* const bins = &totals[kBinsPerClass * code];
    if (std::none_of(bins, bins + kBinsPerClass, [](double bin) { return has_rows(bin); }))
      continue;
    counts.classes.push_back(code);
    counts.outcomes.push_back(
        {.fp = bins[kWronglyPredicted] + 0.0, .fn = bins[kMissed] + 0.0, .tp = bins[kFound] + 0.0});
  }
  return counts;
}

}  // namespace

/// A class's true negatives are the other classes' hits, and the errors that do not involve it.
/// Taking them from the grand total instead would leave rounding noise where they should be zero.
void fill_true_negatives(std::vector<Outcomes>& classes) {
  // First, each class gets the sums over all the others, from both directions.
  std::vector<Outcomes> others(classes.size());
  const auto add_those_passed = [](auto first, auto last, auto passed) {
    CompensatedSum fp, fn, tp;
    for (; first != last; ++first, ++passed) {
      *passed += {.fp = fp.value(), .fn = fn.value(), .tp = tp.value()};
      fp.add(first->fp);
      fn.add(first->fn);
      tp.add(first->tp);
    }
  };
  add_those_passed(classes.begin(), classes.end(), others.begin());
  add_those_passed(classes.rbegin(), classes.rend(), others.rbegin());

  for (std::size_t index = 0; index < classes.size(); ++index) {
    Outcomes& own = classes[index];
    const Outcomes& rest = others[index];
    // Its false positives are among the others' false negatives, and the other way round.
    // Of the two ways to subtract, this takes the one with the smaller terms.
    own.tn = rest.tp + (own.fp <= own.fn ? rest.fn - own.fp : rest.fp - own.fn);
  }
}

ClassCounts count_classes(const LabelCodes& truth, const LabelCodes& predicted,
                          const std::optional<Column>& weights) {
  require_aligned(truth.column(), predicted.column(), weights);
  if (truth.classes() != predicted.classes() || truth.classes() > kMostClasses) {
    fail("The truth and the prediction must share at most ", kMostClasses, " classes.");
  }
  ClassCounts counts = suits_pair_table(truth.classes(), truth.size())
                           ? count_by_pair(truth, predicted, weights)
                           : count_by_class(truth, predicted, weights);
  fill_true_negatives(counts.outcomes);
  return counts;
}

Agreement count_agreement(const LabelCodes& truth, const LabelCodes& predicted,
                          const std::optional<Column>& weights) {
  require_aligned(truth.column(), predicted.column(), weights);
  if (!weights && truth.has_bits() && predicted.has_bits()) {
    const std::vector<double> cells = sum_all_cells(truth, predicted, weights);
    return {cells[0] + cells[3] + 0.0, cells[1] + cells[2] + 0.0};
  }
  const auto read = [&](Count begin, Count count, Code* is_wrong) {
    alignas(64) Code predicted_codes[kBlockRows];
    truth.read(begin, count, is_wrong);
    predicted.read(begin, count, predicted_codes);
    kernels<OutcomeBinKernels>().mark_errors(is_wrong, predicted_codes, count);
  };
  const std::vector<double> totals =
      sum_bins({truth.size(), 2, read, 1, {&truth.column(), &predicted.column()}}, weights);
  return {totals[0] + 0.0, totals[1] + 0.0};
}

std::optional<ClassCounts> try_count_classes(const Column& truth, const Column& predicted,
                                             const std::optional<Column>& weights) {
  require_aligned(truth, predicted, weights);
  const std::optional<LabelWindow> first = guess_window(truth), second = guess_window(predicted);
  if (!first || !second) return std::nullopt;
  const LabelWindow window = spanning(*first, *second);
  if (width_of(window) > std::min<Count>(widest_table(truth.size()), kMostClasses)) {
    return std::nullopt;
  }
  try {
    ClassCounts counts = count_classes({truth, window}, {predicted, window}, weights);
    for (Code& code : counts.classes) code += window.low;
    return counts;
  } catch (const OutsideWindow&) {
    return std::nullopt;
  }
}

std::optional<Agreement> try_count_agreement(const Column& truth, const Column& predicted,
                                             const std::optional<Column>& weights) {
  // There is no table, so the widest window costs nothing. Booleans take the two-value window,
  // which is quicker.
  const bool are_boolean = is_boolean(truth.type()) && is_boolean(predicted.type());
  const LabelWindow window = are_boolean ? LabelWindow{0, 1} : kWidestWindow;
  try {
    return count_agreement({truth, window}, {predicted, window}, weights);
  } catch (const OutsideWindow&) {
    return std::nullopt;
  }
}

}  // namespace metricore
