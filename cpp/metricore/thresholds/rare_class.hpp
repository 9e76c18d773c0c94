#pragma once

// Where one class is rare, it is indexed whole and all scores stream past it. The other class is
// never copied, so that the count takes next to no memory.

#include <optional>

#include "metricore/runtime/team.hpp"
#include "metricore/thresholds/pair_count.hpp"

namespace metricore {

/// Nothing if neither class is rare.
template <class Key>
std::optional<PairCount> count_with_rare_class(const ScoredRows& rows, const Team& team);

}  // namespace metricore
