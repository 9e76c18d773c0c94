#pragma once

// Entropies of a contingency table of up to 2^53 rows, in nats. An empty table has none.

#include "metricore/kernels/clustering/information.hpp"
#include "metricore/metrics/clustering/contingency.hpp"

namespace metricore::clustering {

Information observed_information(const Contingency& table);

/// The mean over all orders of one labeling's rows. Its cost follows the number of distinct sizes,
/// which is below sqrt(2 * rows) on each side, and not the number of groups.
Information expected_information(const Contingency& table);

}  // namespace metricore::clustering
