"""Sequences, masks and score maps as rows: one for each position that is not ignored.

Only the shapes and the settings decide how a batch is read, and never its values.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from metricore._core.columns import rows_at
from metricore._core.errors import InputError
from metricore._core.inputs import Coded
from metricore._core.inputs.arrays import Array
from metricore._core.labels import is_sparse
from metricore._statistics.base import Batch

if TYPE_CHECKING:
    from metricore._engine.single import SingleMetric

Shape: TypeAlias = tuple[int, ...]


class Origin(NamedTuple):
    """Where the rows of a batch are in the user's arrays."""

    #: That of ``y_true``, if it was flattened.
    shape: Shape = ()
    #: The number that each row had, if some were dropped.
    kept: Array | None = None

    def keeping(self, rows: Array | None) -> Origin:
        if rows is None:
            return self
        return self._replace(kept=rows if self.kept is None else self.kept[rows])

    def locate(self, error: InputError) -> None:
        if self.kept is not None:
            error.rows = tuple(int(self.kept[row]) for row in error.rows)
        if self.shape and len(error.rows) == 1:
            position = tuple(map(int, np.unravel_index(error.rows[0], self.shape)))
            error.place = f"position {position}"
            error.place += "" if error.column is None else f", class {error.column}"


def as_rows(
    batch: Batch, metrics: Sequence[SingleMetric], ignore_index: int | None
) -> tuple[Batch, Origin]:
    origin = Origin()
    if batch.y_pred.ndim > 2 or (ignore_index is not None and _is_padded(batch, metrics)):
        _require_groups(batch, metrics)
        batch, origin = flattened(batch), Origin(batch.y_true.shape)
    if ignore_index is None or isinstance(batch.y_true, Coded):
        return batch, origin
    is_kept = np.asarray(batch.y_true) != ignore_index
    if is_kept.all():
        return batch, origin
    if is_kept.size != len(is_kept):
        raise ValueError(_mismatch(batch))
    kept = np.flatnonzero(is_kept)
    return Batch(*(rows_at(column, kept) for column in batch)), origin.keeping(kept)


def _is_padded(batch: Batch, metrics: Sequence[SingleMetric]) -> bool:
    """Whether two matrices hold sequences. Without ``ignore_index``, their columns are labels."""
    if is_sparse(batch.y_true) or is_sparse(batch.y_pred):
        raise ValueError("ignore_index is for dense arrays, and this batch is sparse. Convert it.")
    if batch.y_true.shape != batch.y_pred.shape or batch.y_true.ndim != 2:
        return False
    if batch.y_true.shape[1] == 1:
        return False
    if by_label := next(filter(_averages_labels, metrics), None):
        raise ValueError(
            f"y_true and y_pred have shape {batch.y_true.shape}. Their columns may be labels, over "
            f"which {by_label.name} would average, or positions. For positions, flatten both. For "
            "labels, leave ignore_index out, or give each label an accumulator of its own."
        )
    return True


def _averages_labels(metric: SingleMetric) -> bool:
    """Of scores, the micro average is the value of all cells. Of their decisions, it is not."""
    pooled = ("binary",) if metric.threshold is not None else ("binary", "micro")
    return (
        metric.input != "labels" and metric.spec.all_options.get("average", "binary") not in pooled
    )


def _require_groups(batch: Batch, metrics: Sequence[SingleMetric]) -> None:
    """Flattening would make one query of all."""
    if batch.group is None and any(metric.state == "grouped" for metric in metrics):
        raise ValueError(
            f"y_true has shape {batch.y_true.shape}, and its positions become rows. Pass group= "
            "with the id of each query, so that ranking metrics can tell them apart."
        )


def flattened(batch: Batch) -> Batch:
    """With a row for each entry of ``y_true``."""
    y_true, y_pred, weights, group = batch
    shape, axis = y_true.shape, _class_axis(batch)
    rows = math.prod(shape)

    def by_class(scores: Array) -> Array:
        classes = () if axis is None else (scores.shape[axis],)
        return np.moveaxis(scores, axis or -1, -1).reshape(rows, *classes)

    def by_position(name: str, column: Any) -> Any:
        """One value may serve all positions of an example."""
        if column is None:
            return None
        if _without_ones(column.shape) == _without_ones(shape):
            return _applied(np.ravel, column)
        if math.prod(column.shape) != len(column):
            raise ValueError(
                f"{name} has shape {column.shape}, and y_true has {shape}. Pass one value for each "
                "position, or for each example."
            )
        return _applied(lambda values: np.repeat(values, math.prod(shape[1:])), column)

    return Batch(
        _applied(np.ravel, y_true),
        _applied(by_class, y_pred),
        by_position("sample_weight", weights),
        by_position("group", group),
    )


def _class_axis(batch: Batch) -> int | None:
    """None where ``y_pred`` has one value for each position.

    With three axes the classes come last. Otherwise a batch that is padded to as many positions as
    there are classes could be read either way.
    """
    truth, scores = batch.y_true.shape, batch.y_pred.shape
    if _without_ones(truth) == _without_ones(scores):
        return None
    axes = []
    for axis in (1, len(scores) - 1):
        before, after = scores[:axis], scores[axis + 1 :]
        may_lack_it = len(scores) > 3 or not after
        if truth == (*before, 1, *after) or (may_lack_it and truth == (*before, *after)):
            axes.append(axis)
    if len(axes) > 1:
        raise ValueError(
            f"y_pred has shape {scores}, so its classes may be on the second axis or on the last. "
            "Reshape it to (rows, classes), and flatten y_true."
        )
    if not axes:
        raise ValueError(_mismatch(batch))
    return axes[0]


def _mismatch(batch: Batch) -> str:
    return (
        f"y_true has shape {batch.y_true.shape}, and y_pred has {batch.y_pred.shape}. Give y_pred "
        "the same shape, with the classes on a last axis if it has a score for each. Those of "
        "images may also be on the second."
    )


def _without_ones(shape: Shape) -> Shape:
    return tuple(length for length in shape if length != 1)


def _applied(function: Any, column: Any) -> Any:
    if isinstance(column, Coded):
        return column.with_codes(function(column.codes))
    return function(np.asarray(column))
