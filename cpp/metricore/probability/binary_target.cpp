#include "metricore/probability/binary_target.hpp"

#include <algorithm>
#include <cmath>

#include "metricore/columns/checks.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {
namespace {

/// Calls `use` with a value of the type that tells all labels of the column apart.
template <class Use>
auto with_label_type(const Column& column, const Use& use) {
  if (size_of(column.type()) == 1) return use(std::uint8_t{});
  return is_floating(column.type()) ? use(double{}) : use(std::int64_t{});
}

/// Integers of the other signedness wrap around, as they do in Column::read.
template <class Label>
Label label_as(const Number& label) {
  return std::visit([](auto value) { return static_cast<Label>(value); }, label);
}

template <class Label>
const BinaryKernelsFor<Label>& kernels_for() {
  return kernels<BinaryKernels>();
}

template <class Label>
std::optional<Count> find_other_label(const Column& column, Label label) {
  Label buffer[kBlockRows];
  const Count last = column.size() - 1;
  if (*column.read(last, 1, buffer) != label) return last;  // Spares sorted labels a long search.
  for (Count begin = 0; begin < last; begin += kBlockRows) {
    const Count count = std::min(kBlockRows, last - begin);
    const Label* labels = column.read(begin, count, buffer);
    const Count row = kernels_for<Label>().find_other(labels, count, label);
    if (row < count) return begin + row;
    if (begin > 0) poll_interrupt();
  }
  return std::nullopt;
}

bool are_equal(const Number& a, const Number& b) { return !is_less(a, b) && !is_less(b, a); }

Number label_other_than(const std::vector<Number>& labels) {
  for (std::int64_t other = 0;; ++other) {
    const auto is_other = [=](const Number& label) { return are_equal(label, other); };
    if (std::ranges::none_of(labels, is_other)) return other;
  }
}

}  // namespace

std::vector<Number> first_two_labels(const Column& column) {
  require_rows(column);
  std::vector<Number> labels = {column.at(0)};
  const std::optional<Count> other = with_label_type(column, [&]<class Label>(Label) {
    return find_other_label(column, label_as<Label>(labels[0]));
  });
  if (other) labels.push_back(column.at(*other));
  for (const Number& label : labels) {
    if (std::isfinite(label_as<double>(label))) continue;
    require_finite(column);
    refuse_changed_input();
  }
  if (is_less(labels.back(), labels.front())) std::swap(labels.back(), labels.front());
  return labels;
}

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
                                    {label_as<Label>(known_[0]), label_as<Label>(known_[1])},
                                    label_as<Label>(positive_)};
    return use(kernels_for<Label>(), labels);
  });
}

Findings BinaryTarget::sum(BinaryFormula formula, double parameter, const Block& block,
                           const double* predictions, double* sums) const {
  const Findings findings = with_labels(block.begin, block.count, [&](auto& kernel, auto labels) {
    return kernel.sum(formula, parameter, labels, predictions, block.weights, block.count, sums);
  });
  if (findings.stray_label) refuse_strays();
  return findings;
}

void BinaryTarget::mark_positives(Count begin, Count count, double* marks) const {
  const bool all_known = with_labels(begin, count, [&](auto& kernel, auto labels) {
    return kernel.mark_positives(labels, count, marks);
  });
  if (!all_known) refuse_strays();
}

void BinaryTarget::refuse_strays() const {
  require_finite(column_);
  const BadRows strays = with_label_type(column_, [&]<class Label>(Label) {
    // Users count classes from the top, whichever two were found first.
    const Label first = label_as<Label>(column_.at(0));
    std::optional<Label> second;
    return find_bad_rows<Label>(column_, [&](Label label) {
      if (!second && label != first) second = label;
      return label != first && label != second;
    });
  });
  if (strays.count == 0) refuse_changed_input();
  refuse(column_.name(), " has a third class at row ", strays.first,
         ", but one prediction per row describes only two. Pass a binary target or, where the "
         "metric takes that, a column of predictions per class.");
}

}  // namespace metricore
