"""Object detection with boxes: IoU, average precision, and COCO's evaluation.

Boxes are axis-aligned: there are no masks, keypoints or rotated boxes. They may be in pixels, or
normalized from 0 to 1. Normalized detections against true boxes in pixels, or the reverse, are an
error. So are normalized boxes with ``inclusive_pixels``. A box without area is allowed, and
overlaps nothing.

An unknown image or class, a negative size, a NaN or an infinity raises a ``ValueError`` that names
the entry, counting from 0. A call takes up to ``2**30`` detections, and coordinates up to 1e150.
Scores are compared as float64.
"""

from metricore._core.public import publish as _publish
from metricore._metrics.detection.boxes import iou
from metricore._metrics.detection.coco import CocoResult, evaluate_coco
from metricore._metrics.detection.precision import average_precision, mean_average_precision

__all__ = ["CocoResult", "average_precision", "evaluate_coco", "iou", "mean_average_precision"]
_publish(globals(), __all__)
