#pragma once

// The metrics of labels on many slices in one call. A row's two classes move as one small number,
// and a slice costs no more for the classes that it lacks.

#include "metricore/metrics/classification/count_formulas.hpp"
#include "metricore/primitives/groups.hpp"
#include "metricore/primitives/label_codes.hpp"

namespace metricore::engine {

/// Writes a value and a caveat per formula, for one group after the other. The two columns are
/// numbered alike. A slice with a weight that is negative, extreme or not finite gets NaN.
void score_label_slices(const Groups& groups, const LabelCodes& truth, const LabelCodes& predicted,
                        const std::optional<Column>& weights,
                        std::span<const CountFormula> formulas, double* values, Count* caveats);

}  // namespace metricore::engine
