"""Reading ``X`` and ``labels``, for the scores that need no ground truth."""

from __future__ import annotations

from typing import Any

import numpy as np

from metricore import _metricore
from metricore._core.errors import DataConversionWarning, InvalidParameterError, warn
from metricore._core.inputs import Numbers, as_labels, as_numbers
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.sparse import copy_rows
from metricore._core.labels import is_sparse, numbers_of
from metricore._metricore import clustering as _core

# Each thread keeps a word per sparse feature. Beyond this many, unused features are dropped first.
_WIDEST_UNPACKED = 2**20


def as_cluster_labels(labels: Any) -> Numbers:
    data = numbers_of(as_labels(labels, "labels"))
    if data.shape[1:] == (1,):
        warn(
            "labels is a column vector. Pass a flat array, such as labels.ravel().",
            DataConversionWarning,
        )
    elif data.ndim != 1:
        raise ValueError(f"labels has shape {data.shape}. Pass a flat array, one label per row.")
    return data


def as_dense_points(X: Any) -> Array:
    if is_sparse(X):
        raise InvalidParameterError("X is a sparse matrix. Pass X.toarray().")
    points = np.asarray(as_numbers(X, "X"))
    if points.ndim == 1 and len(getattr(X, "shape", ())) == 2:  # A table of one column.
        points = points[:, None]
    _require_rows_of_features(points.shape)
    return points


def as_points(X: Any) -> Any:
    """An array, or a CSR matrix whose rows list each feature once and in order."""
    if not is_sparse(X):
        return as_dense_points(X)
    _require_rows_of_features(X.shape)
    as_numbers(np.empty(0, X.dtype), "X")  # Rejects complex numbers.
    points = copy_rows(X, "X")
    if not points.has_canonical_format:
        points = points.astype(np.float64)  # So that sums do not wrap.
        points.sum_duplicates()
    return points


def for_core(points: Any, *, may_drop_features: bool = False) -> Numbers | _core.SparsePoints:
    if isinstance(points, np.ndarray):
        return points
    features, width = points.indices, points.shape[1]
    if may_drop_features and width > max(len(features), _WIDEST_UNPACKED):
        used, features = np.unique(features, return_inverse=True)
        width = len(used)
    return _core.SparsePoints(points.indptr, features, points.data, width)


def require_finite(points: Any) -> None:
    checked = for_core(points)  # Sparse points are checked as they are copied.
    if isinstance(checked, np.ndarray):
        _metricore.require_finite(checked, "X")


def _require_rows_of_features(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or 0 in shape:
        raise ValueError(
            f"X has shape {shape}. Pass a row per point and a column per feature: "
            "X.reshape(-1, 1) for a single feature."
        )
