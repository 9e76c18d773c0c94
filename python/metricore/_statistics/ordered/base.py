"""What all ordered states share: a header, a shelf of piles, and the way to a result."""

from __future__ import annotations

import abc
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from metricore._core.inputs import Numbers
from metricore._core.inputs.arrays import refuse_any
from metricore._metricore import require_finite
from metricore._metricore import streaming as _core
from metricore._statistics.ordered import ranges
from metricore._statistics.ordered.header import Header
from metricore._statistics.ordered.piles import DType, Pile, Run, rows_fitting
from metricore._statistics.ordered.shelf import Shelf
from metricore._statistics.spill import Spill
from metricore._statistics.state import (
    Batch,
    Change,
    Pieces,
    State,
    Stored,
    StoredArray,
    require_stored,
)

if TYPE_CHECKING:
    from metricore._metrics.thresholds.rows import CoreRows
    from metricore._named.metric import SingleMetric

Piles: TypeAlias = Mapping[Hashable, Pile]

_FLOAT64 = np.dtype(np.float64)
_STORED_PIECE_BYTES = 8 << 20


class Lineup(NamedTuple):
    """One state's part of the work. All states with one header give the same task and keys."""

    task: ranges.Task
    contests: Mapping[Hashable, ranges.Contest]
    #: What needs no order, and is added up over the states.
    sums: tuple[float, ...] = ()


class Summary(NamedTuple):
    header: Header
    #: What the task made of each contest.
    results: Mapping[Hashable, Any]
    sums: tuple[float, ...] = ()


class PileShape(NamedTuple):
    dtype: DType
    #: That of one row.
    shape: tuple[int, ...]
    is_weighted: bool

    def rows_in(self, size: float) -> int:
        return rows_fitting(size, self.dtype, self.is_weighted, *self.shape)


