"""Scores from information theory. Logarithms are natural."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, Any

from metricore import _metricore
from metricore._core.errors import check_choice, check_real, warn
from metricore._core.inputs import as_labels
from metricore._core.labels import numbers_of
from metricore._metricore import clustering as _core
from metricore._metrics.clustering.contingency import table_of_labels, table_of_matrix
from metricore._metrics.clustering.entropies import AVERAGE_METHODS, Entropies
from metricore._metrics.clustering.family import declare_agreement
from metricore._metrics.declaration import Checks, Sampling

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


_CHECKS: Checks = {
    "average_method": partial(check_choice, "average_method", choices=AVERAGE_METHODS),
    "beta": partial(check_real, "beta", low=0, high=math.inf, brackets="[)"),
}
_declare = partial(declare_agreement, checks=_CHECKS, sampling=Sampling(runs_high=True))


def mutual_info_score(
    labels_true: ArrayLike | None, labels_pred: ArrayLike | None, *, contingency: Any = None
) -> float:
    """Mutual information: the sum of ``p(i, j) * log(p(i, j) / (p(i) * p(j)))``.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,), or None
        The class and the cluster of each row.
    contingency : array-like or sparse matrix of shape (n_classes, n_clusters), optional
        The rows in each class and cluster, or their shares. The labels are then ignored.

    Returns
    -------
    float
        In nats. It is exactly 0 for independent labelings.

    Raises
    ------
    ValueError
        If there are no rows.

    Notes
    -----
    It is computed as a sum of terms that are never negative, so it keeps its digits near
    independence.

    Fractions in ``contingency`` are taken as proportions, to ``2**-52`` of the total. scikit-learn
    truncates them.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.mutual_info_score([0, 0, 1, 1], [3, 3, 4, 4]), 4)
    0.6931
    >>> mc.mutual_info_score(None, None, contingency=[[1, 2], [3, 6]])
    0.0
    """
    if contingency is not None:
        return table_of_matrix(contingency, only_proportions_matter=True).information()[0]
    return _finish_mutual(table_of_labels(labels_true, labels_pred))


def _finish_mutual(table: Any) -> float:
    if table.total == 0:
        raise ValueError("labels_true is empty. Mutual information needs at least one row.")
    return float(table.information()[0])


_declare(
    "mutual_info_score",
    mutual_info_score,
    "H_true + H_pred - H_joint",
    _finish_mutual,
    range=(0, math.inf),
)


def normalized_mutual_info_score(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, average_method: str = "arithmetic"
) -> float:
    """Mutual information over the average entropy: ``MI / average(H(true), H(pred))``.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The class and the cluster of each row.
    average_method : {"min", "geometric", "arithmetic", "max"}, default="arithmetic"
        How the two entropies are averaged.

    Returns
    -------
    float
        From 0 to 1. The same grouping gives 1, even if it has a single group.

    Notes
    -----
    It is 0 if only one side has a single group.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.normalized_mutual_info_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.8
    """
    check_choice("average_method", average_method, AVERAGE_METHODS)
    return _finish_normalized(table_of_labels(labels_true, labels_pred), average_method)


def _finish_normalized(table: Any, average_method: str) -> float:
    return Entropies(*table.information()).normalized(average_method)


_declare(
    "normalized_mutual_info_score",
    normalized_mutual_info_score,
    "2 * MI / (H_true + H_pred)",
    _finish_normalized,
    aliases=("nmi",),
)


def adjusted_mutual_info_score(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, average_method: str = "arithmetic"
) -> float:
    """Mutual information, corrected for chance.

    ``(MI - E[MI]) / (average(H(true), H(pred)) - E[MI])``, where the expectation is over all orders
    of one labeling's rows.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The class and the cluster of each row.
    average_method : {"min", "geometric", "arithmetic", "max"}, default="arithmetic"
        How the two entropies are averaged.

    Returns
    -------
    float
        1 for the same grouping, and about 0 for unrelated ones. It can be negative.

    Notes
    -----
    It is 0 if only one side has a single group. If only one side has nothing but singletons, it is
    0, or 1 with ``average_method="min"``.

    Near 0, the score is the difference of two nearly equal numbers. Its error is then small beside
    those numbers, but not beside the result.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.adjusted_mutual_info_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.5714
    """
    check_choice("average_method", average_method, AVERAGE_METHODS)
    return _finish_adjusted(table_of_labels(labels_true, labels_pred), average_method)


def _finish_adjusted(table: Any, average_method: str) -> float:
    expected = Entropies(*table.expected_information())
    return Entropies(*table.information()).adjusted(expected, average_method)


_declare(
    "adjusted_mutual_info_score",
    adjusted_mutual_info_score,
    "(MI - expected(MI)) / ((H_true + H_pred) / 2 - expected(MI))",
    _finish_adjusted,
    range=(-math.inf, 1),
    aliases=("ami",),
    sampling=Sampling(),
)


def expected_mutual_information(contingency: Any, n_samples: int) -> float:
    """The mean mutual information over all orders of one labeling's rows.

    Parameters
    ----------
    contingency : array-like or sparse matrix of shape (n_classes, n_clusters)
        The rows in each class and cluster. Only its row and column totals matter. It must hold
        whole numbers, with a total of ``2**53`` at most.
    n_samples : int
        The total of the table. Any other value raises ``ValueError``, where scikit-learn gives a
        meaningless number.

    Returns
    -------
    float
        In nats.

    Notes
    -----
    The expectation is computed once for each distinct pair of a class size and a cluster size.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.cluster.expected_mutual_information([[2, 0], [0, 2]], 4), 4)
    0.231
    """
    table = table_of_matrix(contingency, only_proportions_matter=False)
    if n_samples != table.total:
        raise ValueError(f"n_samples is {n_samples!r}. Pass contingency's total, {table.total}.")
    return table.expected_information()[0]


def homogeneity_completeness_v_measure(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, beta: float = 1.0
) -> tuple[float, float, float]:
    """Homogeneity, completeness and V-measure, from one pass over the labels.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The class and the cluster of each row.
    beta : float, default=1.0
        How much more completeness counts than homogeneity in the V-measure.

    Returns
    -------
    tuple of three floats
        See `homogeneity_score`, `completeness_score` and `v_measure_score`.

    Notes
    -----
    The conditional entropies are sums of terms that are never negative. They keep their digits near
    perfect agreement, which gives exactly 1.

    Examples
    --------
    >>> import numpy as np
    >>> import metricore as mc
    >>> np.round(mc.homogeneity_completeness_v_measure([0, 0, 1, 1], [0, 0, 1, 2]), 4).tolist()
    [1.0, 0.6667, 0.8]
    """
    beta = check_real("beta", beta, 0, math.inf, "[)")
    entropies = Entropies(*table_of_labels(labels_true, labels_pred).information())
    return entropies.homogeneity_completeness_v_measure(beta)


def _finish_one_of_three(place: int, table: Any, beta: float = 1.0) -> float:
    return Entropies(*table.information()).homogeneity_completeness_v_measure(float(beta))[place]


def homogeneity_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """How far each cluster holds a single class: ``1 - H(true | pred) / H(true)``.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The class and the cluster of each row.

    Returns
    -------
    float
        From 0 to 1. It is 1 where there is only one class.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.homogeneity_score([0, 0, 1, 1], [0, 0, 1, 2])
    1.0
    """
    return homogeneity_completeness_v_measure(labels_true, labels_pred)[0]


_declare("homogeneity_score", homogeneity_score, "MI / H_true", partial(_finish_one_of_three, 0))


def completeness_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """How far each class lies in a single cluster: ``1 - H(pred | true) / H(pred)``.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The class and the cluster of each row.

    Returns
    -------
    float
        From 0 to 1. It is 1 where there is only one cluster.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.completeness_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.6667
    """
    return homogeneity_completeness_v_measure(labels_true, labels_pred)[1]


_declare("completeness_score", completeness_score, "MI / H_pred", partial(_finish_one_of_three, 1))


def v_measure_score(labels_true: ArrayLike, labels_pred: ArrayLike, *, beta: float = 1.0) -> float:
    """The harmonic mean of homogeneity and completeness: ``(1 + beta) * h * c / (beta * h + c)``.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The class and the cluster of each row.
    beta : float, default=1.0
        How much more completeness counts than homogeneity.

    Returns
    -------
    float
        From 0 to 1.

    Notes
    -----
    With ``beta=0`` it is the homogeneity. If the completeness is then 0, scikit-learn raises
    ``ZeroDivisionError``.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.v_measure_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.8
    """
    return homogeneity_completeness_v_measure(labels_true, labels_pred, beta=beta)[2]


_declare(
    "v_measure_score",
    v_measure_score,
    "(1 + beta) * MI / (H_true + beta * H_pred)",
    partial(_finish_one_of_three, 2),
)


def entropy(labels: ArrayLike) -> float:
    """The entropy of a labeling: the sum of ``-p * log(p)``. Deprecated, as in scikit-learn.

    Parameters
    ----------
    labels : array-like of shape (n_samples,)
        The group of each row.

    Returns
    -------
    float
        In nats. By scikit-learn's convention it is 1 where there are no rows.
    """
    warn("entropy is deprecated. Call mutual_info_score(labels, labels) instead.", FutureWarning)
    column = numbers_of(as_labels(labels, "labels"))
    _metricore.require_finite(column, "labels")
    table = _core.contingency_of_labels(column, column)[0]
    return table.information()[0] if table.total else 1.0
