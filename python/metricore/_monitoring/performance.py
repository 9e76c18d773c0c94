"""How well the scores match the labels that have arrived."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from metricore._errors import collecting_warnings
from metricore._inputs.arrays import Array
from metricore._monitoring.bins import NumericBins
from metricore._monitoring.columns import Values, as_number
from metricore._monitoring.labelled import LabelledRows, Scored
from metricore._monitoring.plan import Options, Task
from metricore._monitoring.tallies import tally_of
from metricore._regression import mean_squared_error
from metricore._table import Table
from metricore._targets import Labels
from metricore._thresholds import Confusion, Sweep

# Whole numbers with up to this many values may be classes just as well as amounts.
_FEW_VALUES = 10
_TRIAL_ROWS = 1_000


class Performance(NamedTuple):
    """Of one model in one period."""

    rows: int
    values: dict[str, float]
    confusion: Confusion | None = None
    lift: Table | None = None


class Target:
    """What the labels are: classes, one of which is the response, or amounts."""

    def __init__(self, name: str, rows: LabelledRows, periods: int, options: Options) -> None:
        self._name, self._options = name, options
        found = _few_values(map(rows.labels, range(periods)))
        classes = {rows.words[int(held)] if rows.words else held: held for held in found}
        self.task = self._choose_task(list(classes), has_words=bool(rows.words))
        #: The response, as the data spells it.
        self.positive = self._choose_positive(list(classes)) if self.is_classes else None
        self._held_positive = classes.get(self.positive)

    @property
    def is_classes(self) -> bool:
        return self.task == "classification"

    def level(self, labels: Array) -> tuple[str, float]:
        """The response rate, or the mean amount."""
        if self.is_classes:
            return "response_rate", np.count_nonzero(self._is_positive(labels)) / len(labels)
        summary = tally_of(NumericBins(()), Values(self._name, labels)).summary(0)
        assert summary
        return "mean", summary.mean

    def measure(self, rows: Scored, threshold: float | None) -> Performance:
        if not self.is_classes:
            return Performance(len(rows.labels), {"mse": float(mean_squared_error(*rows))})
        scores = rows.scores
        if self._options.higher_is_safer:
            scores, threshold = _reversed(scores, threshold)
        with collecting_warnings():  # A period with one class gets a note instead.
            sweep = Sweep(self._is_positive(rows.labels), scores, pos_label=True)
            values = {"roc_auc": sweep.roc_auc(), "gini": sweep.gini(), "ks": sweep.ks()}
            confusion = None if threshold is None else sweep.at(threshold)
            return Performance(
                len(scores), values, confusion, sweep.lift_table(self._options.lift_bins)
            )

    def _is_positive(self, labels: Array) -> Array:
        if self._held_positive is None:
            return np.zeros(len(labels), bool)
        return np.asarray(labels == self._held_positive)

    def _choose_task(self, classes: list[Any], has_words: bool) -> Task:
        options = self._options
        if options.task == "regression":
            if has_words:
                raise ValueError(
                    f"y_true is {self._name!r}, which is text. A regression needs numbers."
                )
            return "regression"
        are_whole = has_words or all(value % 1 == 0 for value in classes)
        if len(classes) <= 2 and (are_whole or options.task):
            return "classification"
        if options.task is None and (len(classes) > _FEW_VALUES or not are_whole):
            return "regression"
        raise ValueError(
            f"y_true is {self._name!r}, which has {_shown(classes)}. "
            "Pass two classes, and leave the label missing where it is not known yet. "
            'For amounts, set task to "regression".'
        )

    def _choose_positive(self, classes: list[Any]) -> Any:
        wanted = self._options.pos_label
        if wanted is None:
            meanings = {_meaning(label) for label in classes}
            if len(meanings) < len(classes) or not (meanings <= {0, 1} or meanings <= {-1, 1}):
                self._refuse(classes, "pos_label does not say which is the response")
            wanted = 1
        matches = [label for label in classes if label == wanted]
        matches = matches or [label for label in classes if _meaning(label) == _meaning(wanted)]
        if not matches and len(classes) == 2:
            self._refuse(classes, f"pos_label is {wanted!r}, which is not among them")
        return matches[0] if matches else wanted

    def _refuse(self, classes: list[Any], fault: str) -> None:
        raise ValueError(
            f"y_true is {self._name!r}, which has {_shown(classes)}, and {fault}. "
            "Set it to one of them."
        )


def _few_values(periods: Iterable[Array]) -> list[Any]:
    """The distinct labels, or enough of them to tell that there are many."""
    found: set[Any] = set()
    for labels in filter(len, periods):
        for part in (labels[:_TRIAL_ROWS], labels):
            found.update(Labels(part, "y_true").classes.tolist())
            if len(found) > _FEW_VALUES:
                return sorted(found)
    return [int(value) if value % 1 == 0 else value for value in sorted(found)]


def _meaning(label: Any) -> Any:
    """A file may hold "yes" as 1, and a command line gives 1 as "1"."""
    return label if (number := as_number(label)) is None else number


def _shown(classes: list[Any]) -> str:
    return f"the values {classes}" if len(classes) <= _FEW_VALUES else "many values"


def _reversed(scores: Array, threshold: float | None) -> tuple[Array, float | None]:
    """Turns ``score <= threshold`` into ``score >= threshold``, with no overflow."""
    if scores.dtype.kind == "f":
        return -scores, None if threshold is None else -threshold
    mirror = int(~scores.dtype.type(0))
    return ~scores, None if threshold is None else mirror - math.floor(threshold)
