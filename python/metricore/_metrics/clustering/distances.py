"""From a ``metric`` and its options to one of the core's distances, or to a function for tiles."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from metricore._core.errors import DataConversionWarning, raise_bad_parameter
from metricore._core.inputs.arrays import Array
from metricore._core.labels import is_sparse
from metricore._core.results import Diagnostic, Result, diagnosed, warned
from metricore._metricore import clustering as _core
from metricore._metrics.clustering.points import require_finite

DistanceArgument: TypeAlias = "str | Callable[..., float]"

#: The distance matrix between two sets of points, which may be the same object.
_Pairwise: TypeAlias = Callable[[Any, Any], Array]

_ALIASES = {"l1": "cityblock", "manhattan": "cityblock", "l2": "euclidean", "matching": "hamming"}
_NATIVE = {
    "euclidean": _core.Distance.euclidean,
    "nan_euclidean": _core.Distance.euclidean,  # X holds no NaN.
    "sqeuclidean": _core.Distance.squared,
    "cityblock": _core.Distance.manhattan,
    "chebyshev": _core.Distance.chebyshev,
    "cosine": _core.Distance.cosine,
}
_MINKOWSKI = {1: "cityblock", 2: "euclidean", math.inf: "chebyshev"}
_BOOLEAN = {"dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"}
_OTHER = {
    *("braycurtis", "canberra", "correlation", "hamming", "haversine", "mahalanobis"),
    *("minkowski", "precomputed", "seuclidean", "wminkowski"),
}
_NAMES = sorted({*_ALIASES, *_NATIVE, *_BOOLEAN, *_OTHER})

# These tune how scikit-learn computes, and change no distance.
_IGNORED_OPTIONS = ("n_jobs", "working_memory", "ensure_all_finite")


def resolve(
    metric: DistanceArgument, options: dict[str, Any]
) -> tuple[DistanceArgument, dict[str, Any]]:
    """The plainest name for the same distance, and the options that it still needs."""
    options = {name: value for name, value in options.items() if name not in _IGNORED_OPTIONS}
    if callable(metric):
        return metric, options
    if not isinstance(metric, str) or metric not in _NAMES:
        raise_bad_parameter(
            "metric", metric, "a function, or one of " + ", ".join(map(repr, _NAMES))
        )
    metric = _ALIASES.get(metric, metric)
    if metric == "minkowski" and options.keys() <= {"p"} and options.get("p", 2) in _MINKOWSKI:
        return _MINKOWSKI[options.get("p", 2)], {}
    if metric == "euclidean" and options.keys() == {"squared"}:
        return "sqeuclidean" if options["squared"] else metric, {}
    if metric in _NATIVE and metric != "nan_euclidean" and (unknown := options.keys() - {"w"}):
        raise TypeError(f"metric={metric!r} has no option {min(unknown)!r}. Leave it out.")
    return metric, options


def native_distance(
    points: Any, metric: DistanceArgument, options: dict[str, Any]
) -> _core.Distance | None:
    if callable(metric) or options or (metric == "chebyshev" and is_sparse(points)):
        return None
    return _NATIVE.get(metric)


def tile_function(
    points: Any, metric: DistanceArgument, options: dict[str, Any]
) -> Callable[[Array, Array], Array]:
    """A function from two sets of row numbers to the distances between those rows."""
    if callable(metric):
        pairwise: _Pairwise = functools.partial(_call_for_each_pair, metric, options)
    else:
        points = _prepared(points, metric)
        pairwise = _named_pairwise(points, metric, options)

    def distances(rows: Array, columns: Array) -> Array:
        first = points[rows]
        tile = pairwise(first, first if rows[0] == columns[0] else points[columns])
        if not np.isfinite(tile).all():
            row, column = np.argwhere(~np.isfinite(tile))[0]
            raise ValueError(
                f"metric gives {tile[row, column]} between rows {rows[row]} and "
                f"{columns[column]} of X. Remove those rows, or choose another metric."
            )
        return tile

    return distances


def _prepared(points: Any, metric: str) -> Array:
    if is_sparse(points):
        raise TypeError(f"X is sparse, which metric={metric!r} cannot read. Pass X.toarray().")
    if metric == "haversine" and points.shape[1] != 2:
        raise ValueError(
            f"X has {points.shape[1]} columns. Pass latitude and longitude in radians."
        )
    if metric not in _BOOLEAN:
        return np.ascontiguousarray(points, np.float64)
    return np.ascontiguousarray(warned(as_booleans(points, metric)), bool)


def as_booleans(points: Any, metric: Any) -> Result:
    """Converts the points to booleans, with a warning, if the metric compares booleans."""
    if (
        not isinstance(metric, str)
        or metric not in _BOOLEAN
        or is_sparse(points)
        or points.dtype == bool
    ):
        return points
    require_finite(points)
    text = f"metric={metric!r} compares booleans, so X is read as X != 0."
    return diagnosed(points != 0, Diagnostic(text, DataConversionWarning))


def _named_pairwise(points: Array, metric: str, options: dict[str, Any]) -> _Pairwise:
    if metric == "haversine":
        return functools.partial(_great_circle, **options)
    if metric == "nan_euclidean":
        return functools.partial(_euclidean_with_gaps, **options)
    # SciPy would estimate these anew from each tile.
    if metric == "seuclidean" and "V" not in options:
        options = {**options, "V": points.var(axis=0, ddof=1)}
    if metric == "mahalanobis" and "VI" not in options:
        options = {**options, "VI": np.linalg.inv(np.atleast_2d(np.cov(points, rowvar=False)))}
    from scipy.spatial.distance import cdist, pdist, squareform

    def pairwise(first: Array, second: Array) -> Any:
        if first is second:
            return squareform(pdist(first, metric, **options))
        return cdist(first, second, metric, **options)

    return pairwise


def _call_for_each_pair(
    metric: Callable[..., float], options: dict[str, Any], first: Any, second: Any
) -> Array:
    def rows_of(points: Any) -> list[Any]:
        if isinstance(points, np.ndarray):
            return list(points)
        return [points[[row]] for row in range(points.shape[0])]

    rows, columns = rows_of(first), rows_of(second)
    tile = np.zeros((len(rows), len(columns)))
    for i, row in enumerate(rows):
        for j in range(i + 1 if first is second else 0, len(columns)):
            tile[i, j] = metric(row, columns[j], **options)
    return tile + tile.T if first is second else tile


def _great_circle(first: Array, second: Array) -> Array:
    latitudes, longitudes = (
        np.sin(np.subtract.outer(first[:, axis], second[:, axis]) / 2) ** 2 for axis in (0, 1)
    )
    haversine = latitudes + np.outer(np.cos(first[:, 0]), np.cos(second[:, 0])) * longitudes
    angles: Array = 2 * np.arcsin(np.sqrt(haversine.clip(0, 1)))
    return angles


def _euclidean_with_gaps(
    first: Array,
    second: Array,
    *,
    missing_values: float = math.nan,
    squared: bool = False,
    copy: bool = True,
) -> Array:
    """The distance over the features that both points have, scaled up to all features."""
    squares, present = np.zeros((2, len(first), len(second)))
    for x, y in zip(first.T, second.T, strict=True):
        both = np.outer(x != missing_values, y != missing_values)
        squares += np.where(both, np.subtract.outer(x, y), 0) ** 2
        present += both
    with np.errstate(invalid="ignore"):
        squares = squares / present * first.shape[1]
    if first is second:
        np.fill_diagonal(squares, 0)
    distances: Array = squares if squared else np.sqrt(squares)
    return distances
