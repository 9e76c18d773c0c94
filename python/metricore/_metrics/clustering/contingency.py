"""The contingency table: as the state behind the scores, and as a matrix for users."""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._core.errors import check_flag, check_real
from metricore._core.inputs import Coded, Numbers, as_numbers
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.sparse import copy_rows
from metricore._core.labels import is_sparse, numbers_of, sorted_classes
from metricore._core.results import warned
from metricore._metricore import clustering as _core
from metricore._metricore import labels as _labels
from metricore._statistics.labels.clusterings import as_labeling, count_clusters

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from metricore._metricore.clustering import Contingency

# Doubles hold every whole number up to here.
_LARGEST_TOTAL = 2**53

# This many int64 cells take 8 GiB.
_MOST_DENSE_CELLS = 2**30


def table_of_labels(labels_true: Any, labels_pred: Any) -> Contingency:
    table: Contingency = warned(count_clusters(labels_true, labels_pred))
    return table


def table_of_matrix(contingency: Any, *, only_proportions_matter: bool) -> Contingency:
    """From a dense or sparse matrix of counts."""
    matrix = contingency
    if not is_sparse(matrix):
        matrix = np.asarray(as_numbers(matrix, "contingency"))
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise ValueError(f"contingency has shape {matrix.shape}. Pass classes by clusters.")
    rows, columns, counts = _filled_cells(matrix)
    if (is_bad := ~np.isfinite(counts) | (counts < 0)).any():
        first = is_bad.argmax()
        raise ValueError(
            f"contingency has {counts[first]} at row {rows[first]}, column {columns[first]}. "
            "Pass counts that are finite and not negative."
        )
    if len(counts) == 0:
        raise ValueError("contingency is zero in every cell. A metric needs at least one row.")
    if counts.max() > _LARGEST_TOTAL or counts.sum() > _LARGEST_TOTAL or (counts % 1).any():
        if not only_proportions_matter:
            raise ValueError("contingency must hold whole numbers that add up to 2**53 at most.")
        shares = counts / counts.max()
        counts = np.rint(shares * (_LARGEST_TOTAL / 2 / shares.sum()))
        rows, columns, counts = rows[counts > 0], columns[counts > 0], counts[counts > 0]
    return _core.Contingency(rows, columns, counts, *matrix.shape)


def _filled_cells(matrix: Any) -> tuple[Array, Array, Array]:
    if not is_sparse(matrix):
        rows, columns = np.nonzero(matrix != 0)  # A copy: nonzero reads its input twice.
        return rows, columns, matrix[rows, columns].astype(np.float64)
    as_numbers(np.empty(0, matrix.dtype), "contingency")  # Rejects complex numbers.
    cells = copy_rows(matrix, "contingency", np.float64)
    cells.sum_duplicates()
    cells.eliminate_zeros()
    cells = cells.tocoo()
    return cells.row, cells.col, cells.data


def contingency_matrix(
    labels_true: ArrayLike,
    labels_pred: ArrayLike,
    *,
    eps: float | None = None,
    sparse: bool = False,
    dtype: DTypeLike = np.int64,
) -> Any:
    """How many rows each class shares with each cluster.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The class and the cluster of each row.
    eps : float, optional
        Added to every cell of a dense result.
    sparse : bool, default=False
        Return a SciPy CSR matrix, which needs memory only for the cells that have rows.
    dtype : dtype, default=np.int64
        The type of the counts. An integer type that cannot hold them is rejected.

    Returns
    -------
    ndarray or CSR matrix of shape (n_classes, n_clusters)
        Classes and clusters are in sorted order.

    Raises
    ------
    ValueError
        If a dense result would have more than ``2**30`` cells: pass ``sparse=True``. Also for a NaN
        label, which scikit-learn counts, and for an integer ``dtype`` that is too narrow, where
        scikit-learn wraps around.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.cluster.contingency_matrix(["cat", "cat", "dog", "dog"], [0, 1, 1, 1])
    array([[1, 1],
           [0, 2]])
    """
    sparse = check_flag("sparse", sparse)
    if eps is not None:
        check_real("eps", eps, 0, math.inf, "[)")
        if sparse:
            raise ValueError("eps would fill every cell of a sparse result. Pass only one of them.")
    truth = as_labeling(labels_true, "labels_true")
    prediction = as_labeling(labels_pred, "labels_pred")
    classes, clusters, rows, columns, counts = _labels.pair_table(
        numbers_of(truth), numbers_of(prediction), None, "labels_true", "labels_pred"
    )
    cells = _in_sorted_order(rows, truth, classes), _in_sorted_order(columns, prediction, clusters)
    shape = len(classes), len(clusters)
    counts = _converted(counts, np.dtype(np.float64 if dtype is None else dtype))
    if sparse:
        return _sparse_type()((counts, cells), shape=shape)
    if math.prod(shape) > _MOST_DENSE_CELLS:
        raise ValueError(
            f"labels_true and labels_pred make a table of {shape[0]:,} by {shape[1]:,}, and the "
            f"limit for a dense one is {_MOST_DENSE_CELLS:,} cells. Pass sparse=True."
        )
    matrix = np.zeros(shape, counts.dtype)
    matrix[cells] = counts
    return matrix if eps is None else matrix + eps


def _in_sorted_order(positions: Array, labels: Numbers | Coded, found: Array) -> Array:
    ranks = sorted_classes(labels, found)[1]
    return positions if ranks is None else ranks[positions]


def _converted(counts: Array, dtype: np.dtype[Any]) -> Array:
    if dtype.kind in "iu" and (largest := int(counts.max(initial=0))) > np.iinfo(dtype).max:
        raise ValueError(f"dtype is {dtype}, which cannot hold {largest}. Pass a wider type.")
    return counts.astype(dtype, copy=False)


def _sparse_type() -> Any:
    """The CSR type that scikit-learn's settings ask for, if it is loaded, or else its default."""
    import scipy.sparse

    sklearn = sys.modules.get("sklearn")
    wants_array = sklearn and sklearn.get_config().get("sparse_interface") == "sparray"
    return scipy.sparse.csr_array if wants_array else scipy.sparse.csr_matrix
