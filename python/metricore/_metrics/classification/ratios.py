"""The scores that are a ratio of a class's outcomes, and their ways of averaging."""

from __future__ import annotations

import functools
import math
import numbers
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from metricore._core.errors import check_choice, refuse_parameter, warn
from metricore._core.inputs import Numbers
from metricore._core.inputs.arrays import Array
from metricore._core.labels import as_pos_label, describe
from metricore._metricore import classification as core
from metricore._metrics.classification.counts import ClassCounts, listed
from metricore._metrics.classification.inputs import read_targets
from metricore._metrics.classification.multilabel import Multilabel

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


def _mix(tn: float = 0, fp: float = 0, fn: float = 0, tp: float = 0) -> Any:
    return tn, fp, fn, tp


def _score(name: str, numerator: Any, denominator: Any, lacking: str) -> Score:
    return Score(name, core.Ratio(numerator, denominator), lacking)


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


class Selection(NamedTuple):
    """The outcomes that an average runs over, which serve any number of scores."""

    outcomes: Array
    average: Average
    row_weights: Numbers | None = None
    #: Whether one entry stands for all rows that have its outcomes.
    is_pooled: bool = False

    def take(self, score: Score, zero_division: ZeroDivision) -> Any:
        """A float, or an array if there is no average."""
        how = "macro" if self.average in ("binary", "samples") else self.average
        fill = 0.0 if zero_division == "warn" else float(zero_division)
        value, undefined = core.take_ratio(score.ratio, self.outcomes, how, fill, self.row_weights)
        if undefined and zero_division == "warn":
            things = "rows" if self.average == "samples" else "classes"
            where = f" for {undefined} of {len(self.outcomes)} {things}"
            if self.average in ("binary", "micro"):
                where = ""
            elif self.is_pooled:
                where = " for some rows"
            warn(
                f"{score.name} is undefined{where}, as there are no {score.lacking}, and counts "
                "as 0. Set zero_division to choose the value and silence this warning."
            )
        return value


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
    result: float | Array = selection.take(score, zero_division)
    return result


def check_zero_division(value: Any, allow_nan: bool = True) -> None:
    if isinstance(value, numbers.Real):
        is_valid = value in (0, 1) or (allow_nan and value != value)
    else:
        is_valid = isinstance(value, str) and value == "warn"
    if not is_valid:
        refuse_parameter(
            "zero_division", value, "'warn', 0" + (", 1 or nan" if allow_nan else " or 1")
        )


def select(
    y_true: Any, y_pred: Any, labels: Any, pos_label: Label, average: Average, sample_weight: Any
) -> Selection:
    """Count the rows, and keep the outcomes that ``average`` asks for."""
    check_choice("average", average, _AVERAGES)
    pos_label = None if pos_label is None else as_pos_label(pos_label)
    classes = listed(labels)
    targets = read_targets(y_true, y_pred, sample_weight)
    if average == "binary":
        return Selection(_outcomes_of_positive(targets.class_counts(), pos_label), average)
    if pos_label not in (None, 1):
        warn(
            f"pos_label={pos_label!r} has no effect with average={average!r}. "
            f"To score that class alone, pass labels=[{pos_label!r}].",
            UserWarning,
        )
    if average != "samples":
        return Selection(targets.class_counts().outcomes_of(classes), average)
    if not isinstance(targets, Multilabel):
        raise ValueError(
            "average='samples' is for multilabel targets, and these have one class per row. "
            "Pass 'micro', 'macro', 'weighted' or None."
        )
    return Selection(targets.row_outcomes(classes), average, targets.weights, targets.is_pooled)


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
