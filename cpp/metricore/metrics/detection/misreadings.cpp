#include "metricore/metrics/detection/misreadings.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "metricore/columns/checks.hpp"

namespace metricore::detection {
namespace {

// Normalized corners that are read as sizes reach this far.
constexpr double kNormalizedReach = 2;
constexpr double kLeastAreaInPixels = 16;

// If under half of all boxes could be corners, so many in a row are a chance in a million.
constexpr Count kFewestCorners = 20;

template <class Predicate>
bool holds_for_most(std::span<const Box> boxes, Predicate predicate) {
  return 2 * std::ranges::count_if(boxes, predicate) > std::ssize(boxes);
}

bool are_in_pixels(std::span<const Box> boxes) {
  return holds_for_most(boxes, [](const Box& box) { return box.area >= kLeastAreaInPixels; });
}

/// Its width is at least its left, and its height at least its top.
bool could_be_corners(const Box& box) {
  return box.right >= 2 * box.left && box.bottom >= 2 * box.top;
}

}  // namespace

bool are_normalized(std::span<const Box> boxes, double reach) {
  const auto is_within = [=](const Box& box) {
    return std::max({-box.left, -box.top, box.right, box.bottom}) <= reach;
  };
  const auto has_fraction = [](const Box& box) {
    return std::ranges::any_of(std::array{box.left, box.top, box.right, box.bottom},
                               [](double edge) { return edge != std::trunc(edge); });
  };
  return std::ranges::all_of(boxes, is_within) && std::ranges::any_of(boxes, has_fraction);
}

void require_same_units(std::span<const Box> truths, std::span<const Box> detections) {
  const bool is_truth = are_normalized(truths, kNormalizedReach) && are_in_pixels(detections);
  if (!is_truth && !(are_normalized(detections, kNormalizedReach) && are_in_pixels(truths))) return;
  fail("The ", is_truth ? "true" : "detected", " boxes are normalized, from 0 to 1, and the ",
       is_truth ? "detected" : "true",
       " ones are in pixels. Multiply the normalized ones by the width ",
       "and height of their images.");
}

bool look_like_corners(std::span<const Box> truths, std::span<const Box> detections) {
  // A box at the origin reads the same either way.
  const auto is_telling = [](const Box& box) { return box.left > 0 || box.top > 0; };
  return std::ranges::all_of(detections, could_be_corners) &&
         std::ranges::count_if(detections, is_telling) >= kFewestCorners &&
         holds_for_most(truths, [](const Box& box) { return !could_be_corners(box); });
}

}  // namespace metricore::detection
