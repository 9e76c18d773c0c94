"""How well the scores match the labels that have arrived."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from metricore._analysis.monitoring.bins import as_category
from metricore._analysis.monitoring.columns import as_number
from metricore._analysis.monitoring.histogram import histogram_by_group, mean_of
from metricore._analysis.monitoring.labelled import LabelledRowStore, LabelledScores
from metricore._analysis.monitoring.options import MonitorTask
from metricore._analysis.monitoring.records import (
    BaselineRecord,
    ClassificationRecord,
    LabelSpread,
    PerformanceRecord,
    RegressionRecord,
)
from metricore._core.errors import collecting_warnings
from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels
from metricore._core.table import Table
from metricore._metrics.thresholds import Confusion, Sweep

# Whole numbers with up to this many values may be classes just as well as amounts.
_FEW_VALUES = 10
_SAMPLE_ROWS = 1_000

#: A baseline's pos_label: either class will do, since `comparable` can swap them later.
EITHER_CLASS = object()


class Performance(NamedTuple):
    """Of one model in one period."""

    record: PerformanceRecord
    values: dict[str, float]
    confusion: Confusion | None = None
    lift: Table | None = None
    #: For scores from 0 to 1, of shape (2, 2, 3): for the safer rows and the riskier ones, by
    #: weight and by squared weight, the sum of the rows, the positives and the predicted positives.
    bands: Array | None = None
    label_spread: LabelSpread | None = None


class MonitorTarget:
    """What the labels are: classes, one of which is the response, or amounts."""

    def __init__(
        self,
        name: str,
        rows: LabelledRowStore,
        periods: int,
        task: MonitorTask | None,
        pos_label: Any,
        higher_is_safer: bool = False,
    ) -> None:
        self._name, self._higher_is_safer = name, higher_is_safer
        found = _few_values(map(rows.labels, range(periods)))
        classes = {rows.words[int(held)] if rows.words else held: held for held in found}
        self.task = self._choose_task(task, list(classes), has_words=bool(rows.words))
        #: The response, as the data spells it.
        self.positive = self._choose_positive(pos_label, list(classes)) if self.is_classes else None
        self._held_positive = classes.get(self.positive)
        others = [label for label in classes if label != self.positive]
        #: As normalised text, with the response last. Empty for a regression.
        self.classes = (*map(_spelling, [*others, self.positive]),) if self.is_classes else ()

    @property
    def is_classes(self) -> bool:
        return self.task == "classification"

    def level(self, labels: Array, weights: Array | None) -> tuple[str, float]:
        """The response rate, or the mean amount."""
        if not self.is_classes:
            return "mean", mean_of(labels, weights)
        is_positive = self._is_positive(labels)
        if weights is None:
            return "response_rate", np.count_nonzero(is_positive) / len(labels)
        return "response_rate", mean_of(is_positive, weights)

    def record(self, rows: LabelledScores) -> PerformanceRecord:
        """The record for a baseline, which always takes higher scores to mean a response."""
        if not self.is_classes:
            return RegressionRecord.of(rows)
        rows = rows._replace(labels=self._is_positive(rows.labels))
        with collecting_warnings():
            return ClassificationRecord.of(_sweep(rows), rows, mean_of(rows.scores, rows.weights))

    def comparable(self, stored: BaselineRecord) -> PerformanceRecord | None:
        """A baseline's record for this positive class and direction. None if its labels differ."""
        record = stored.record
        if isinstance(record, RegressionRecord):
            return None if self.is_classes else record
        if not self.is_classes or not {*self.classes} <= {*stored.classes}:
            return None
        if is_other := self.classes[-1] != stored.classes[-1]:
            record = record.with_classes_swapped()
        is_reversed = is_other != self._higher_is_safer
        return record._replace(roc_auc=1 - record.roc_auc) if is_reversed else record

    def measure(
        self, rows: LabelledScores, threshold: float | None, lift_bins: int, middle: float | None
    ) -> Performance:
        """``middle`` splits the scores into two bands. It is None unless all lie from 0 to 1."""
        if not self.is_classes:
            errors = RegressionRecord.of(rows)
            return Performance(errors, errors.figures(), label_spread=LabelSpread.of(rows, errors))
        ranked = rows = rows._replace(labels=self._is_positive(rows.labels))
        if self._higher_is_safer:
            scores, threshold = _reversed(rows.scores, threshold)
            ranked = rows._replace(scores=scores)
        with collecting_warnings():  # A period with one class gets a note instead.
            sweep = _sweep(ranked)
            record = ClassificationRecord.of(sweep, ranked, mean_of(rows.scores, rows.weights))
            values = {"roc_auc": record.roc_auc, "gini": sweep.gini(), "ks": sweep.ks()}
            confusion = None if threshold is None else sweep.at(threshold)
            lift = sweep.lift_table(lift_bins)
        bands = None if middle is None else self._bands(rows, record, middle)
        return Performance(record, values, confusion, lift, bands)

    def _bands(self, rows: LabelledScores, whole: ClassificationRecord, middle: float) -> Array:
        is_positive, scores, weights = rows
        is_high = scores > middle
        if weights is None:
            high = np.count_nonzero(is_high), np.count_nonzero(is_high & is_positive)
            upper = np.array([*high, (scores * is_high).sum(dtype=np.float64)])
            total = np.array([whole.rows, whole.positives, whole.rows * whole.mean_prediction])
            bands = np.array([[total - upper] * 2, [upper] * 2])
        else:
            bands = _weighted_bands(is_high, is_positive, scores, weights)
        if self._higher_is_safer:
            bands = bands[::-1]
            bands[..., 2] = bands[..., 0] - bands[..., 2]
        return bands

    def _is_positive(self, labels: Array) -> Array:
        if self._held_positive is None:
            return np.zeros(len(labels), bool)
        return np.asarray(labels == self._held_positive)

    def _choose_task(
        self, task: MonitorTask | None, classes: list[Any], has_words: bool
    ) -> MonitorTask:
        if task == "regression":
            if has_words:
                raise ValueError(
                    f"y_true is {self._name!r}, which is text. A regression needs numbers."
                )
            return "regression"
        are_whole = has_words or all(value % 1 == 0 for value in classes)
        if len(classes) <= 2 and (are_whole or task):
            return "classification"
        if task is None and (len(classes) > _FEW_VALUES or not are_whole):
            return "regression"
        raise ValueError(
            f"y_true is {self._name!r}, which has {_shown(classes)}. "
            "Pass two classes, and leave the label missing where it is not known yet. "
            'For amounts, set task to "regression".'
        )

    def _choose_positive(self, wanted: Any, classes: list[Any]) -> Any:
        if wanted is EITHER_CLASS:
            return max(classes, key=_spelling, default=1)
        if wanted is None:
            meanings = {_meaning(label) for label in classes}
            if len(meanings) < len(classes) or not (meanings <= {0, 1} or meanings <= {-1, 1}):
                self._raise_pos_label_error(classes, "pos_label does not say which is the response")
            wanted = 1
        matches = [label for label in classes if label == wanted]
        matches = matches or [label for label in classes if _meaning(label) == _meaning(wanted)]
        if not matches and len(classes) == 2:
            self._raise_pos_label_error(
                classes, f"pos_label is {wanted!r}, which is not among them"
            )
        return matches[0] if matches else wanted

    def _raise_pos_label_error(self, classes: list[Any], fault: str) -> None:
        raise ValueError(
            f"y_true is {self._name!r}, which has {_shown(classes)}, and {fault}. "
            "Set it to one of them."
        )


