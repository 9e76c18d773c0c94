"""What all bounded states share: each is one small value, which a batch replaces with another."""

from __future__ import annotations

import abc
import math
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np

from metricore._core.errors import collecting_warnings, warn
from metricore._statistics.state import Batch, Change, State, Stored, StoredArray, require_stored

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric
    from metricore._statistics.spill import Spill

#: It is never changed in place, so states can share it after a merge.
Summary = TypeVar("Summary")


class Outline(NamedTuple):
    """What is known of the rows, whatever the metric."""

    rows: int
    true_columns: int
    predicted_columns: int
    has_weight: bool
    #: The first of each kind of warning that reading a batch gave.
    remarks: tuple[str, ...] = ()

    def plus(self, later: Outline) -> Outline:
        for name, ours, theirs in zip(("y_true", "y_pred"), self[1:3], later[1:3], strict=True):
            if ours != theirs:
                raise ValueError(
                    f"The number of columns in {name} is {theirs}, and in earlier rows it is "
                    f"{ours}. Pass the same columns in all batches."
                )
        has_weight, remarks = self.has_weight or later.has_weight, self.remarks
        return Outline(self.rows + later.rows, self[1], self[2], has_weight, remarks).noting(
            later.remarks
        )

    def noting(self, remarks: Sequence[str]) -> Outline:
        if not remarks:
            return self
        firsts: dict[str, str] = {}
        for text in (*self.remarks, *remarks):
            firsts.setdefault(re.sub(r"\d+", "", text), text)
        return self._replace(remarks=tuple(firsts.values()))


class BoundedState(State, Generic[Summary]):
    def __init__(self, metrics: Sequence[SingleMetric], spill: Spill) -> None:
        super().__init__(metrics, spill)
        self._held: tuple[Outline, Summary] | None = None

    @abc.abstractmethod
    def read(self, batch: Batch, outline: Outline, earlier: Summary | None) -> Summary:
        """The summary of this batch alone. ``earlier`` may tell it something about the classes."""

    @abc.abstractmethod
    def joined(self, earlier: Summary, later: Summary, outline: Outline) -> Summary: ...

    def check(self, earlier: Summary | None, now: Summary, outline: Outline) -> None:
        """Refuse now what no later batch can mend, rather than in the result."""

    @abc.abstractmethod
    def value(self, summary: Summary, outline: Outline, metric: SingleMetric) -> float: ...

    @abc.abstractmethod
    def stored(self, summary: Summary) -> Stored: ...

    @abc.abstractmethod
    def restored(
        self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray], outline: Outline
    ) -> Summary: ...

    def prepare(self, batch: Batch) -> Change:
        before, earlier = self._held or (None, None)
        weights = batch.sample_weight
        is_known = weights is None or (before is not None and before.has_weight)
        outline = Outline(
            batch.y_true.shape[0],
            math.prod(batch.y_true.shape[1:]),
            math.prod(batch.y_pred.shape[1:]),
            is_known or bool(np.asarray(weights).any()),
        )
        outline = outline if before is None else before.plus(outline)
        with collecting_warnings() as warnings, np.errstate(all="ignore"):
            summary = self.read(batch, outline, earlier)
            outline = outline.noting([str(warning) for warning in warnings])
            return self._joining(summary, outline)

    def prepare_merge(self, other: BoundedState[Summary]) -> Change:
        if other._held is None:
            return Change()
        outline, summary = other._held
        outline = outline if self._held is None else self._held[0].plus(outline)
        with collecting_warnings(), np.errstate(all="ignore"):
            return self._joining(summary, outline)

    def finish(self, summary: None, index: int) -> float:
        outline, held = self.held
        if not outline.has_weight:
            raise ValueError(
                "sample_weight is zero in every row, from row 0 on. Give at least one row a weight."
            )
        for text in outline.remarks:
            where = " Rows are counted from the start of their batch." if " row " in text else ""
            warn(text + where, UserWarning)
        with np.errstate(all="ignore"):
            return float(self.value(held, outline, self.metrics[index]))

    def store(self) -> Stored:
        outline, summary = self.held
        fields, arrays = self.stored(summary)
        return Stored({**outline._asdict(), **fields}, arrays)

    def restore(self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray]) -> None:
        rows, true_columns, predicted_columns, has_weight, remarks = map(
            fields.__getitem__, Outline._fields
        )
        for count in (rows, true_columns, predicted_columns):
            require_stored(type(count) is int and 0 < count < 2**63, "a count is no count")
        require_stored(type(has_weight) is bool, "has_weight is no flag")
        require_stored(all(type(text) is str for text in remarks), "a remark is no text")
        outline = Outline(rows, true_columns, predicted_columns, has_weight, tuple(remarks))
        with collecting_warnings(), np.errstate(all="ignore"):
            self._joining(self.restored(fields, arrays, outline), outline).commit()

    def close(self) -> None:
        self._held = None

    @property
    def held(self) -> tuple[Outline, Summary]:
        if self._held is None:
            raise ValueError("No batch has had a row, and a metric needs at least one.")
        return self._held

    def _joining(self, summary: Summary, outline: Outline) -> Change:
        earlier = None if self._held is None else self._held[1]
        if earlier is not None:
            summary = self.joined(earlier, summary, outline)
        self.check(earlier, summary, outline)
        return Change().set(self, _held=(outline, summary))


def option(metric: SingleMetric, name: str, if_it_has_none: Any = None) -> Any:
    """As the metric's function would get it."""
    parameter = metric.entry.parameters.get(name)
    return metric.entry.options.get(name, parameter.default if parameter else if_it_has_none)
