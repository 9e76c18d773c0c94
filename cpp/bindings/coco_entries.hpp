#pragma once

// From COCO's lists of entries to the core's tables. An entry is a dict, or has attributes.

#include "bindings/columns.hpp"
#include "metricore/metrics/detection/tables.hpp"

namespace metricore::bindings {

/// `batches` yields lists of entries. `images` and `classes` map each id to its code, or to
/// the reason why an entry may not have it.
detection::Truths coco_truths_from(py::iterable batches, py::dict images, py::dict classes);

/// The same, with room made for `at_most` entries first. `layout` is a `BoxLayout`.
detection::Detections coco_detections_from(py::iterable batches, Count at_most, py::dict images,
                                           py::dict classes, int layout);

}  // namespace metricore::bindings
