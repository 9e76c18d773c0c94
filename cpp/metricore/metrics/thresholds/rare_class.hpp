#pragma once

// Where one class is rare, it is indexed whole and all scores stream past it. The other class is
// never copied, so that this takes next to no memory.

#include <optional>

#include "metricore/metrics/thresholds/pair_count.hpp"
#include "metricore/metrics/thresholds/sweep.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {

/// Nothing if neither class is rare.
template <class Key>
std::optional<PairCount> count_with_rare_class(const ScoredRows& rows, const ThreadPool& pool);

/// A sweep that takes each run of the common class in one step, so that it has the corners of the
/// ROC curve and not the points between them. Its points have no keys. Null with weights, if
/// neither class is rare, or if the positives are not and the caller needs a point for each.
std::unique_ptr<Sweep> sweep_corners(const ScoredRows& rows, bool needs_each_positive);

}  // namespace metricore
