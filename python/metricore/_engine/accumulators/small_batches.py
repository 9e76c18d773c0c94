"""Small batches wait in a buffer, and reach the states together.

Each state has a fixed cost for a batch, far above that of a few hundred rows. But a bad batch must
raise at once. So only rows in the `Domain` of all states are buffered, in a form that these
have taken before. Any other batch goes to the states, which say what is wrong with it.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import Any, TypeAlias, TypeGuard

import numpy as np

from metricore._core.columns import rows_at
from metricore._core.inputs.arrays import Array, Numbers
from metricore._core.inputs.containers import is_lazy
from metricore._engine.accumulators.columns import ColumnInfo, GivenBatch
from metricore._engine.accumulators.domains import domain_of
from metricore._engine.accumulators.logits import has_mask
from metricore._engine.accumulators.settings import Settings
from metricore._engine.accumulators.states import StateSet
from metricore._metricore import ForeignColumn, RowBuffer
from metricore._metricore.probability import rounding_tolerance
from metricore._statistics.base import Batch
from metricore._statistics.change import Change
from metricore._statistics.domain import Allowed, Domain

# The buffer stays in the cache, and the fixed cost of emptying it no longer counts.
_MOST_BYTES = 1 << 20
# With room for fewer, the copy costs what it saves.
_FEWEST_BATCHES = 4
# A buffer starts with room for this many, since a program may have thousands of accumulators.
_FIRST_BATCHES = 64
_LONGEST_PAUSE = 64
# Twice what a state takes for a count. Adding a batch to the counts takes more than that anyway.
_ENTRY_BYTES = 32

_NOTHING = Allowed(1, 0)

#: For each column of a batch, its dtype and the shape of one row, or None.
Form: TypeAlias = tuple[tuple[np.dtype[Any], tuple[int, ...]] | None, ...]


def form_of(given: GivenBatch) -> Form | None:
    """None unless the batch is small, and plain numbers say all that there is to know of it."""
    form: list[Any] = []
    for column in given.batch:
        if column is None:
            form.append(None)
        elif _is_plain(column):
            form.append((column.dtype, column.shape[1:]))
        else:
            return None
    rows = given.batch.y_true.shape[0]
    is_small = rows * _row_bytes(form) * _FEWEST_BATCHES <= _MOST_BYTES
    return tuple(form) if is_small and given.info == ColumnInfo() else None


def _is_plain(column: Any) -> TypeGuard[Numbers]:
    has_numbers = isinstance(column, np.ndarray | ForeignColumn) and column.dtype.isnative
    return has_numbers and column.ndim <= 2 and 0 not in column.shape


class BatchBuffer:
    """Rows that follow the ``rows_before`` of the states. Adding to them needs no lock."""

    def __init__(self, form: Form, domain: Domain, capacity: int, rows_before: int) -> None:
        self.rows_before = rows_before
        self._arrays = [own and np.empty((capacity, *own[1]), own[0]) for own in form]
        allowed = *domain, Allowed(-sys.float_info.max, sys.float_info.max)  # Any id is a group.
        self._core = RowBuffer(
            [
                None if array is None else _core_column(array, values or _NOTHING)
                for array, values in zip(self._arrays, allowed, strict=True)
            ]
        )
        self._append = self._core.append

    @property
    def rows(self) -> int:
        return self._core.rows()

    def add(self, y_true: Any, y_pred: Any, weights: Any, group: Any) -> bool:
        """Whether it took a batch of NumPy arrays or torch tensors, as the user passed them."""
        if self._append(y_true, y_pred, weights, group):
            return True
        if (torch := sys.modules.get("torch")) is None:
            return False
        tensor, export = torch.Tensor, torch.to_dlpack
        try:
            columns = [
                export(column) if type(column) is tensor and not is_lazy(column) else column
                for column in (y_true, y_pred, weights, group)
            ]
        except (BufferError, RuntimeError):  # It is sparse, say, or has no memory.
            return False
        return self._append(*columns)

    def add_read(self, batch: Batch) -> bool:
        """The same for a batch from other containers, which has a `Form`."""
        return self._append(*(None if column is None else np.asarray(column) for column in batch))

    def seal(self) -> GivenBatch:
        """All rows as one batch. None is added after this."""
        rows = slice(self._core.seal())
        return GivenBatch(Batch(*(rows_at(array, rows) for array in self._arrays)))


class BufferPolicy:
    """When to start a buffer, and how large."""

    def __init__(self) -> None:
        #: That of the last batch that went to the states at once, and of the last with a mask.
        self._form: Form | None = None
        self._masked_form: Form | None = None
        self._chances = 0  # To start a buffer, since one last took several batches.
        self._first_rows = 0

    def start(
        self, batch: Batch, form: Form, settings: Settings, states: StateSet, classes: Array
    ) -> BatchBuffer | None:
        """A buffer that holds ``batch``, if that may wait. ``classes`` are the `first_classes`."""
        if form != self._form:
            return None
        self._chances += 1
        # Ever more rarely, where no batch is in the domain or a result follows each.
        if self._chances.bit_count() > 1 and self._chances % _LONGEST_PAUSE:
            return None
        if not (capacity := _capacity(form, len(batch.y_true), states)):
            return None
        if (domain := domain_of(settings, states, batch, classes)) is None:
            return None
        if form == self._masked_form:  # The states have shown that they take masked classes.
            domain = domain._replace(y_pred=domain.y_pred._replace(low=-math.inf))
        buffer = BatchBuffer(form, domain, capacity, states.rows)
        if not buffer.add_read(batch):
            return None
        self._first_rows = buffer.rows
        return buffer

    def noting_taken(self, batch: Batch, form: Form | None) -> Change:
        """For a batch that goes to the states at once."""
        change = Change().set(self, _form=form)
        is_masked = form and batch.y_pred.ndim == 2 and has_mask(batch.y_pred)
        return change.set(self, _masked_form=form) if is_masked else change

    def note(self, emptied: BatchBuffer) -> None:
        if emptied.rows > self._first_rows:
            self._chances = 0


def _capacity(form: Form, rows: int, states: StateSet) -> int:
    """The rows of a buffer for batches of ``rows``, or 0 if it would not pay.

    The memory limit must have room for it, and for what each state may keep of it: a float64 for
    each value, and the two words of a group. So emptying it never meets a full disk.
    """
    size, keepers = _row_bytes(form), sum(state.kind != "bounded" for state in states.states)
    kept = keepers * 8 * (sum(math.prod(own[1]) for own in form if own) + 2)
    # It grows with states of many classes, so that emptying it costs the same for each row.
    most = max(_MOST_BYTES, _ENTRY_BYTES * sum(state.entries for state in states.states))
    room = min(most / size, states.spill.free_bytes / (size + kept))
    capacity = int(min(max(_FIRST_BATCHES * rows, 4 * states.rows), room))
    return capacity if capacity >= _FEWEST_BATCHES * rows else 0


def _row_bytes(form: Sequence[Any]) -> int:
    return sum(own[0].itemsize * math.prod(own[1]) for own in form if own)


def _core_column(array: Array, values: Allowed) -> tuple[Any, ...]:
    low, high, is_whole, classes, is_normalized = values
    listed = sorted(filter(values.has, classes or ()))
    if classes is not None and not listed:
        low, high = _NOTHING[:2]
    elif len(listed) > 2 and listed == [*range(int(listed[0]), int(listed[0]) + len(listed))]:
        low, high, is_whole, listed = listed[0], listed[-1], True, []  # That is quicker to check.
    has_sums = is_normalized and array.ndim == 2 and array.shape[1] > 1
    # With a margin, since the states add a row up in another order.
    tolerance = 0.999 * rounding_tolerance(array.shape[1]) if has_sums else None
    return array, low, high, is_whole, listed, tolerance
