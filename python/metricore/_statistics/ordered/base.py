"""What all ordered states share: a header, a row store, and the way to a result."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np

from metricore._core.inputs import Numbers
from metricore._core.inputs.arrays import raise_if_any
from metricore._metricore import require_finite
from metricore._metricore import streaming as _core
from metricore._statistics.base import Batch, Need, Statistic
from metricore._statistics.change import Change
from metricore._statistics.domain import LARGEST_WHOLE, Allowed
from metricore._statistics.ordered import ranges
from metricore._statistics.ordered.buffer import RangeStore
from metricore._statistics.ordered.header import Header
from metricore._statistics.ordered.runs import DType, Partition, Run, rows_fitting
from metricore._statistics.store.spill import Spill
from metricore._statistics.stored.form import Pieces, Stored, StoredArray, require_stored

if TYPE_CHECKING:
    from metricore._metricore.thresholds import CoreRows

PartitionsByKey: TypeAlias = Mapping[Hashable, Partition]

_FLOAT64 = np.dtype(np.float64)
_STORED_PIECE_BYTES = 8 << 20
_THINNED_ROWS = 2048


class TaskInput(NamedTuple):
    """One state's part of the work. All states with one header give the same task and keys."""

    task: ranges.RangeTask
    problems: Mapping[Hashable, ranges.BinaryProblem]
    #: Totals that do not depend on the order of the rows, and are added up over the states.
    sums: tuple[float, ...] = ()


class Reduced(NamedTuple):
    header: Header
    #: The task's result for each problem.
    results: Mapping[Hashable, Any]
    sums: tuple[float, ...] = ()
    names: Sequence[str] = ()


class PartitionShape(NamedTuple):
    dtype: DType
    #: The shape of one row.
    shape: tuple[int, ...]
    is_weighted: bool

    def rows_in(self, size: float) -> int:
        return rows_fitting(size, self.dtype, self.is_weighted, *self.shape)


