"""The scores that are a ratio of a class's outcomes, and their ways of averaging."""

from __future__ import annotations

import functools
import math
import numbers
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from metricore._core.errors import check_choice, raise_bad_parameter
from metricore._core.inputs import Numbers
from metricore._core.inputs.arrays import Array
from metricore._core.labels import describe
from metricore._core.positive import checked_pos_label
from metricore._core.results import Diagnosed, Diagnostic, Result, diagnosed, undefined, warned
from metricore._metricore import classification as core
from metricore._statistics.labels.counts import ClassCounts, RowOutcomes, listed
from metricore._statistics.labels.single_label import count_row_outcomes, read_targets

Average: TypeAlias = Literal["binary", "micro", "macro", "weighted", "samples"] | None
ZeroDivision: TypeAlias = Literal["warn"] | float
Label: TypeAlias = int | float | str | None

_AVERAGES = ("binary", "micro", "macro", "weighted", "samples", None)
_in_one_call = core.ratio_in_one_call


class Score(NamedTuple):
    name: str
    ratio: core.Ratio
    #: What is missing where the denominator is zero.
    lacking: str
    #: Those of the ratio's two sides. The core's object does not pickle.
    coefficients: tuple[Any, Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return _score, (self.name, *self.coefficients, self.lacking)


def _mix(tn: float = 0, fp: float = 0, fn: float = 0, tp: float = 0) -> Any:
    return tn, fp, fn, tp


def _score(name: str, numerator: Any, denominator: Any, lacking: str) -> Score:
    return Score(name, core.Ratio(numerator, denominator), lacking, (numerator, denominator))


PRECISION = _score("Precision", _mix(tp=1), _mix(tp=1, fp=1), "predicted positives")
RECALL = _score("Recall", _mix(tp=1), _mix(tp=1, fn=1), "actual positives")
JACCARD = _score("Jaccard", _mix(tp=1), _mix(tp=1, fp=1, fn=1), "actual or predicted positives")
SPECIFICITY = _score("Specificity", _mix(tn=1), _mix(tn=1, fp=1), "actual negatives")
FALSE_POSITIVE_RATE = _score(
    "The false positive rate", _mix(fp=1), _mix(tn=1, fp=1), "actual negatives"
)
NEGATIVE_PREDICTIVE_VALUE = _score(
    "The negative predictive value", _mix(tn=1), _mix(tn=1, fn=1), "predicted negatives"
)


@functools.lru_cache(maxsize=32)
def f_score(beta: float) -> Score:
    """Its coefficients are divided by ``1 + beta**2``, so that no beta can overflow them."""
    square = beta * beta
    fp = 1 / (1 + square)
    fn = square * fp if square <= 1 else 1 / (1 + 1 / square)
    if 0 < beta < math.inf:  # Neither kind of error may round to no weight at all.
        fp, fn = max(fp, 1e-200), max(fn, 1e-200)
    return _score("The F-score", _mix(tp=1), _mix(tp=1, fp=fp, fn=fn), JACCARD.lacking)


F1 = f_score(1.0)


class OutcomeSelection(NamedTuple):
    """The outcomes that an average runs over, which serve any number of scores."""

    outcomes: Array
    average: Average
    row_weights: Numbers | None = None
    #: Whether one entry stands for all rows that have its outcomes.
    is_pooled: bool = False

    def take(self, score: Score, zero_division: ZeroDivision) -> Result:
        """A float, or an array if there is no average."""
        how = "macro" if self.average in ("binary", "samples") else self.average
        fill = 0.0 if zero_division == "warn" else float(zero_division)
        value, lacking = core.take_ratio(score.ratio, self.outcomes, how, fill, self.row_weights)
        if not (lacking and zero_division == "warn"):
            return value
        things = "rows" if self.average == "samples" else "classes"
        where = (
            " for some rows"
            if self.is_pooled
            else f" for {lacking} of {len(self.outcomes)} {things}"
        )
        is_one_ratio = self.average in ("binary", "micro")
        result = undefined(
            f"{score.name} is undefined{'' if is_one_ratio else where}, as there are no "
            f"{score.lacking}, and counts as 0. Set zero_division to choose the value and silence "
            "this warning.",
            value,
        )
        return result if is_one_ratio else Diagnosed(*result)  # An average stays defined.


def compute(
    score: Score,
    y_true: Any,
    y_pred: Any,
    labels: Any,
    pos_label: Label,
    average: Average,
    sample_weight: Any,
    zero_division: ZeroDivision,
) -> float | Array:
    if type(zero_division) is not str or zero_division != "warn":
        check_zero_division(zero_division)
    # On short input, the steps below would cost many times what the counting does.
    if labels is None and sample_weight is None and type(average) is str:
        value = _in_one_call(score.ratio, y_true, y_pred, average, pos_label)
        if value is not None:
            return value
    selection = select(y_true, y_pred, labels, pos_label, average, sample_weight)
    result: float | Array = warned(selection.take(score, zero_division))
    return result


def check_zero_division(value: Any, allow_nan: bool = True) -> None:
    if isinstance(value, numbers.Real):
        is_valid = value in (0, 1) or (allow_nan and value != value)
    else:
        is_valid = isinstance(value, str) and value == "warn"
    if not is_valid:
        raise_bad_parameter(
            "zero_division", value, "'warn', 0" + (", 1 or nan" if allow_nan else " or 1")
        )


def select(
    y_true: Any, y_pred: Any, labels: Any, pos_label: Label, average: Average, sample_weight: Any
) -> OutcomeSelection:
    """Count the rows, and keep the outcomes that ``average`` asks for."""
    check_average(average)
    pos_label, classes = checked_pos_label(pos_label), listed(labels)
    counts: ClassCounts | RowOutcomes
    if average == "samples":
        counts = count_row_outcomes(y_true, y_pred, sample_weight, classes)
    else:
        counts = read_targets(y_true, y_pred, sample_weight).class_counts()
    selection: OutcomeSelection = warned(selected(counts, classes, pos_label, average))
    return selection


def check_average(average: Any) -> None:
    check_choice("average", average, _AVERAGES)


def selected(
    counts: ClassCounts | RowOutcomes, classes: Any, pos_label: Label, average: Average
) -> Result:
    if isinstance(counts, RowOutcomes):
        selection = OutcomeSelection(counts.outcomes, average, counts.weights, counts.is_pooled)
    elif average == "binary":
        return OutcomeSelection(_outcomes_of_positive(counts, pos_label), average)
    else:
        selection = OutcomeSelection(counts.outcomes_of(classes), average)
    if pos_label in (None, 1):
        return selection
    text = (
        f"pos_label={pos_label!r} has no effect with average={average!r}. "
        f"To score that class alone, pass labels=[{pos_label!r}]."
    )
    return diagnosed(selection, Diagnostic(text))


def _outcomes_of_positive(counts: ClassCounts, pos_label: Label) -> Array:
    if counts.is_multilabel or len(counts.classes) > 2:
        found = f"multiclass, with the classes {describe(counts.classes)}"
        choices = "'micro', 'macro', 'weighted'"
        if counts.is_multilabel:
            found, choices = "multilabel", f"{choices}, 'samples'"
        raise ValueError(
            f"average='binary' is for two classes, and the target is {found}. "
            f"Pass {choices} or None."
        )
    classes = counts.classes.tolist()
    if pos_label in classes:
        return counts.outcomes.take([classes.index(pos_label)], axis=0)
    if len(classes) == 2 or pos_label is None:
        raise ValueError(f"pos_label is {pos_label!r}. Pass one of {describe(counts.classes)}.")
    return counts.outcomes_of_absent()[np.newaxis]
