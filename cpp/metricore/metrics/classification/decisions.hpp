#pragma once

#include "metricore/columns/column.hpp"

namespace metricore {

/// Writes `score >= threshold` for floating scores, and returns whether all are finite.
bool flag_scores(const Column& scores, double threshold, bool* flags);

}  // namespace metricore
