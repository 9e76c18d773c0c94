"""The declarations of the scores that are a ratio of a class's outcomes."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from metricore import _statistics as statistics
from metricore._core.positive import checked_pos_label
from metricore._core.results import PerClass, Result, diagnosed, separated, then
from metricore._metricore import classification as core
from metricore._metrics.classification.family import RIGHT_ROWS, declare_labels, of_outcomes
from metricore._metrics.classification.ratios import (
    Average,
    OutcomeSelection,
    Score,
    ZeroDivision,
    check_average,
    check_zero_division,
    selected,
)
from metricore._metrics.declaration import ConfusionCell, CountFormula, Sampling, Scale, Terms
from metricore._statistics.labels.counts import ClassCounts, RowOutcomes, listed

#: From the options to the score, and to what counts where it has no value.
ScoreOf: TypeAlias = Callable[[Mapping[str, Any]], tuple[Score, ZeroDivision]]

_CHECKS = {
    "average": check_average,
    "zero_division": check_zero_division,
    "pos_label": checked_pos_label,
}


def declare_ratio(
    name: str,
    function: Callable[..., Any],
    formula: str,
    score: Score | ScoreOf,
    *,
    share: tuple[ConfusionCell, tuple[ConfusionCell, ...]] | None = None,
    scale: Scale = Scale(),  # noqa: B008
    equals_accuracy: tuple[str, ...] = (),
    has_averages: bool = False,
    checks: Mapping[str, Callable[[Any], object]] = {},
    **fields: Any,
) -> None:
    """``equals_accuracy`` has the averages with which it does, given one label a row."""

    def terms(axes: tuple[int, int], labels: Any, average: Average) -> Terms | None:
        return (
            RIGHT_ROWS if axes == (1, 1) and labels is None and average in equals_accuracy else None
        )

    declare_one = partial(
        declare_labels,
        function=function,
        need=_need,
        finish=partial(_finish, score),
        checks={**_CHECKS, **checks},
        counts=partial(_counts, score),
        shortcut=partial(_shortcut, score),
        sampling=Sampling(terms, share=share, scale=scale),
    )
    declare_one(name, formula=formula, **fields)
    for average in ("macro", "micro", "weighted", "samples") if has_averages else ():
        declare_one(f"{name}_{average}", formula=f"{average}({name})", options={"average": average})


def _need(labels: Any, average: Average) -> Any:
    if average != "samples":
        return statistics.Need(statistics.ClassCounter, "classes")
    return statistics.Need(statistics.RowOutcomeTable, listed(labels), is_shared=labels is None)


def _score_of(score: Score | ScoreOf, options: Mapping[str, Any]) -> tuple[Score, ZeroDivision]:
    return (score, options["zero_division"]) if isinstance(score, Score) else score(options)


def _finish(score: Score | ScoreOf, counts: ClassCounts | RowOutcomes, **options: Any) -> Result:
    (score, zero_division), labels = _score_of(score, options), listed(options["labels"])
    selection = selected(
        counts, labels, checked_pos_label(options["pos_label"]), options["average"]
    )
    result = then(selection, lambda own: own.take(score, zero_division))
    if options["average"] is not None or isinstance(counts, RowOutcomes):
        return result
    values, diagnostics = separated(result)
    with_absent = np.vstack([counts.outcomes_of(labels), counts.outcomes_of_absent()])
    defined = OutcomeSelection(with_absent, None).take(
        score, math.nan if zero_division == "warn" else zero_division
    )
    classes = (counts.classes if labels is None else labels).tolist()
    return diagnosed(PerClass(classes, values, np.isnan(defined[:-1]), defined[-1]), *diagnostics)


def _counts(score: Score | ScoreOf, **options: Any) -> CountFormula | None:
    score, zero_division = _score_of(score, options)
    fill = None if zero_division == "warn" else float(zero_division)
    formula = CountFormula("ratio", score.coefficients, if_undefined=fill)
    return of_outcomes(formula, options["labels"], options["pos_label"], options["average"])


def _shortcut(score: Score | ScoreOf, **options: Any) -> Callable[[Any, Any], float | None] | None:
    ratio, average, pos_label = (
        _score_of(score, options)[0].ratio,
        options["average"],
        options["pos_label"],
    )
    if options["labels"] is not None or average is None:
        return None
    in_one_call = core.ratio_in_one_call
    return lambda y_true, y_pred: in_one_call(ratio, y_true, y_pred, average, pos_label)
