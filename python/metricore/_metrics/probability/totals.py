"""Expected against observed positives: their ratio, and a binomial test."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from metricore._core.binary_target import BinaryTruth
from metricore._core.columns import Column
from metricore._core.errors import check_choice
from metricore._core.inputs import Numbers
from metricore._core.inputs.arrays import Array
from metricore._core.results import Result, undefined, warned
from metricore._metricore import probability as _core
from metricore._metrics.declaration import Sampling
from metricore._metrics.probability.binomial import ALTERNATIVES, Alternative, binomial_p_value
from metricore._metrics.probability.formulas import (
    OfPositiveClass,
    declare_probability,
    last_of,
    summing,
)
from metricore._metrics.probability.targets import binary_columns

if TYPE_CHECKING:
    from metricore._statistics.bounded import Metadata

_check_alternative = partial(check_choice, "alternative", choices=ALTERNATIVES)


def calibration_ratio(
    y_true: Any, y_proba: Any, *, sample_weight: Any = None, pos_label: Any = None
) -> float:
    """Predicted positives over observed positives: ``sum(p) / sum(y)``, ``y`` being 0 or 1.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        Two classes.
    y_proba : array-like of shape (rows,)
        The probability of the class ``pos_label``.
    sample_weight : array-like of shape (rows,), optional
    pos_label : int, float, bool or str, optional
        By default the greater number; strings have no default. A lone class is positive unless it
        is 0 or -1. A value that is neither of two classes is an error.

    Returns
    -------
    float
        1 at best, and more where the model predicts too many positives. Without positives it is
        nan, with an ``UndefinedMetricWarning``.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.calibration_ratio([0, 0, 1, 1], [0.25, 0.5, 0.75, 1.0])
    1.25
    """
    return float(warned(_finish_ratio(_totals(y_true, y_proba, sample_weight, pos_label))))


def expected_positives(
    y_true: Any, y_proba: Any, *, sample_weight: Any = None, pos_label: Any = None
) -> float:
    """How many positives the model expects: ``sum(p)``. ``y_true`` is only checked.

    Parameters
    ----------
    y_true, y_proba, sample_weight, pos_label
        As for :func:`calibration_ratio`.

    Returns
    -------
    float

    Examples
    --------
    >>> import metricore as mc
    >>> mc.expected_positives([0, 0, 1, 1], [0.25, 0.5, 0.75, 1.0])
    2.5
    """
    return _totals(y_true, y_proba, sample_weight, pos_label)[0]


def binomial_test(
    y_true: Any, y_proba: Any, *, pos_label: Any = None, alternative: Alternative = "greater"
) -> float:
    """The exact p-value of the number of positives, if each row has the mean of ``y_proba``.

    It is meant for the rows of one rating grade, and takes them to be independent.

    Parameters
    ----------
    y_true, y_proba, pos_label
        As for :func:`calibration_ratio`.
    alternative : {"greater", "less", "two-sided"}, default="greater"
        How the true rate may differ from the predicted one. The default tests whether risk is
        underestimated, as a supervisor does. "two-sided" adds up all counts that are no more likely
        than the observed one, as ``scipy.stats.binomtest`` does by default.

    Returns
    -------
    float
        A small value speaks against the probabilities.

    Notes
    -----
    Correlated rows, such as defaults in one downturn, make the test reject too often. It counts
    rows, so it takes no weights. As a named metric it has no interval, and it is an error with
    ``cluster`` and in `compare`.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.binomial_test([1, 1, 0], [0.1, 0.1, 0.1]), 6)  # Two positives or three.
    0.028
    """
    _check_alternative(alternative)
    return _finish_test(_totals(y_true, y_proba, None, pos_label), alternative)


def _totals(y_true: Any, y_proba: Any, weights: Any, pos_label: Any) -> tuple[float, float, int]:
    """The predicted positives, the observed ones, and the number of rows."""
    columns = binary_columns(y_true, y_proba, weights, pos_label)
    predicted, _, _, observed = _core.binary_prediction(*columns, "y_proba")
    return predicted, observed, len(columns[1])


class _Totals(OfPositiveClass):
    """A state counts its rows anyway, so it keeps only the two sums."""

    def classes_in(self, y_true: Column, metadata: Metadata) -> Sequence[Any] | Array:
        if (columns := metadata.predicted_columns) != 1:
            raise ValueError(f"y_proba has {columns} columns. Pass that of the positive class.")
        return sorted(BinaryTruth(y_true).classes)

    def compute(self, y_true: Any, y_pred: Any, weights: Any) -> Result:
        return _totals(y_true, y_pred, weights, None)

    def sums(self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any) -> Result:
        return _totals(y_true, y_pred, weights, last_of(labels))[:2]

    def summary(self, sums: list[float], metadata: Metadata) -> Result:
        return *sums, metadata.rows


def _finish_ratio(totals: tuple[float, float, int]) -> Result:
    predicted, observed, _ = totals
    if observed == 0:
        return undefined(
            "y_true has no positives, or they have no weight, so calibration_ratio is nan."
        )
    return predicted / observed


def _finish_test(totals: tuple[float, float, int], alternative: Alternative) -> float:
    predicted, observed, rows = totals
    return binomial_p_value(int(observed), rows, min(predicted / rows, 1), alternative)


# None of these has a direction: a model can have too much of each.
_declare = partial(declare_probability, need=lambda: summing(_Totals()), higher_is_better=None)
_declare(
    "calibration_ratio",
    calibration_ratio,
    "sum(p) / sum(y)",
    finish=_finish_ratio,
    range=(0, math.inf),
    sampling=Sampling(rests_on="classes"),
)
_declare(
    "expected_positives",
    expected_positives,
    "sum(p)",
    finish=lambda totals: totals[0],
    range=(0, math.inf),
    sampling=Sampling(is_count=True),
)
_declare(
    "binomial_test",
    binomial_test,
    "at_least(sum(y), n, mean(p))",
    finish=_finish_test,
    range=(0, 1),
    checks={"alternative": _check_alternative},
    sampling=Sampling(obstacle="it is a p-value", is_p_value=True),
)
