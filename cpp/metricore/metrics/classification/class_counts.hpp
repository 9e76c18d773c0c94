#pragma once

// Counting where each row has one true and one predicted class. Memory is linear in the classes.
// All of these throw on empty input, unequal lengths and bad weights.

#include <optional>
#include <vector>

#include "metricore/metrics/classification/outcomes.hpp"
#include "metricore/primitives/label_codes.hpp"

namespace metricore {

/// The classes that occur in either column, even with zero weight, in increasing order.
struct ClassCounts {
  std::vector<Code> classes;
  std::vector<Outcomes> outcomes;
};

/// From the other three outcomes of all classes.
void fill_true_negatives(std::vector<Outcomes>& classes);

/// For columns that are numbered alike. The classes in the result are their codes.
ClassCounts count_classes(const LabelCodes& truth, const LabelCodes& predicted,
                          const std::optional<Column>& weights);
Agreement count_agreement(const LabelCodes& truth, const LabelCodes& predicted,
                          const std::optional<Column>& weights);

/// The same in a single pass, without finding the classes first: they are the labels themselves.
/// None if the labels turn out not to be small whole numbers.
std::optional<ClassCounts> try_count_classes(const Column& truth, const Column& predicted,
                                             const std::optional<Column>& weights);
std::optional<Agreement> try_count_agreement(const Column& truth, const Column& predicted,
                                             const std::optional<Column>& weights);

}  // namespace metricore
