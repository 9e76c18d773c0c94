"""How far one unit that the sample happens to lack could move a metric.

No resample holds a mistake that the sample has not: 20 rows that are all right give 20 that are all
right. Clopper and Pearson's exact interval of a proportion allows for that, as if there were one
more miss for its lower end and one more hit for its upper. Means and the bootstrap do likewise.
"""

from __future__ import annotations

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from metricore._analysis.intervals.draws import cells_of, on_resamples
from metricore._analysis.intervals.means import MeanSpread, Scored, is_mean
from metricore._analysis.stats.units import Size, Units, UnitTally
from metricore._core.columns import Truth
from metricore._core.inputs import Numbers
from metricore._core.inputs.arrays import Array, dtype_holding
from metricore._core.labels import Labels
from metricore._metricore import intervals as core
from metricore._metrics.spec import MetricSpec

# With this many units, an unseen term may lie twice as far from the mean as any that was seen.
_UNITS_OF_DOUBLE_REACH = 20

# With more rows than this, one row moves a metric towards its best by less than a standard error.
_ROWS_OF_FULL_GAIN = 100

# Two models that err alike would do so on an unseen row too. Fewer mistakes cannot show if they do.
_MISTAKES_TO_COMPARE = 2

# A difference may well lie on a side of 0 that has this share of the resamples.
_OPEN_SIDE = 0.1


class Pulls(NamedTuple):
    """The changes in a metric from one further unit of the worst kind, and of the best."""

    worst: float = 0
    best: float = 0


def unseen_terms(
    terms: UnitTally, pooled: MeanSpread, spec: MetricSpec, is_flat: bool
) -> tuple[float, float]:
    """The lowest and the highest term that a further unit may have."""
    center, size = pooled.mean, pooled.tally.effective_size
    border_loss = spec.declaration.sampling.border_loss
    if is_flat and border_loss is None:
        return spec.range
    below, above = (size * pull for pull in pooled.pulls)
    reach = 1 + _UNITS_OF_DOUBLE_REACH / size
    if border_loss is not None:
        above = max(above, (reach * border_loss - center) * size / terms.effective_size)
    return max(center + reach * below, spec.range[0]), min(center + reach * above, spec.range[1])


class Sizes(NamedTuple):
    """Of all rows, and of each class if the metric may rest on those."""

    whole: Size
    by_class: dict[Any, Size | None]

    @classmethod
    def of(cls, scored: Scored, units: Units) -> Sizes:
        spec, truth, _ = scored
        if spec.declaration.sampling.rests_on == "rows" or truth.y_true.ndim != 1:
            return cls(units.size(), {})
        labels = Labels(truth.y_true, "y_true")
        if _is_weighted_mean(spec, len(labels.classes)):
            return cls(units.size(), dict.fromkeys(labels.classes.tolist()))
        return cls(units.size(), {**units.size_by_class(labels)})

    def resting(self, spec: MetricSpec, is_paired: bool) -> tuple[float, float]:
        """The effective numbers of the rows and of the units that the metric rests on."""
        classes = len(self.by_class)
        if not classes or _is_weighted_mean(spec, classes):
            return self.whole.effective
        in_order = (self.by_class[label] for label in sorted(self.by_class))
        sizes = [size.effective for size in in_order if size and size.rows.units]
        if classes > 2:  # In a mean over the classes, each has only its share of the say.
            return classes * min(sizes)[0], classes * min(sizes)[1]
        # A difference also hangs on the rarer class, whichever that is.
        is_of_positives = spec.declaration.sampling.rests_on == "positives" and not is_paired
        return sizes[-1] if is_of_positives else min(sizes)


def _is_weighted_mean(spec: MetricSpec, classes: int) -> bool:
    return classes > 2 and spec.options.get("average") == "weighted"


class FilledCells(NamedTuple):
    """Those of the confusion matrix that have a row."""

    y_true: Array
    y_pred: Array
    totals: Array
    #: The weight of a typical row: the mean of the weights, weighted by themselves.
    typical: Array

    @classmethod
    def of(cls, scored: Scored) -> FilledCells:
        y_true, weights, _ = scored.truth
        typical = np.broadcast_to(1.0, len(y_true)) if weights is None else weights
        return cls._pooled(y_true, scored.y_pred, weights, typical)

    @classmethod
    def _pooled(
        cls, y_true: Any, y_pred: Any, weights: Numbers | None, typical: Numbers
    ) -> FilledCells:
        cells, *classes = cells_of(y_true, y_pred)
        # As shares of the largest, the squares of the weights neither overflow nor vanish.
        unit = float(np.max(typical)) or 1
        means, totals = core.pool_clusters(np.divide(typical, unit, dtype=float), weights, cells)
        return cls(classes[0], classes[1], totals, means * unit)

    def plus(self, other: FilledCells) -> FilledCells:
        both = (
            np.concatenate(pair, dtype=dtype_holding(*pair))
            for pair in zip(self, other, strict=True)
        )
        return self._pooled(*both)

    def pulls(self, spec: MetricSpec) -> Pulls:
        """Tries a row in each cell of the rarest class, where it weighs most, and the commonest."""
        y_true, y_pred, totals, typical = (column[self.totals > 0] for column in self)
        classes = set()
        for column in (y_true, y_pred):
            found, codes = np.unique(column, return_inverse=True)
            by_size = found[np.bincount(codes, totals).argsort(kind="stable")]
            classes |= {by_size[0], by_size[-1]}

        value_of = on_resamples(spec, totals.sum())
        value, changes = value_of(Truth(y_true, totals), y_pred), [0.0]
        for true, predicted in itertools.product(classes, repeat=2):
            alike = y_true == true if true in y_true else slice(None)
            weights = np.append(
                totals, (typical[alike] * (totals[alike] / totals[alike].sum())).sum()
            )
            padded = Truth(np.append(y_true, true), weights)
            changes.append(value_of(padded, np.append(y_pred, predicted)) - value)
        ends = float(np.nanmin(changes)), float(np.nanmax(changes))
        return Pulls(*(ends if spec.declaration.higher_is_better else ends[::-1]))


def pulls_of(scored: Scored, value: float, error: float, rows: float, is_paired: bool) -> Pulls:
    """``error`` is the standard error of ``value``, which rests on so many ``rows``."""
    spec = scored.spec
    if is_mean(scored) or math.isinf(spec.range[1] - spec.range[0]):
        return Pulls()
    ends = spec.range if spec.declaration.higher_is_better else spec.range[::-1]
    worst, best = ((end - value) / (rows + 1) for end in ends)
    if is_paired:
        mistakes = rows * (ends[1] - value) / (ends[1] - ends[0])
        return Pulls(worst * max(1 - mistakes / _MISTAKES_TO_COMPARE, 0))
    most = error * _ROWS_OF_FULL_GAIN / rows if error else math.inf
    return Pulls(worst, math.copysign(min(abs(best), most), best))


def open_pulls(pulls: Pulls, differences: Array) -> Pulls:
    """Without a pull against a clear lead in scores: the test holds its level without it."""
    return Pulls(*(p if np.mean(differences * p >= 0) >= _OPEN_SIDE else 0 for p in pulls))
