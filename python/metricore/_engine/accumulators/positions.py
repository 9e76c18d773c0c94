"""Sequences, masks and score maps as rows: one for each position that is not ignored.

Only the shapes and the settings decide how a batch is read, and never its values. Where
it could be read in two ways, that is an error.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from metricore._core.columns import Column, rows_at
from metricore._core.errors import InputError
from metricore._core.inputs import Coded
from metricore._core.inputs.arrays import Array, is_one_column
from metricore._core.labels import is_sparse
from metricore._statistics.base import Batch

if TYPE_CHECKING:
    from metricore._engine.accumulators.settings import Settings
    from metricore._engine.single import SingleMetric

Shape: TypeAlias = tuple[int, ...]

_FEWEST_ONE_HOT = 64
_IGNORED_EVENTS = (
    "y_true has times and events, and ignore_index is for one value in each row. Take the padded "
    "rows out of the batch."
)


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


def as_rows(batch: Batch, settings: Settings) -> tuple[Batch, Origin]:
    is_flat = not _has_positions(batch, settings)
    if is_flat and settings.ignore_index is None:
        return batch, Origin()
    if is_sparse(batch.y_true) or is_sparse(batch.y_pred):
        raise ValueError("ignore_index is for dense arrays, and this batch is sparse. Convert it.")
    kept = _kept_rows(batch.y_true, settings.ignore_index)
    if is_flat:
        if kept is not None and not is_one_column(batch.y_true):
            has_events = any(metric.spec.declaration.takes_risks for metric in settings.members)
            raise ValueError(_IGNORED_EVENTS if has_events else _mismatch(batch))
        return Batch(*(rows_at(column, kept) for column in batch)), Origin((), kept)
    _require_groups(batch, settings.members)
    if (axis := _class_axis(batch)) is None:
        _require_no_labels(batch, settings)
    return _flattened(batch, axis, kept), Origin(batch.y_true.shape, kept)


def _has_positions(batch: Batch, settings: Settings) -> bool:
    """Two matrices have labels or outputs as their columns, unless single cells are left out."""
    shape = batch.y_true.shape
    if batch.y_pred.ndim > 2:
        return True
    if len(shape) != 2 or shape[1] == 1 or batch.y_pred.shape != shape:
        return False
    has_mask = batch.sample_weight is not None and batch.sample_weight.shape == shape
    return settings.ignore_index is not None or (has_mask and not _have_groups(settings.members))


def _kept_rows(y_true: Column, ignore_index: int | None) -> Array | None:
    if ignore_index is None or isinstance(y_true, Coded):
        return None
    kept = np.flatnonzero(np.asarray(y_true) != ignore_index)
    return None if len(kept) == math.prod(y_true.shape) else kept


def _require_no_labels(batch: Batch, settings: Settings) -> None:
    """There is a score for each entry of ``y_true``, one of whose axes may be that of labels."""
    shape = batch.y_pred.shape
    if len(shape) > 2 and 1 in (shape[1], shape[-1]):
        return  # That is the axis.
    for metric in settings.members:
        if _averages_labels(metric, settings.from_logits, len(shape) == 2):
            raise ValueError(
                f"y_true and y_pred have shape {shape}. An axis may be that of labels, over which "
                f"{metric.name} would average. If all are of positions, flatten both. For labels, "
                "pass (rows, labels), and leave out no single cells."
            )
    if _is_one_hot(batch.y_true):
        raise ValueError(
            f"y_true has shape {shape} and looks one-hot, but each entry would be a row. Pass the "
            "numbers of the classes or, if it is a mask, flatten both."
        )


def _averages_labels(metric: SingleMetric, from_logits: bool, is_matrix: bool) -> bool:
    """Predicted labels are classes. Beyond two axes, a default average does not ask for labels."""
    if metric.input == "labels" and not from_logits:
        return False
    # Of scores, the micro average is the value of all cells. Of their decisions, it is not.
    is_decided = metric.spec.declaration.input == "labels"
    average = (metric.spec.all_options if is_matrix else metric.spec.options).get(
        "average", "binary"
    )
    return average != "binary" and (is_decided or average != "micro")


def _is_one_hot(y_true: Column) -> bool:
    """Along its last or second axis, and with too many entries for that to be chance."""
    if isinstance(y_true, Coded) or (marks := np.asarray(y_true)).size < _FEWEST_ONE_HOT:
        return False
    ones = np.count_nonzero(marks)
    return any(
        ones * marks.shape[axis] == marks.size > ones and (marks.sum(axis) == 1).all()
        for axis in (1, -1)
    )


def _have_groups(metrics: Sequence[SingleMetric]) -> bool:
    return any(metric.state == "grouped" for metric in metrics)


def _require_groups(batch: Batch, metrics: Sequence[SingleMetric]) -> None:
    """Flattening would make one query of all."""
    if batch.group is None and _have_groups(metrics):
        raise ValueError(
            f"y_true has shape {batch.y_true.shape}, and its positions become rows. Pass group= "
            "with the id of each query, so that ranking metrics can tell them apart."
        )


def flattened(batch: Batch) -> Batch:
    """With a row for each entry of ``y_true``."""
    return _flattened(batch, _class_axis(batch), None)


def _flattened(batch: Batch, axis: int | None, kept: Array | None) -> Batch:
    """``axis`` is that of the classes, and ``kept`` numbers the entries that stay, if not all."""
    y_true, y_pred, weights, group = batch
    shape = y_true.shape

    def flat(values: Array) -> Array:
        return values.reshape(-1) if kept is None else values.take(kept)

    def by_class(scores: Array) -> Array:
        moved = scores if axis == scores.ndim - 1 else np.moveaxis(scores, 1, -1)
        if kept is not None and not moved.flags.c_contiguous:  # Reshaping would be a second copy.
            return moved[np.unravel_index(kept, moved.shape[:-1])]
        rows = moved.reshape(math.prod(shape), moved.shape[-1])
        return rows if kept is None else rows.take(kept, axis=0)

    def by_position(name: str, column: Any) -> Any:
        """One value may serve all positions of an example."""
        if column is None:
            return None
        if _without_ones(column.shape) == _without_ones(shape):
            return _applied(flat, column)
        if math.prod(column.shape) != len(column):
            raise ValueError(
                f"{name} has shape {column.shape}, and y_true has {shape}. Pass one value for each "
                "position, or for each example."
            )
        return _applied(lambda values: flat(np.repeat(values, math.prod(shape[1:]))), column)

    return Batch(
        _applied(flat, y_true),
        _applied(flat if axis is None else by_class, y_pred),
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