class OrderedStatistic(Statistic):
    """`summary` reads only a `Reduced`, so an empty state can finalize the results of others."""

    kind = "ordered"
    #: How many rows each one that it keeps stands for. See `thinned`.
    stride = 1

    def __init__(self, needs: Sequence[Need], spill: Spill) -> None:
        super().__init__(needs, spill)
        #: None until there has been a row.
        self.header: Header | None = None
        self.buffer = RangeStore(spill)

    def read(self, batch: Batch) -> tuple[Header, PartitionsByKey]:
        """Check the rows, and copy what is kept of them."""
        raise NotImplementedError

    def check(self, header: Header) -> None:
        """Raises if rows with this header are invalid, whatever rows may follow."""
        raise NotImplementedError

    def partition_shapes(self, header: Header) -> Mapping[Hashable, PartitionShape]:
        """The stored partitions of a state with this header, in their order."""
        raise NotImplementedError

    def rows_to_store(self) -> RangeStore:
        """With the keys of `partition_shapes`."""
        return self.buffer

    def restored_rows(self, key: Hashable, run: Run, header: Header) -> PartitionsByKey:
        """What to keep of some rows of a stored partition."""
        return {key: Partition([run])}

    def input_for(self, header: Header, scratch: Spill, names: Sequence[str]) -> TaskInput:
        """``header`` describes the rows of all states, of which this one may have some or none."""
        raise NotImplementedError

    def prepare(self, batch: Batch) -> Change:
        header, partitions = self.read(batch)
        header = self.joined(header)
        return self.buffer.prepare(partitions).set(self, header=header)

    def prepare_merge(self, other: OrderedStatistic) -> Change:
        if other.header is None:
            return Change()
        header = self.joined(other.header)
        return self.buffer.prepare_merge(other.buffer).set(self, header=header)

    def thinned(self) -> Self:
        """A copy with the same header and few of the rows, to draw a sample from."""
        thin = type(self)(self.needs, Spill())
        rows = sum(partition.rows for partition in self.buffer.partitions.values())
        thin.header, thin.stride = self.header, rows // _THINNED_ROWS + 1
        rng, partitions = np.random.default_rng(0), {}
        for key, partition in self.buffer.partitions.items():
            partitions[key] = Partition(
                run.at(rng.integers(run.rows, size=-(-run.rows // thin.stride)))
                for run in partition.runs
            )
        thin.buffer.prepare(partitions).commit()
        return thin

    def joined(self, more: Header) -> Header:
        before = self.header
        header = more if before is None else before.join(more)
        if before is None or header._replace(rows=before.rows, sums=before.sums) != before:
            self.check(header)
        return header

    def reduce(self, names: Sequence[str]) -> Any:
        assert self.header is not None
        with scratch_for(self.spill) as scratch:
            task, problems, sums = self.input_for(self.header, scratch, names)
            results = {key: ranges.solve(task, problems[key], self.spill) for key in problems}
        return Reduced(self.header, results, sums, names)

    def store(self) -> Stored:
        assert self.header is not None
        arrays, buffer = {}, self.rows_to_store()
        for number, (key, shape) in enumerate(self.partition_shapes(self.header).items()):
            partition, rows = buffer[key], shape.rows_in(self._piece_bytes)
            values = partition.chunks(rows, shape.dtype, False)
            arrays[f"{number}/values"] = Pieces(shape.dtype, (c.values.ravel() for c in values))
            if shape.is_weighted:
                weights = (c.weights for c in partition.chunks(rows, shape.dtype, True))
                arrays[f"{number}/weights"] = Pieces(_FLOAT64, map(np.asarray, weights))
        return Stored(self.header.to_json(), arrays)

    def restore(self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray]) -> None:
        header = Header.from_json(fields)
        stored_values = sum(int(np.prod(array.shape)) for array in arrays.values())
        require_stored(header.columns <= max(stored_values, len(arrays)), "it lacks columns")
        require_stored(all(len(a.shape) == 1 for a in arrays.values()), "an array is not flat")
        self.check(header)
        shapes = self.partition_shapes(header)
        expected = sum(1 + shape.is_weighted for shape in shapes.values())
        require_stored(len(arrays) == expected, "its arrays do not match its classes")
        for number, (key, shape) in enumerate(shapes.items()):
            weights = arrays[f"{number}/weights"] if shape.is_weighted else None
            self._restore_partition(key, shape, arrays[f"{number}/values"], weights, header)
        self.header = header

    @property
    def held_bytes(self) -> int:
        return self.buffer.held_bytes

    def close(self) -> None:
        self.buffer.close()

    @property
    def _piece_bytes(self) -> float:
        return max(min(self.spill.row_bytes / 2, _STORED_PIECE_BYTES), ranges.LEAST_WORK_BYTES)

    def _restore_partition(
        self,
        key: Hashable,
        shape: PartitionShape,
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
            self.buffer.prepare(self.restored_rows(key, run, header)).commit()


def scratch_for(spill: Spill) -> Spill:
    """The budget for `OrderedStatistic.input_for`: the half of the limit that rows leave free."""
    return Spill(None if spill.limit is None else max(spill.limit // 2, 1), spill.parent)


def exactly_held(header: Header) -> Allowed | None:
    """Values that leave the state a type to hold them in, even if they come as integers."""
    return Allowed(-LARGEST_WHOLE, LARGEST_WHOLE) if "float64" in header.types else None


def require_no_negative_weights(header: Header, weights: Numbers | None, advice: str) -> None:
    if header.has_negative_weights:
        raise_if_any("sample_weight", np.asarray(weights) < 0, "negative", advice)


class Split(NamedTuple):
    negatives: Partition
    positives: Partition
    has_negative_weights: bool

    def describe(self, header: Header, weights: Numbers | None) -> Header:
        return header._replace(
            is_weighted=weights is not None,
            has_weight=bool(self.negatives.runs or self.positives.runs),
            has_negative_weights=self.has_negative_weights,
        )


def split_by_class(rows: CoreRows, dtype: DType) -> Split:
    """Checks the rows and copies them apart by class, leaving out rows of zero weight."""
    values, weights, negatives, positives, has_negative_weights = _core.partition_by_class(
        rows, dtype
    )
    size = negatives + positives
    if weights is not None and size < len(values) * 0.9:
        values, weights = values[:size].copy(), weights[:size].copy()
    run = Run(values, weights)
    return Split(
        Partition([run.cut(0, negatives)]),
        Partition([run.cut(negatives, size)]),
        has_negative_weights,
    )
