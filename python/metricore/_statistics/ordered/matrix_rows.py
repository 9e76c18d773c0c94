"""The rows of a state that has a column of scores per class, or per label.

Whole rows are kept in their order of arrival, since a column's class may be known only at the end.
Beside the partition of scores is one of the truth. It has the indicators of the labels, or else one
column with the place of each row's class among the header's.
"""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels, as_classes, describe, distinct_entries
from metricore._metricore import require_finite
from metricore._metricore.streaming import lasting_array
from metricore._statistics.base import Batch
from metricore._statistics.ordered.base import PartitionsByKey, PartitionShape
from metricore._statistics.ordered.buffer import RangeStore
from metricore._statistics.ordered.columns import (
    Sweeping,
    finite_row_weights,
    has_several_columns,
    label_indicators,
    require_class_per_column,
    require_probabilities,
    sweep_columns,
)
from metricore._statistics.ordered.header import Header, exact_types
from metricore._statistics.ordered.ranges import work_bytes
from metricore._statistics.ordered.runs import DType, Partition, Run, rows_fitting
from metricore._statistics.store.spill import Spill

# Partition keys. They are tuples so that they cannot collide with a class.
SCORES, TRUTH = ("scores",), ("truth",)


def read(
    hows: Sequence[Sweeping], batch: Batch, scores: Array, known: Sequence[Any]
) -> tuple[Header, PartitionsByKey]:
    """``known`` are the classes of earlier rows."""
    if scores.shape[1] == 0:
        raise ValueError(f"y_pred is empty: its shape is {scores.shape}. Pass columns of scores.")
    is_two_classes = scores.shape[1] == 2 and not has_several_columns(batch.y_true)
    for how in hows:
        if is_two_classes or not how.takes_matrix:
            sweep_columns(how, batch.y_true, scores, None)  # Raises: it needs one column.
    require_finite(scores, "y_score")
    header = Header("classes", scores.shape[1], exact_types(scores), len(scores))
    weights = None
    if batch.sample_weight is not None:
        weights = finite_row_weights(batch.sample_weight, len(scores)).astype(np.float64)
        signs = {"has_weight": bool(weights.any()), "has_negative_weights": bool(weights.min() < 0)}
        header = header._replace(is_weighted=True, **signs)  # type: ignore[arg-type]
    if has_several_columns(batch.y_true):
        indicators = label_indicators(batch.y_true, scores)
        values = distinct_entries(indicators, "y_true")
        if not {*values.tolist()} <= {-1, 0, 1}:
            raise ValueError(f"y_true holds {describe(values)}. Mark the labels that apply with 1.")
        rows = Run(_copy_of(scores, header.dtype), weights)
        partitions: PartitionsByKey = {
            SCORES: Partition([rows]),
            TRUTH: Partition([Run(indicators == 1)]),
        }
        return header._replace(layout="labels", classes=tuple(values.tolist())), partitions

    target = Labels(batch.y_true, "y_true").require_classes()
    for how in hows:
        how.check_class_columns(header.columns, header.is_weighted)
        if how.labels is not None:
            target.codes(as_classes(how.labels))
    if any(how.needs_probabilities for how in hows):
        require_probabilities(scores)
    if len(target.classes) > header.columns:
        require_class_per_column("y_true", len(target.classes), header.columns)
    header = header._replace(classes=tuple(target.classes.tolist()))
    places = _places(header, known)[target.codes().to_array()]
    return header, with_classes(Run(_copy_of(scores, header.dtype), weights), places)


def _copy_of(scores: Array, dtype: DType) -> Array:
    """In the core's memory, whose large pages are quicker to fill than NumPy's."""
    copy = lasting_array(scores.size, dtype).reshape(scores.shape)
    copy[...] = scores
    return copy


def with_classes(rows: Run, places: Array) -> PartitionsByKey:
    # As a matrix, since the store would scatter a flat column by its values.
    return {SCORES: Partition([rows]), TRUTH: Partition([Run(places[:, None])])}


def truth_dtype(header: Header) -> DType:
    return np.dtype(bool) if header.layout == "labels" else np.min_scalar_type(header.columns)


def _places(header: Header, known: Sequence[Any]) -> Array:
    """Those of the header's classes, where the new ones follow the ``known`` ones."""
    place_of = {label: place for place, label in enumerate(known)}
    places = [place_of.setdefault(label, len(place_of)) for label in header.classes]
    return np.array(places).astype(truth_dtype(header))


def stored_shapes(header: Header) -> Mapping[Hashable, PartitionShape]:
    """The rows of each class are stored apart, and so need no truth."""
    scores = PartitionShape(header.dtype, (header.columns,), header.is_weighted)
    if header.layout == "classes":
        return dict.fromkeys(header.classes, scores)
    return {SCORES: scores, TRUTH: PartitionShape(np.dtype(bool), scores.shape, False)}


class MatrixBlock(NamedTuple):
    truth: Array
    scores: Array
    weights: Array | None


class MatrixRows(NamedTuple):
    """One state's rows. ``header`` may describe those of other states too."""

    header: Header
    #: Those that the truth refers to.
    classes: Sequence[Any]
    buffer: RangeStore

    def blocks(self, size: float) -> Iterator[MatrixBlock]:
        """Each has up to ``size`` bytes of scores and weights."""
        header = self.header
        rows = rows_fitting(size, header.dtype, header.is_weighted, header.columns)
        truths = self.buffer[TRUTH].chunks(rows, truth_dtype(header), False)
        chunks = self.buffer[SCORES].chunks(rows, header.dtype, header.is_weighted)
        for truth, chunk in zip(truths, chunks, strict=True):
            yield MatrixBlock(truth.values, *chunk)

    def by_class(self, scratch: Spill) -> RangeStore:
        """A copy with a partition for each class."""
        regrouped = RangeStore(scratch)
        for truth, scores, weights in self.blocks(work_bytes(scratch) / 2):
            order = truth[:, 0].argsort(kind="stable")
            rows = Run(scores.take(order, axis=0), None if weights is None else weights[order])
            sizes = np.bincount(truth[:, 0], minlength=len(self.classes))
            spans = zip(
                self.classes, itertools.pairwise([0, *sizes.cumsum().tolist()]), strict=True
            )
            regrouped.prepare({own: Partition([rows.cut(*ends)]) for own, ends in spans}).commit()
        return regrouped

    def following(self, known: Sequence[Any], spill: Spill) -> PartitionsByKey:
        """For a merge into a state with the classes ``known``. The scores are shared."""
        places, renumbered = _places(self.header, known), RangeStore(spill)
        rows = rows_fitting(work_bytes(spill), np.dtype(np.intp), False)
        for truth, _ in self.buffer[TRUTH].chunks(rows, places.dtype, False):
            renumbered.prepare({TRUTH: Partition([Run(places[truth])])}).commit()
        scores = Partition(run.borrowed(spill) for run in self.buffer[SCORES].runs)
        return {SCORES: scores, TRUTH: renumbered[TRUTH]}
