"""How often the prediction is right, or wrong."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from metricore._core.errors import check_flag
from metricore._core.results import Diagnostic, Result, diagnosed, warned
from metricore._metrics.classification.family import (
    RIGHT_ROWS,
    SINGLE_CLASS,
    counting,
    declare_labels,
    hits,
)
from metricore._metrics.classification.ratios import RECALL, OutcomeSelection
from metricore._metrics.declaration import CountFormula, Sampling, Terms, flag
from metricore._statistics.labels.counts import FN, FP, ClassCounts, support_of
from metricore._statistics.labels.multilabel import Multilabel
from metricore._statistics.labels.single_label import read_single_label, read_targets

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from metricore._core.inputs.arrays import Array

_Part = TypeVar("_Part", float, "Array")


def accuracy_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The share of rows whose prediction is right. A multilabel row must be right in every label.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,), or array-like or sparse of shape (rows, labels)
        The true and the predicted class of each row, or zeros and ones with a column per label.
    normalize : bool
        False gives the number, or the weight, of those rows instead of their share.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.

    Returns
    -------
    float
        From 0 to 1, the best, unless ``normalize`` is False.

    Notes
    -----
    `precision_score` describes the kinds of classes, and the differences from scikit-learn.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.accuracy_score(["cat", "dog", "dog", "eel"], ["cat", "dog", "cat", "eel"])
    0.75
    """
    normalize = check_flag("normalize", normalize)
    return _finish_accuracy(read_targets(y_true, y_pred, sample_weight).agreement(), normalize)


def _finish_accuracy(agreement: tuple[float, float], normalize: bool = True) -> float:
    right, wrong = agreement
    return _share(right, right + wrong) if normalize else right


def _counts(rows: tuple[int, ...], normalize: bool = True) -> CountFormula:
    return CountFormula("ratio" if normalize else "total", (rows, (0, 0, 1, 1)))


# A row that is right is a true positive of its class, and any other a false negative.
_RIGHT, _WRONG = partial(_counts, (0, 0, 0, 1)), partial(_counts, (0, 0, 1, 0))
_CHECKS = {"normalize": flag("normalize"), "adjusted": flag("adjusted")}

declare_labels(
    "accuracy",
    accuracy_score,
    "mean(y == p)",
    counting("agreement"),
    _finish_accuracy,
    checks=_CHECKS,
    aliases=("acc",),
    counts=_RIGHT,
    sampling=Sampling(lambda axes: RIGHT_ROWS),
)


def zero_one_loss(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The share of rows whose prediction is wrong: the error rate, or ``1 - accuracy``.

    Parameters
    ----------
    y_true, y_pred, normalize, sample_weight
        As for `accuracy_score`.

    Returns
    -------
    float
        Lower is better. A tiny rate keeps its digits, where scikit-learn can lose them to
        cancellation.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.zero_one_loss([[1, 0], [1, 1]], [[1, 0], [0, 1]])
    0.5
    """
    normalize = check_flag("normalize", normalize)
    return _finish_zero_one(read_targets(y_true, y_pred, sample_weight).agreement(), normalize)


def _finish_zero_one(agreement: tuple[float, float], normalize: bool = True) -> float:
    return _finish_accuracy(agreement[::-1], normalize)


declare_labels(
    "zero_one_loss",
    zero_one_loss,
    "1 - accuracy",
    counting("agreement"),
    _finish_zero_one,
    counts=_WRONG,
    higher_is_better=False,
    checks=_CHECKS,
    sampling=Sampling(lambda axes: Terms(lambda y, p: 1 - RIGHT_ROWS.of(y, p), True)),
)


def hamming_loss(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The share of labels that are wrong. With one class per row, that is the error rate.

    Parameters
    ----------
    y_true, y_pred, sample_weight
        As for `accuracy_score`.

    Returns
    -------
    float
        Lower is better. A tiny rate keeps its digits, where scikit-learn can lose them to
        cancellation.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.hamming_loss([[1, 0], [1, 1]], [[1, 0], [0, 1]])
    0.25
    """
    targets = read_targets(y_true, y_pred, sample_weight)
    is_multilabel = isinstance(targets, Multilabel)
    return _finish_hamming(targets.class_counts() if is_multilabel else targets.agreement())


def _finish_hamming(counts: ClassCounts | tuple[float, float]) -> float:
    if not isinstance(counts, ClassCounts):
        return _finish_zero_one(counts)
    outcomes = counts.outcomes
    return float(_share(outcomes[:, FP] + outcomes[:, FN], outcomes[0].sum()).mean())


declare_labels(
    "hamming_loss",
    hamming_loss,
    "mean(y != p)",
    counting("errors"),
    _finish_hamming,
    counts=_WRONG,
    higher_is_better=False,
    sampling=Sampling(lambda axes: Terms(lambda y, p: 1 - hits(y, p), axes == (1, 1))),
)


def balanced_accuracy_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    adjusted: bool = False,
) -> float:
    """The mean recall of the classes in ``y_true``.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,)
        The true and the predicted class of each row.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    adjusted : bool
        Rescale so that guessing scores 0: ``(k * score - 1) / (k - 1)`` for ``k`` classes.

    Returns
    -------
    float
        1 at best. For two classes it is the mean of sensitivity and specificity.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.balanced_accuracy_score([0, 0, 0, 0, 1], [0, 0, 0, 0, 0])
    0.5
    """
    adjusted = check_flag("adjusted", adjusted)
    counts = read_single_label(y_true, y_pred, sample_weight).class_counts()
    return float(warned(_finish_balanced(counts, adjusted)))


def _finish_balanced(counts: ClassCounts, adjusted: bool) -> Result:
    outcomes = counts.outcomes
    supported = outcomes[support_of(outcomes) != 0]
    diagnostics = [SINGLE_CLASS] * (len(outcomes) == 1)
    if len(supported) < len(outcomes):
        text = (
            f"{len(outcomes) - len(supported)} of {len(outcomes)} classes have no rows or no "
            "weight in y_true, so they have no recall and are left out of the mean."
        )
        diagnostics.append(Diagnostic(text))
    score = OutcomeSelection(supported, "macro").take(RECALL, 0)
    if adjusted and len(supported) == 1:
        text = "With one class in y_true, guessing is perfect: no adjustment exists."
        diagnostics.append(Diagnostic(text, RuntimeWarning))
        score = math.nan if score == 1 else math.copysign(math.inf, score - 1)
    elif adjusted:
        score = (len(supported) * score - 1) / (len(supported) - 1)
    return diagnosed(score, *diagnostics)


declare_labels(
    "balanced_accuracy",
    balanced_accuracy_score,
    "macro(tp / (tp + fn))",
    counting("single_label"),
    _finish_balanced,
    counts=lambda adjusted: None if adjusted else CountFormula("balanced_accuracy"),
    checks=_CHECKS,
    wider_ranges={"adjusted": (-1, 1)},
)


def _share(part: _Part, total: float) -> _Part:
    if total == 0:
        raise ZeroDivisionError("sample_weight adds up to zero, so no share exists. Change it.")
    return part / total
