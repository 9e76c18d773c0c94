"""The statistic of metrics that no sum and no single ordering gives, such as Kendall's tau.

Its state keeps the rows, and spills them while others need the memory. The result is that of one
call, so the rows of one slice must then fit in the memory of one process.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from metricore._core.binary_target import BinaryTruth
from metricore._core.columns import Truth
from metricore._core.inputs import Coded
from metricore._core.keywords import keyword
from metricore._core.results import Result
from metricore._core.two_classes import TwoClasses
from metricore._statistics.base import Batch, Need, Statistic
from metricore._statistics.change import Change
from metricore._statistics.domain import Allowed, Domain
from metricore._statistics.kept_rows import (
    TruthForm,
    can_be_scored_whole,
    restored_rows,
    stored_rows,
)
from metricore._statistics.ordered.header import comparable_scores
from metricore._statistics.store import rows as _rows
from metricore._statistics.store.column_runs import ColumnRun
from metricore._statistics.store.hashed import HashPartition
from metricore._statistics.store.row_store import RowStore, RunList
from metricore._statistics.store.rows import Rows
from metricore._statistics.store.spill import Spill
from metricore._statistics.stored.form import Stored, StoredArray, require_stored


class Measurement(Protocol):
    """What to compute from whole columns. It pickles, and equal ones give the same summary."""

    @property
    def domain(self) -> Domain:
        """Rows that `check` is sure to pass."""

    def bind(self, truth: Truth) -> Callable[[Any], Result]:
        """From any prediction to the summary."""

    def check(self, batch: Batch) -> None:
        """Raise for a row that no other rows could make valid."""


class GatheredRows(Statistic):
    """Its parameter is a `Measurement`. Metrics with the same one share its summary."""

    kind = "gathered"

    @staticmethod
    def compute(need: Need, truth: Truth, y_pred: Any) -> Result:
        return need.parameters.bind(truth)(y_pred)

    @classmethod
    def bind(cls, needs: Sequence[Need], truth: Truth) -> Callable[[Any], list[Result]]:
        prepared = {own: own.bind(truth) for own in dict.fromkeys(n.parameters for n in needs)}

        def summarize(y_pred: Any) -> list[Result]:
            summaries = {own: measure(y_pred) for own, measure in prepared.items()}
            return [summaries[need.parameters] for need in needs]

        return summarize

    def __init__(self, needs: Sequence[Need], spill: Spill) -> None:
        super().__init__(needs, spill)
        self._store, self._form, self._bytes = _RowsInOrder(spill), TruthForm(), 0
        self._measurements: list[Measurement] = [*dict.fromkeys(n.parameters for n in needs)]

    def prepare(self, batch: Batch) -> Change:
        for measurement in self._measurements:
            measurement.check(batch)
        y_true, form = self._read_truth(batch.y_true)
        rows: Rows = {"y_true": y_true, "y_pred": np.array(comparable_scores(batch.y_pred)).ravel()}
        if batch.sample_weight is not None:
            rows["sample_weight"] = np.array(batch.sample_weight).ravel()
        return self._adding(rows).set(self, _form=form)

    def domain(self) -> Domain:
        domain = Domain(Allowed.among(self._form.classes)) if self._form.classes else Domain()
        for measurement in self._measurements:
            domain &= measurement.domain
        return domain

    def prepare_merge(self, other: GatheredRows) -> Change:
        form, size = self._form.plus(other._form), self._size_with(other._bytes)
        return self._store.prepare_merge(other._store).set(self, _form=form, _bytes=size)

    def reduce(self, names: Sequence[str]) -> list[Result]:
        """An error stands in the place of a summary, since this may run on another machine."""
        self.spill.make_room(2 * self._bytes)
        rows = HashPartition(self._store.pieces()).load()
        keys = [(need.parameters, need.positive) for need in self.needs]
        found: dict[Any, Result] = {}
        for key, need in dict(zip(keys, self.needs, strict=True)).items():
            try:
                truth = Truth(self._truth_for(need, rows["y_true"]), rows.get("sample_weight"))
                found[key] = self.compute(need, truth, rows["y_pred"])
            except self.errors as error:
                found[key] = error.with_traceback(None)
        return [found[key] for key in keys]

    def summary(self, reduced: list[Result], index: int) -> Result:
        if isinstance(reduced[index], Exception):
            raise reduced[index]
        return reduced[index]

    @property
    def held_bytes(self) -> int:
        return self._store.held_bytes

    def store(self) -> Stored:
        return stored_rows(self._store.pieces(), self._form)

    def restore(self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray]) -> None:
        self._form = TruthForm.restored(fields)
        for rows in restored_rows(fields, arrays):
            self._adding(rows).commit()
        require_stored(self._bytes, "it has no rows")

    def close(self) -> None:
        self._store.close()
        self._bytes = 0

    def _read_truth(self, y_true: Any) -> tuple[Any, TruthForm]:
        return self._form.with_numbers(comparable_scores(y_true, "y_true"))

    def _truth_for(self, need: Need, y_true: Any) -> Any:
        return y_true

    def _adding(self, rows: Rows) -> Change:
        size = self._size_with(_rows.nbytes(rows))
        return self._store.prepare({None: RunList([ColumnRun(rows)])}).set(self, _bytes=size)

    def _size_with(self, added_bytes: int) -> int:
        """Raises as soon as the rows are too many to score, and not once all have been read."""
        size = self._bytes + added_bytes
        if not can_be_scored_whole(size, self.spill):
            raise MemoryError(
                f"The metric needs all rows in memory at once. So far they take {size:,} bytes, "
                f"and the work on them 4 times that. Raise {keyword('memory_limit')}, or use a "
                "sample of the rows."
            )
        return size


class GatheredClasses(GatheredRows):
    """For two classes. Its `Measurement` takes the higher one as positive."""

    def _read_truth(self, y_true: Any) -> tuple[Coded, TruthForm]:
        if any(need.positive.pos_label is None for need in self.needs):
            BinaryTruth(y_true).by_known_pos_label(None)  # Text has no default, as in one call.
        return self._form.with_classes(y_true, self.needs)

    def _truth_for(self, need: Need, y_true: Any) -> Any:
        classes = TwoClasses(y_true)
        return classes.marks(classes.positive(need.positive))


class _RowsInOrder(RowStore[RunList[ColumnRun]]):
    def pieces(self) -> list[Rows]:
        return [run.columns for run in self[None].runs]

    def on_disk(
        self, partitions: Mapping[Hashable, RunList[ColumnRun]]
    ) -> dict[Hashable, RunList[ColumnRun]]:
        return {key: RunList(map(self._written, own.runs)) for key, own in partitions.items()}

    def _written(self, run: ColumnRun) -> ColumnRun:
        if not run.held_bytes:
            return run
        return ColumnRun(_rows.mapped(lambda column: self.budget.write([column])[0], run.columns))