def _sweep(rows: LabelledScores) -> Sweep:
    return Sweep(rows.labels, rows.scores, sample_weight=rows.weights, pos_label=True)


def _weighted_bands(is_high: Array, is_positive: Array, scores: Array, weights: Array) -> Array:
    bands, groups = np.zeros((2, 2, 3)), is_high * np.uint8(2) + is_positive
    # The weighted sum of weight * score is the sum of the scores by squared weight.
    for power, values in enumerate((scores, weights * scores)):
        histogram = histogram_by_group(groups, 4, values, weights)
        for group, sums in enumerate(histogram.sums[..., 0]):
            if sums[0] and (summary := histogram.summary(group)):
                band, label = divmod(group, 2)
                bands[band, power] += sums[power], sums[power] * label, sums[0] * summary.mean
    return bands


def _few_values(periods: Iterable[Array]) -> list[Any]:
    """The distinct labels, or enough of them to tell that there are many."""
    found: set[Any] = set()
    for labels in filter(len, periods):
        for part in (labels[:_SAMPLE_ROWS], labels):
            found.update(Labels(part, "y_true").classes.tolist())
            if len(found) > _FEW_VALUES:
                return sorted(found)
    return [int(value) if value % 1 == 0 else value for value in sorted(found)]


def _meaning(label: Any) -> Any:
    """A file may hold "yes" as 1, and a command line gives 1 as "1"."""
    return label if (number := as_number(label)) is None else number


def _spelling(label: Any) -> str:
    meaning = _meaning(label)
    return as_category(int(meaning) if isinstance(meaning, bool) else meaning)


def _shown(classes: list[Any]) -> str:
    return f"the values {classes}" if len(classes) <= _FEW_VALUES else "many values"


def _reversed(scores: Array, threshold: float | None) -> tuple[Array, float | None]:
    """Turns ``score <= threshold`` into ``score >= threshold``, with no overflow."""
    if scores.dtype.kind == "f":
        return -scores, None if threshold is None else -threshold
    mirror = int(~scores.dtype.type(0))
    return ~scores, None if threshold is None else mirror - math.floor(threshold)
