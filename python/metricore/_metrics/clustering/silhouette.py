"""The silhouette coefficient."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from metricore import _metricore
from metricore._core.errors import check_integer
from metricore._core.inputs import Numbers
from metricore._core.inputs.arrays import Array, raise_if_any
from metricore._core.results import Result, then
from metricore._metricore import clustering as _core
from metricore._metrics.clustering.distances import (
    DistanceArgument,
    as_booleans,
    native_distance,
    resolve,
    tile_function,
)
from metricore._metrics.clustering.family import declare_geometry
from metricore._metrics.clustering.points import (
    as_cluster_labels,
    as_points,
    for_core,
    require_finite,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def silhouette_samples(
    X: Any, labels: ArrayLike, *, metric: DistanceArgument = "euclidean", **kwds: Any
) -> Array:
    """The silhouette of each point: ``(b - a) / max(a, b)``.

    ``a`` is the point's mean distance to the rest of its cluster, and ``b`` the least of its mean
    distances to the other clusters. Memory is linear in the number of points.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The points, or with ``metric="precomputed"`` the square matrix of their distances. Points
        are read as float64, which rounds integers above ``2**53``. Distances must be from 0 to
        1e290. They need not be symmetric, and those that a sparse matrix lacks are zeros.
    labels : array-like of shape (n_samples,)
        The cluster of each point. There must be from 2 to ``n_samples - 1`` clusters.
    metric : str or callable, default="euclidean"
        A name that scikit-learn's ``pairwise_distances`` knows, or a symmetric function of two
        rows. A function is called once for each pair.
    **kwds
        Options of the distance, such as ``p`` for "minkowski". ``n_jobs`` and ``working_memory``
        are ignored: use `set_num_threads`.

    Returns
    -------
    ndarray of shape (n_samples,)
        From -1 to 1, in float64. A point that is alone in its cluster gets 0.

    Notes
    -----
    A point whose ``a`` and ``b`` are both 0 gets 0. A zero vector has a cosine distance of 1 from
    every other point. A silhouette near 0 has an error that is small beside ``a`` and ``b``, but
    not beside the result.

    The cost for ``n`` points, ``d`` features and ``k`` clusters depends on the distance:

    - Dense "euclidean", "manhattan", "chebyshev", their aliases, and "minkowski" with a ``p`` of 1,
      2 or infinity take ``n * n * d`` steps and a float64 copy of ``X``.
    - Dense "cosine" and "sqeuclidean" take ``n * k * d`` steps, and hold only centroids.
    - Sparse "euclidean", "manhattan", "cosine" and "sqeuclidean" take ``n`` times the stored
      entries, and two copies of ``X``.
    - "precomputed" takes ``n * n`` steps, 32 rows for each thread, and a copy of a sparse ``X``.
    - Other names, mostly computed by SciPy, and functions take ``n * n * d`` steps on one thread,
      and a float64 copy of ``X``. Of these, only functions take a sparse ``X``.

    Differences from scikit-learn:

    - Points far from the origin, such as timestamps, keep the digits of their distances.
      scikit-learn can give 0 for a true silhouette of 0.72.
    - Input of float32 is computed in float64. scikit-learn computes partly in float32, and may
      return it.
    - A distance of NaN, such as "correlation" with a constant row, raises ``ValueError``.
      scikit-learn gives silhouettes of 0.
    - A point's distance to itself is left out. scikit-learn counts one that comes from a function,
      or from rounding on a diagonal.
    - "sqeuclidean" works on a sparse ``X``. scikit-learn raises ``TypeError``.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.silhouette_samples([[0], [1], [5]], [0, 0, 1]).tolist()
    [0.8, 0.75, 0.0]
    """
    return _silhouettes(as_points(X), as_cluster_labels(labels), *resolve(metric, kwds))


def silhouette_score(
    X: Any,
    labels: ArrayLike,
    *,
    metric: DistanceArgument = "euclidean",
    sample_size: int | None = None,
    random_state: int | np.random.RandomState | None = None,
    **kwds: Any,
) -> float:
    """The mean of `silhouette_samples`.

    Parameters
    ----------
    X, labels, metric, **kwds
        As for `silhouette_samples`.
    sample_size : int, optional
        Use only this many points, drawn without replacement.
    random_state : int or RandomState, optional
        The source of that sample. A seed draws the same points as in scikit-learn.

    Returns
    -------
    float
        From -1 to 1. Higher is better.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.silhouette_score([[0], [1], [5], [7]], [0, 0, 1, 1]), 4)
    0.7203
    """
    metric, options = resolve(metric, kwds)
    if sample_size is not None:
        sample_size = check_integer("sample_size", sample_size, 1)
    if random_state is not None and not isinstance(random_state, np.random.RandomState):
        random_state = check_integer("random_state", random_state, 0, 2**32 - 1)
    points, clusters = as_points(X), as_cluster_labels(labels)
    if sample_size is None or not _shapes_fit(points, clusters, metric):  # The core will raise.
        return float(_silhouettes(points, clusters, metric, options).mean())

    require_finite(points)
    _metricore.require_finite(clusters, "labels")
    rows = _permutation(len(clusters), random_state)[:sample_size]
    sample = as_points(points[np.ix_(rows, rows)] if metric == "precomputed" else points[rows])
    try:
        return float(_silhouettes(sample, np.asarray(clusters)[rows], metric, options).mean())
    except ValueError as error:
        error.add_note(f"This is about the sample that sample_size={sample_size} drew.")
        raise


def _named_silhouette(X: Any, labels: Any, **options: Any) -> Result:
    points = as_booleans(as_points(X), options["metric"])
    return then(points, lambda own: silhouette_score(own, labels, **options))


declare_geometry(
    "silhouette_score",
    silhouette_score,
    "mean((b - a) / max(a, b))",
    _named_silhouette,
    range=(-1, 1),
    aliases=("silhouette",),
)


def _silhouettes(
    points: Any, labels: Numbers, metric: DistanceArgument, options: dict[str, Any]
) -> Array:
    if metric == "precomputed":
        silhouettes = _core.silhouettes(for_core(points), labels, None)
        _require_zero_diagonal(points)
        return silhouettes
    if (distance := native_distance(points, metric, options)) is not None:
        return _core.silhouettes(for_core(points, may_drop_features=True), labels, distance)
    require_finite(points)
    distances = tile_function(points, metric, options)
    return _core.silhouettes_by_callback(distances, labels, points.shape[0])


def _require_zero_diagonal(distances: Any) -> None:
    rounding = 100 * np.finfo(distances.dtype).eps if distances.dtype.kind == "f" else 0
    advice = "A point is at distance 0 from itself: call np.fill_diagonal(X, 0)."
    raise_if_any("X", distances.diagonal() > rounding, "non-zero diagonal", advice)


def _shapes_fit(points: Any, labels: Numbers, metric: DistanceArgument) -> bool:
    rows, columns = points.shape
    return bool(rows == len(labels) and (metric != "precomputed" or rows == columns))


def _permutation(size: int, random_state: int | np.random.RandomState | None) -> Array:
    if random_state is None:
        return np.random.permutation(size)  # noqa: NPY002 (np.random.seed must govern it)
    if isinstance(random_state, int):
        random_state = np.random.RandomState(random_state)
    return random_state.permutation(size)
