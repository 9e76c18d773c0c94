"""Counts of rows, or sums of their weights, to stand beside other metrics in a table."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from metricore import _statistics as statistics
from metricore._core.errors import check_choice
from metricore._core.labels import describe
from metricore._core.positive import Positive, checked_pos_label
from metricore._core.results import PerClass, Result, then
from metricore._metrics.classification.family import counting, declare_labels, of_outcomes
from metricore._metrics.classification.ratios import Average, Label, OutcomeSelection, selected
from metricore._metrics.declaration import CountFormula, Sampling
from metricore._statistics.labels.counts import FN, FP, TN, TP, ClassCounts, listed


def _finish_cell(
    cell: int,
    counts: ClassCounts,
    *,
    labels: Any = None,
    pos_label: Label = 1,
    average: Average = "binary",
) -> Result:
    labels = listed(labels)

    def count(selection: OutcomeSelection) -> Result:
        totals = selection.outcomes[:, cell].copy()
        if average is not None:
            return float(totals.sum())
        classes = (counts.classes if labels is None else labels).tolist()
        return PerClass(
            classes, totals, np.zeros(len(totals), bool), counts.outcomes_of_absent()[cell]
        )

    return then(selected(counts, labels, checked_pos_label(pos_label), average), count)


def _counts(
    cell: int, *, labels: Any = None, pos_label: Label = 1, average: Average = "binary"
) -> CountFormula | None:
    coefficients = [float(own == cell) for own in (TN, FP, FN, TP)]
    return of_outcomes(CountFormula("total", (coefficients,) * 2), labels, pos_label, average)


def _finish_positives(counts: ClassCounts) -> float:
    classes = counts.classes.tolist()
    if len(classes) > 2:
        raise ValueError(
            f"y_true has the classes {describe(counts.classes)}, and only two have a positive one. "
            "Pass y_true == one class."
        )
    positive = Positive(None, "higher" if len(classes) == 2 else "evident").among(classes)
    return float(counts.outcomes[classes.index(positive), TP]) if positive in classes else 0.0


for _name, _cell, _is_right in (
    ("tp", TP, True),
    ("fp", FP, False),
    ("fn", FN, False),
    ("tn", TN, True),
):
    declare_labels(
        _name,
        None,
        _name,
        counting("classes"),
        partial(_finish_cell, _cell),
        counts=partial(_counts, _cell),
        higher_is_better=_is_right,
        range=(0, math.inf),
        sampling=Sampling(is_count=True),
        checks={"average": partial(check_choice, "average", choices=("binary", "micro", None))},
    )

declare_labels(
    "positives",
    None,
    "sum(y)",
    lambda: statistics.Need(statistics.ClassCounter, "truth", "truth"),
    _finish_positives,
    higher_is_better=None,
    range=(0, math.inf),
    input="any",
    sampling=Sampling(is_count=True),
    validate=None,
)
