#pragma once

#include <functional>
#include <optional>

#include "metricore/columns/column.hpp"

namespace metricore {

/// Gives at most kBlockRows values as Column::read does, to any thread. None is NaN.
using ReadValues = std::function<const double*(Count begin, Count count, double* buffer)>;

/// The least of `rows` values such that `share` of the weight, 0 < share < 1, is at or below it.
/// Where exactly that share is, the midpoint between it and the next value that has any weight.
/// "Exactly" allows 4 ulp, so that scaling all weights changes nothing.
///
/// Throws on weights that are negative, not finite or all zero. The values are neither sorted nor
/// copied: it usually takes one pass.
double quantile(Count rows, const ReadValues& read, const std::optional<Column>& weights,
                double share);

}  // namespace metricore
