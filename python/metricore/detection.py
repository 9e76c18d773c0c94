"""Object detection with boxes: IoU, average precision, and COCO's evaluation."""

from metricore._core.public import publish as _publish
from metricore._metrics.detection.boxes import iou
from metricore._metrics.detection.coco import CocoResult, evaluate_coco
from metricore._metrics.detection.precision import average_precision, mean_average_precision

__all__ = ["CocoResult", "average_precision", "evaluate_coco", "iou", "mean_average_precision"]
_publish(globals(), __all__)
