"""Scores that weigh the spread inside clusters against the distances between their centroids."""

from __future__ import annotations

from typing import TYPE_CHECKING

from metricore._metricore import clustering as _core
from metricore._metrics.clustering.family import declare_geometry
from metricore._metrics.clustering.points import as_cluster_labels, as_dense_points

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def calinski_harabasz_score(X: ArrayLike, labels: ArrayLike) -> float:
    """The variance ratio of ``n`` points in ``k`` clusters: ``(B / (k - 1)) / (W / (n - k))``.

    ``W`` sums the squared distance from each point to its centroid, and ``B`` that from each
    point's centroid to the mean of all points.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The points.
    labels : array-like of shape (n_samples,)
        The cluster of each point. There must be from 2 to ``n_samples - 1`` clusters.

    Returns
    -------
    float
        Higher is better. It is 1 where ``W`` is 0.

    Notes
    -----
    ``X`` is read twice, in place, as float64. The score does not depend on its scale.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.calinski_harabasz_score([[0], [2], [10], [12]], [0, 0, 1, 1])
    50.0
    """
    return _core.calinski_harabasz(as_dense_points(X), as_cluster_labels(labels))


declare_geometry(
    "calinski_harabasz_score", calinski_harabasz_score, "(between / (k - 1)) / (within / (n - k))"
)


def davies_bouldin_score(X: ArrayLike, labels: ArrayLike) -> float:
    """The mean over clusters ``i`` of the largest ``(s[i] + s[j]) / d[i, j]``.

    ``s`` is the mean Euclidean distance from a cluster's points to its centroid, and ``d`` the
    distance between two centroids. Clusters with the same centroid are not compared.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The points.
    labels : array-like of shape (n_samples,)
        The cluster of each point. There must be from 2 to ``n_samples - 1`` clusters.

    Returns
    -------
    float
        Lower is better, and 0 is the least.

    Notes
    -----
    ``X`` is read twice, in place, as float64. The score does not depend on its scale. scikit-learn
    gives 0 once the spreads are below 1e-8, and its squares overflow for very large coordinates.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.davies_bouldin_score([[0], [2], [10], [12]], [0, 0, 1, 1])
    0.2
    """
    return _core.davies_bouldin(as_dense_points(X), as_cluster_labels(labels))


declare_geometry(
    "davies_bouldin_score",
    davies_bouldin_score,
    "mean(max((spread_i + spread_j) / gap))",
    higher_is_better=False,
)
