#pragma once

#include "metricore/metrics/detection/protocol.hpp"
#include "metricore/metrics/detection/tables.hpp"
#include "metricore/runtime/scratch.hpp"

namespace metricore::detection {

/// What became of one detection. In a trial that is in neither set it counts neither way.
struct Verdict {
  Trials hit, missed;
  Count rank;  // Among the detections of its class in its image, from 0.
};

/// The trials in which a truth is to be found.
inline Trials trials_seeking(const Truths& truths, Count row, const Protocol& protocol) {
  return truths.kinds[row] == TruthKind::plain ? protocol.trials_admitting(truths.areas[row]) : 0;
}

/// One verdict per row of `detections`. Both sides' rows come gathered by image and, within an
/// image, by class. The detections of a class there are in order of falling score.
Scratch<Verdict> match(const Truths& truths, const RowsByCode& truths_by_image,
                       const Detections& detections, const RowsByCode& detections_by_image,
                       const Protocol& protocol);

}  // namespace metricore::detection
