#pragma once

// The rules of an evaluation. It holds a trial for each pair of an area range and an overlap
// threshold. A set of trials is the bits of one word, so that one pass matches boxes for them all.

#include <cstdint>
#include <vector>

#include "metricore/runtime/counts.hpp"

namespace metricore::detection {

using Trials = std::uint64_t;
inline constexpr Count kMostTrials = 64;

/// Both ends belong to it.
struct AreaRange {
  double low, high;
};

enum class Matching {
  voc,   // A detection claims the truth that it overlaps most, and misses if that one is taken.
  coco,  // It claims the one that it overlaps most among those still free.
};

enum class Interpolation { every_point, eleven_points, coco_points };

struct Protocol {
  std::vector<double> thresholds;  // Rising.
  std::vector<AreaRange> area_ranges;
  std::vector<Count> limits;  // On the detections of a class in an image. Rising.
  Matching matching;
  Interpolation interpolation;
  bool ties_by_image;  // Equal scores go by image before they go by input order.

  Trials trial(Count range, Count threshold) const {
    return Trials{1} << (range * std::ssize(thresholds) + threshold);
  }

  Trials trials_in(Count range) const {
    return ~Trials{0} >> (kMostTrials - std::ssize(thresholds)) << range * std::ssize(thresholds);
  }

  Trials trials_admitting(double area) const {
    Trials trials = 0;
    for (Count range = 0; range < std::ssize(area_ranges); ++range) {
      const auto [low, high] = area_ranges[range];
      trials |= ((low <= area) & (area <= high)) ? trials_in(range) : 0;
    }
    return trials;
  }

  Trials trials_passed_by(double overlap) const {
    Count passed = 0;
    for (const double threshold : thresholds) passed += overlap >= threshold;
    const Trials in_first_range = passed == 0 ? 0 : ~Trials{0} >> (kMostTrials - passed);
    Trials trials = 0;
    for (Count range = 0; range < std::ssize(area_ranges); ++range) {
      trials |= in_first_range << range * std::ssize(thresholds);
    }
    return trials;
  }
};

}  // namespace metricore::detection
