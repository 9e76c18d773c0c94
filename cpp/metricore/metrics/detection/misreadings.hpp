#pragma once

// Signs that boxes are not in the units or the layout in which they were read.

#include <span>

#include "metricore/kernels/detection/box_overlaps.hpp"

namespace metricore::detection {

/// Whether the boxes are in fractions of the image, with no edge beyond `reach`.
bool are_normalized(std::span<const Box> boxes, double reach);

/// Throws if one side is in fractions of the image and the other in pixels.
void require_same_units(std::span<const Box> truths, std::span<const Box> detections);

/// Whether detections that were read as left, top, width and height are probably corners.
bool look_like_corners(std::span<const Box> truths, std::span<const Box> detections);

}  // namespace metricore::detection
