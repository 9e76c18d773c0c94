"""How often the prediction is right, or wrong."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, TypeVar

from metricore._core.errors import check_flag, warn
from metricore._metrics.classification.counts import FN, FP, support_of, warn_of_single_class
from metricore._metrics.classification.inputs import read_single_label, read_targets
from metricore._metrics.classification.multilabel import Multilabel
from metricore._metrics.classification.ratios import RECALL, Selection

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

    Examples
    --------
    >>> mc.accuracy_score(["cat", "dog", "dog", "eel"], ["cat", "dog", "cat", "eel"])
    0.75
    """
    normalize = check_flag("normalize", normalize)
    right, wrong = read_targets(y_true, y_pred, sample_weight).agreement()
    return _share(right, right + wrong) if normalize else right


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

    Examples
    --------
    >>> mc.zero_one_loss([[1, 0], [1, 1]], [[1, 0], [0, 1]])
    0.5
    """
    normalize = check_flag("normalize", normalize)
    right, wrong = read_targets(y_true, y_pred, sample_weight).agreement()
    return _share(wrong, right + wrong) if normalize else wrong


def hamming_loss(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The share of labels that are wrong. With one class per row, that is the error rate.

    Parameters
    ----------
    y_true, y_pred, sample_weight
        As for `accuracy_score`.

    Examples
    --------
    >>> mc.hamming_loss([[1, 0], [1, 1]], [[1, 0], [0, 1]])
    0.25
    """
    targets = read_targets(y_true, y_pred, sample_weight)
    if not isinstance(targets, Multilabel):
        right, wrong = targets.agreement()
        return _share(wrong, right + wrong)
    outcomes = targets.class_counts().outcomes
    errors = _share(outcomes[:, FP] + outcomes[:, FN], outcomes[0].sum())
    return float(errors.mean())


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

    Examples
    --------
    >>> mc.balanced_accuracy_score([0, 0, 0, 0, 1], [0, 0, 0, 0, 0])
    0.5
    """
    adjusted = check_flag("adjusted", adjusted)
    outcomes = read_single_label(y_true, y_pred, sample_weight).class_counts().outcomes
    if len(outcomes) == 1:
        warn_of_single_class()
    supported = outcomes[support_of(outcomes) != 0]
    if len(supported) < len(outcomes):
        warn(
            f"{len(outcomes) - len(supported)} of {len(outcomes)} classes have no rows or no "
            "weight in y_true, so they have no recall and are left out of the mean.",
            UserWarning,
        )
    score: float = Selection(supported, "macro").take(RECALL, 0)
    if not adjusted:
        return score
    if len(supported) == 1:
        warn("With one class in y_true, guessing is perfect: no adjustment exists.", RuntimeWarning)
        return math.nan if score == 1 else math.copysign(math.inf, score - 1)
    return (len(supported) * score - 1) / (len(supported) - 1)


def _share(part: _Part, total: float) -> _Part:
    if total == 0:
        raise ZeroDivisionError("sample_weight adds up to zero, so no share exists. Change it.")
    return part / total