class OrderedState(State):
    """`finish` reads only its summary, so an empty state can finish the work of others."""

    def __init__(self, metrics: Sequence[SingleMetric], spill: Spill) -> None:
        super().__init__(metrics, spill)
        #: None until there has been a row.
        self.header: Header | None = None
        self.shelf = Shelf(spill)

    @abc.abstractmethod
    def read(self, batch: Batch) -> tuple[Header, Piles]:
        """Check the rows, and copy what is kept of them."""

    @abc.abstractmethod
    def check(self, header: Header) -> None:
        """Refuse rows of this header if no further rows could make them acceptable."""

    @abc.abstractmethod
    def pile_shapes(self, header: Header) -> Mapping[Hashable, PileShape]:
        """The piles of a state with this header, in the order in which they are stored."""

    @abc.abstractmethod
    def line_up(self, header: Header, scratch: Spill) -> Lineup:
        """``header`` is that of all rows, of which this state may have some or none."""

    def prepare(self, batch: Batch) -> Change:
        header, piles = self.read(batch)
        header = self.joined(header)
        return self.shelf.prepare(piles).set(self, header=header)

    def prepare_merge(self, other: OrderedState) -> Change:
        if other.header is None:
            return Change()
        header = self.joined(other.header)
        return self.shelf.prepare_merge(other.shelf).set(self, header=header)

    def joined(self, more: Header) -> Header:
        before = self.header
        header = more if before is None else before.join(more)
        if before is None or header._replace(rows=before.rows, sums=before.sums) != before:
            self.check(header)
        return header

    def summarize(self) -> Any:
        assert self.header is not None
        with scratch_for(self.spill) as scratch:
            task, contests, sums = self.line_up(self.header, scratch)
            room = scratch if self.header.layout in ("classes", "labels") else self.spill
            results = {key: ranges.solve(task, contests[key], room) for key in contests}
        return Summary(self.header, results, sums)

    def store(self) -> Stored:
        assert self.header is not None
        arrays = {}
        for number, (key, shape) in enumerate(self.pile_shapes(self.header).items()):
            pile, rows = self.shelf[key], shape.rows_in(self._piece_bytes)
            values = pile.chunks(rows, shape.dtype, False)
            arrays[f"{number}/values"] = Pieces(shape.dtype, (c.values.ravel() for c in values))
            if shape.is_weighted:
                weights = (c.weights for c in pile.chunks(rows, shape.dtype, True))
                arrays[f"{number}/weights"] = Pieces(_FLOAT64, map(np.asarray, weights))
        return Stored(self.header.to_json(), arrays)

    def restore(self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray]) -> None:
        header = Header.from_json(fields)
        stored_values = sum(int(np.prod(array.shape)) for array in arrays.values())
        require_stored(header.columns <= max(stored_values, len(arrays)), "it lacks columns")
        require_stored(all(len(a.shape) == 1 for a in arrays.values()), "an array is not flat")
        self.check(header)
        shapes = self.pile_shapes(header)
        expected = sum(1 + shape.is_weighted for shape in shapes.values())
        require_stored(len(arrays) == expected, "its arrays do not match its classes")
        for number, (key, shape) in enumerate(shapes.items()):
            weights = arrays[f"{number}/weights"] if shape.is_weighted else None
            self._restore_pile(key, shape, arrays[f"{number}/values"], weights, header)
        self.header = header

    def close(self) -> None:
        self.shelf.clear()

    @property
    def _piece_bytes(self) -> float:
        return max(min(self.spill.row_bytes / 2, _STORED_PIECE_BYTES), ranges.LEAST_WORK_BYTES)

    def _restore_pile(
        self,
        key: Hashable,
        shape: PileShape,
        values: StoredArray,
        weights: StoredArray | None,
        header: Header,
    ) -> None:
        (size,), width = values.shape, int(np.prod(shape.shape))
        require_stored(values.dtype == shape.dtype, "some values are of the wrong type")
        require_stored(size % width == 0 and size // width <= header.rows, "it has stray values")
        require_stored(
            weights is None or (weights.dtype, weights.shape) == (_FLOAT64, (size // width,)),
            "some weights do not match their rows",
        )
        rows = shape.rows_in(self._piece_bytes)
        weight_pieces = None if weights is None else weights.pieces(rows)
        for piece in values.pieces(rows * width):
            require_finite(piece, "A stored array")
            row_weights = None if weight_pieces is None else next(weight_pieces)
            if row_weights is not None:
                require_finite(row_weights, "A stored array")
                is_signed = bool((row_weights < 0).any())
                require_stored(header.has_negative_weights >= is_signed, "a weight is negative")
            run = Run(piece.reshape(-1, *shape.shape), row_weights)
            self.shelf.prepare({key: Pile([run])}).commit()


def scratch_for(spill: Spill) -> Spill:
    """For `OrderedState.line_up`: the half of a limit that the states' own rows leave free."""
    return Spill(None if spill.limit is None else max(spill.limit // 2, 1), spill.parent)


def refuse_negative_weights(header: Header, weights: Numbers | None, advice: str) -> None:
    if header.has_negative_weights:
        refuse_any("sample_weight", np.asarray(weights) < 0, "negative", advice)


class Split(NamedTuple):
    negatives: Pile
    positives: Pile
    has_negative_weights: bool

    def describe(self, header: Header, weights: Numbers | None) -> Header:
        return header._replace(
            is_weighted=weights is not None,
            has_weight=bool(self.negatives.runs or self.positives.runs),
            has_negative_weights=self.has_negative_weights,
        )


def split_by_class(rows: CoreRows, dtype: DType) -> Split:
    """It checks and copies the rows, and leaves out those of zero weight."""
    values, weights, negatives, positives, has_negative_weights = _core.pile_by_class(rows, dtype)
    size = negatives + positives
    if weights is not None and size < len(values) * 0.9:
        values, weights = values[:size].copy(), weights[:size].copy()
    run = Run(values, weights)
    return Split(
        Pile([run.cut(0, negatives)]), Pile([run.cut(negatives, size)]), has_negative_weights
    )
