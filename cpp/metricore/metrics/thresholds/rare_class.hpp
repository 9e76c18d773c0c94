#pragma once

// Where one class is rare, it is indexed whole and all scores stream past it. The other class is
// never copied, so that the count takes next to no memory.

#include <optional>

#include "metricore/metrics/thresholds/pair_count.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {

/// Nothing if neither class is rare.
template <class Key>
std::optional<PairCount> count_with_rare_class(const ScoredRows& rows, const ThreadPool& pool);

}  // namespace metricore
