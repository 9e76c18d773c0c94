"""Object detection with boxes: IoU, average precision, and COCO's evaluation."""

from metricore._detection.boxes import iou
from metricore._detection.coco import CocoResult, evaluate_coco
from metricore._detection.precision import average_precision, mean_average_precision

__all__ = ["CocoResult", "average_precision", "evaluate_coco", "iou", "mean_average_precision"]
