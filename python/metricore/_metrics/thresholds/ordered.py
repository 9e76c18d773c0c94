"""The core's sweep, with its thresholds in the terms of the user's scores."""

from __future__ import annotations

import bisect
import math
import numbers
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._core.errors import raise_bad_parameter, warn
from metricore._core.inputs import Coded, Numbers
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.roles import to_float
from metricore._core.table import Table
from metricore._metricore import thresholds as _core
from metricore._metricore.thresholds import Measure
from metricore._metrics.thresholds.confusion import Confusion

if TYPE_CHECKING:
    from metricore._metricore.thresholds import CoreRows


class OrderedCurve:
    """Scores wider than 64 bits reach the core as their ranks, which this class hides."""

    def __init__(self, rows: CoreRows, scores: Numbers | Coded) -> None:
        self.core = _core.Sweep(rows)
        self.positives, self.negatives = self.core.totals()
        self._by_rank = scores.values if isinstance(scores, Coded) else None
        self._dtype = None if isinstance(scores, Coded) else scores.dtype.newbyteorder("=")
        self._is_weighted = rows[-1] is not None

    def stored(self) -> SimpleNamespace:
        """In place of the core: its distinct scores, and how much of each class has each."""
        counts = [Measure("fp"), Measure("tp")]
        flagged, scores = self.core.curve(counts, "keep_all", None, True, False, False)
        return SimpleNamespace(**vars(self) | {"core": (scores[1:], np.diff(flagged))})

    @classmethod
    def restored(cls, stored: SimpleNamespace) -> OrderedCurve:
        self = cls.__new__(cls)
        vars(self).update(vars(stored))
        distinct, amounts = stored.core
        classes, ties = np.nonzero(amounts)
        labels, scores, weights = classes.astype(np.int8), distinct[ties], amounts[classes, ties]
        if not self._is_weighted:
            repeats = weights.astype(np.int64)
            labels, scores, weights = labels.repeat(repeats), scores.repeat(repeats), None
        self.core = _core.Sweep((labels, 1, 0, False, scores, weights))
        self.positives, self.negatives = self.core.totals()
        return self

    def score(self, core_threshold: float | None) -> Any:
        if core_threshold is None:
            return math.inf
        return core_threshold if self._by_rank is None else self._by_rank[int(core_threshold)]

    def flagged_at(self, threshold: Any) -> tuple[float, float]:
        threshold = threshold.item() if isinstance(threshold, np.generic) else threshold
        is_real = issubclass(type(threshold), numbers.Number) and not np.iscomplexobj(threshold)
        if not is_real or threshold != threshold:
            raise_bad_parameter("threshold", threshold, "a real number")
        return self.core.flagged_at(self._lowest_score_from(threshold))

    def confusion(self, tp: float, fp: float) -> Confusion:
        counts = (tp, fp, self.positives - tp, self.negatives - fp)
        return Confusion(*map(float if self._is_weighted else int, counts))

    def _lowest_score_from(self, threshold: Any) -> float:
        """A number that the core holds, and that flags the same rows."""
        if self._by_rank is not None:
            return bisect.bisect_left(self._by_rank, threshold)
        if (
            self._dtype is not None
            and self._dtype.kind != "f"
            and -(2**63) <= threshold <= 2**64 - 1
        ):
            return int(math.ceil(threshold))  # noqa: RUF046 (a longdouble's ceiling is no int)
        nearest = to_float(threshold)
        return nearest if nearest >= threshold else math.nextafter(nearest, math.inf)

    def trace(
        self,
        measures: list[Measure],
        thinning: str = "keep_all",
        max_points: int | None = None,
        *,
        keeps_highest_score: bool = True,
        infinite_origin: bool = False,
        reverse: bool = False,
    ) -> tuple[list[Array], Array]:
        """Each measure from the origin on, and the thresholds.

        Those are float64 if the origin is to have one, and else of the scores' own type.
        """
        widened = infinite_origin and self._by_rank is None
        values, thresholds = self.core.curve(
            measures, thinning, max_points, keeps_highest_score, widened, reverse
        )
        if widened:
            return values, thresholds
        thresholds = thresholds[:-1] if reverse else thresholds[1:]
        if self._by_rank is None:
            return values, thresholds.astype(self._dtype, copy=False)
        scores = _unrounded(self._by_rank)[thresholds]
        if infinite_origin:
            scores = np.append(scores, np.inf) if reverse else np.append(np.inf, scores)
        return values, scores

    def roc_curve(self, thinning: str, max_points: int | None = None) -> tuple[Array, Array, Array]:
        rates = [Measure("false_positive_rate"), Measure("recall")]
        (fpr, tpr), thresholds = self.trace(rates, thinning, max_points, infinite_origin=True)
        for rate, total, side in (
            (fpr, self.negatives, "negative"),
            (tpr, self.positives, "positive"),
        ):
            if total <= 0:
                warn(f"y_true has no {side} row with weight, so the rate of those flagged is nan.")
                rate.fill(np.nan)
        return fpr, tpr, thresholds

    def precision_recall_curve(
        self, thinning: str, max_points: int | None = None
    ) -> tuple[Array, Array, Array]:
        rates = [Measure("precision_on_curve"), Measure("recall")]
        (precision, recall), thresholds = self.trace(rates, thinning, max_points, reverse=True)
        if self.positives == 0:
            warn("y_true has no positive row with weight, so recall is taken as 1.", UserWarning)
            recall.fill(1)
        precision[-1], recall[-1] = 1, 0
        return precision, recall, thresholds

    def lift_table(self, bins: int) -> Table:
        tp, fp = self.core.flagged_by_parts(bins).T
        total = self.positives + self.negatives
        positives = np.diff(tp, prepend=0)
        with np.errstate(invalid="ignore"):
            gain = tp / tp[-1]
            columns = {
                "rows": np.full(bins, total / bins),
                "positives": positives,
                "rate": positives / (total / bins),
                "lift": positives / tp[-1] * bins,
                "gain": gain,
                "ks": np.abs(gain - fp / fp[-1]),
            }
        return Table(columns, ["Bins run from the highest scores down; a tie is split pro rata."])


def _unrounded(scores: list[Any]) -> Array:
    """NumPy alone would round large integers among floats."""
    array = np.array(scores)
    return array if array.tolist() == scores else np.array(scores, object)
