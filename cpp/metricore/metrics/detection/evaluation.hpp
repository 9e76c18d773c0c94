#pragma once

// Detections are sorted within each class, matched within each image, and then tallied by class.

#include "metricore/metrics/detection/protocol.hpp"
#include "metricore/metrics/detection/tables.hpp"

namespace metricore::detection {

/// Arrays in C order. Their axes are named beside them.
struct ClassResults {
  std::vector<Count> truths;              // Class, area range. Only those that are sought.
  std::vector<Count> detections;          // Class. Only those within the largest limit.
  std::vector<Count> hits;                // Class, area range, threshold, limit.
  std::vector<double> average_precision;  // Class, area range, threshold. NaN without truths.
};

ClassResults evaluate(const Truths& truths, const Detections& detections, Count images,
                      Count classes, const Protocol& protocol);

}  // namespace metricore::detection
