"""The state of the metrics that need their rows in order.

Rows are kept as they come, in `piles`. For a result they are dealt to `ranges` of values that fit
in memory, and each range is scored by itself from the totals of the others. `shards` takes the same
steps on rows that lie on many machines.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from metricore._statistics.bounded import check_options
from metricore._statistics.bounded.base import option
from metricore._statistics.ordered.calibration import QuantileCalibrationState
from metricore._statistics.ordered.errors import MedianErrorState, PinballSkillState
from metricore._statistics.ordered.sketch import SketchState
from metricore._statistics.ordered.thresholds import ThresholdState
from metricore._statistics.state import Recipe, cannot_merge

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric


def recipe_for(metric: SingleMetric, exact: bool) -> Recipe:
    check_options(metric)
    entry = metric.entry
    if entry.name == "median_absolute_error":
        return Recipe(MedianErrorState)
    if entry.name == "calibration_error":
        return Recipe(QuantileCalibrationState, option(metric, "bins"))
    if entry.name in ("d2_absolute_error_score", "d2_pinball_score"):
        return Recipe(PinballSkillState, PinballSkillState.alpha_of(metric))
    if not (entry.name.startswith("roc_auc") or entry.name in ("gini", "average_precision", "ks")):
        raise cannot_merge(metric, "no state knows its formula")
    is_for_classes = entry.options.get("multi_class", "raise") != "raise"
    return Recipe(ThresholdState if exact or is_for_classes else SketchState, is_for_classes)
