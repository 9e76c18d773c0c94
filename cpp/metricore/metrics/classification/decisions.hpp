#pragma once

#include <span>

#include "metricore/columns/column.hpp"

namespace metricore {

/// Writes `score >= threshold` for floating scores, and returns whether all are finite.
/// Each threshold in turn applies to `run` scores, and after the last they start again. For a
/// threshold per column of a matrix, `run` is 1 in row-major order, and else the number of rows.
bool flag_scores(const Column& scores, std::span<const double> thresholds, Count run, bool* flags);

}  // namespace metricore
