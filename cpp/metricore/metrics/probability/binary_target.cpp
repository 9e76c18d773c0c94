#include "metricore/metrics/probability/binary_target.hpp"

#include <algorithm>

#include "metricore/columns/checks.hpp"
#include "metricore/primitives/two_classes.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {
namespace {

/// Calls `use` with a value of the type that tells all labels of the column apart.
template <class Use>
auto with_label_type(const Column& column, const Use& use) {
  if (size_of(column.type()) == 1) return use(std::uint8_t{});
  return is_floating(column.type()) ? use(double{}) : use(std::int64_t{});
}

template <class Label>
const BinaryKernelsFor<Label>& kernels_for() {
  return kernels<BinaryKernels>();
}

bool are_equal(const Number& a, const Number& b) { return !is_less(a, b) && !is_less(b, a); }

Number label_other_than(const std::vector<Number>& labels) {
  for (std::int64_t other = 0;; ++other) {
    const auto is_other = [=](const Number& label) { return are_equal(label, other); };
    if (std::ranges::none_of(labels, is_other)) return other;
  }
}

}  // namespace

BinaryTarget::BinaryTarget(const Column& column, const std::vector<Number>& labels,
                           std::optional<Number> positive)
    : column_(column),
      known_{labels.at(0), labels.back()},
      positive_(positive ? *positive : label_other_than(labels)) {}

template <class Use>
auto BinaryTarget::with_labels(Count begin, Count count, const Use& use) const {
  return with_label_type(column_, [&]<class Label>(Label) {
    alignas(64) Label buffer[kBlockRows];
    const KnownLabels<Label> labels{column_.read(begin, count, buffer),
                                    {as_label<Label>(known_[0]), as_label<Label>(known_[1])},
                                    as_label<Label>(positive_)};
    return use(kernels_for<Label>(), labels);
  });
}

Findings BinaryTarget::sum(BinaryFormula formula, double parameter, const Block& block,
                           const double* predictions, double* sums) const {
  const Findings findings = with_labels(block.begin, block.count, [&](auto& kernel, auto labels) {
    return kernel.sum(formula, parameter, labels, predictions, block.weights, block.count, sums);
  });
  if (findings.stray_label) fail_on_third_class();
  return findings;
}

void BinaryTarget::mark_positives(Count begin, Count count, double* marks) const {
  const bool all_known = with_labels(begin, count, [&](auto& kernel, auto labels) {
    return kernel.mark_positives(labels, count, marks);
  });
  if (!all_known) fail_on_third_class();
}

void BinaryTarget::fail_on_third_class() const {
  require_finite(column_);
  const BadRows strays = with_label_type(column_, [&]<class Label>(Label) {
    // Report the third class in row order, whichever two the caller took for the known ones.
    const Label first = as_label<Label>(column_.at(0));
    std::optional<Label> second;
    return find_bad_rows<Label>(column_, [&](Label label) {
      if (!second && label != first) second = label;
      return label != first && label != second;
    });
  });
  if (strays.count == 0) fail_on_changed_input();
  throw InputError(column_.name(), "has a third class at",
                   "One prediction per row describes only two. Pass a binary target or, where "
                   "the metric takes that, a column of predictions per class.",
                   {strays.first});
}

}  // namespace metricore
