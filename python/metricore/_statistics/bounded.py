"""What all bounded statistics share: each keeps one small value, which a batch replaces."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from metricore._core.columns import require_same_columns
from metricore._core.errors import ZeroWeightsError
from metricore._core.results import Diagnosed, Diagnostic, Result, diagnosed, separated
from metricore._statistics.base import Batch, Need, Statistic
from metricore._statistics.change import Change
from metricore._statistics.store.spill import Spill
from metricore._statistics.stored.form import Stored, StoredArray, require_stored

#: It is never changed in place, so states can share it after a merge.
Held = TypeVar("Held")

_ROWS_OF_A_BATCH = " Rows are counted from the start of their batch."


class Metadata(NamedTuple):
    """What is known of the rows, whatever the statistic."""

    rows: int
    true_columns: int
    predicted_columns: int
    has_weight: bool
    #: Of those that reading a batch gave, the first with each text or template.
    diagnostics: tuple[Diagnostic, ...] = ()

    def plus(self, later: Metadata) -> Metadata:
        for name, ours, theirs in zip(("y_true", "y_pred"), self[1:3], later[1:3], strict=True):
            require_same_columns(name, ours, theirs)
        has_weight = self.has_weight or later.has_weight
        both = Metadata(self.rows + later.rows, self[1], self[2], has_weight, self.diagnostics)
        return both.noting(later.diagnostics)

    def noting(self, diagnostics: Sequence[Any]) -> Metadata:
        if not diagnostics:
            return self
        firsts: dict[str, Diagnostic] = {}
        for diagnostic in (*self.diagnostics, *diagnostics):
            firsts.setdefault(diagnostic.text, diagnostic)
        return self._replace(diagnostics=tuple(firsts.values()))

    def texts(self) -> list[str]:
        return [f"{d}{'' if d.row is None else _ROWS_OF_A_BATCH}" for d in self.diagnostics]


class BoundedStatistic(Statistic, Generic[Held]):
    def __init__(self, needs: Sequence[Need], spill: Spill) -> None:
        super().__init__(needs, spill)
        self._held: tuple[Metadata, Held] | None = None

    def read(self, batch: Batch, metadata: Metadata, earlier: Held | None) -> Held | Diagnosed:
        """What to hold of this batch alone. ``earlier`` may tell it something about the classes."""
        raise NotImplementedError

    def joined(self, earlier: Held, later: Held, metadata: Metadata) -> Held:
        raise NotImplementedError

    def check(self, earlier: Held | None, now: Held, metadata: Metadata) -> None:
        """Raise now for what no later batch can fix, rather than in the result."""

    def summarize(self, held: Held, metadata: Metadata, need: Need, names: Sequence[str]) -> Result:
        raise NotImplementedError

    def stored(self, held: Held) -> Stored:
        raise NotImplementedError

    def restored(
        self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray], metadata: Metadata
    ) -> Held:
        raise NotImplementedError

    def prepare(self, batch: Batch) -> Change:
        before, earlier = self._held or (None, None)
        weights = batch.sample_weight
        is_known = weights is None or (before is not None and before.has_weight)
        metadata = Metadata(
            batch.y_true.shape[0],
            math.prod(batch.y_true.shape[1:]),
            math.prod(batch.y_pred.shape[1:]),
            is_known or bool(np.asarray(weights).any()),
        )
        metadata = metadata if before is None else before.plus(metadata)
        with np.errstate(all="ignore"):
            held, diagnostics = separated(self.read(batch, metadata, earlier))
            return self._joining(held, metadata.noting(diagnostics))

    def prepare_merge(self, other: BoundedStatistic[Held]) -> Change:
        if other._held is None:
            return Change()
        metadata, held = other._held
        metadata = metadata if self._held is None else self._held[0].plus(metadata)
        with np.errstate(all="ignore"):
            return self._joining(held, metadata)

    def reduce(self, names: Sequence[str]) -> Sequence[str]:
        return names

    def summary(self, reduced: Sequence[str], index: int) -> Result:
        metadata, held = self.held
        if not metadata.has_weight:
            raise ZeroWeightsError
        with np.errstate(all="ignore"):
            summary = self.summarize(held, metadata, self.needs[index], reduced)
        return diagnosed(summary, *map(Diagnostic, metadata.texts()))

    def store(self) -> Stored:
        metadata, held = self.held
        fields, arrays = self.stored(held)
        known = dict(zip(Metadata._fields[:-1], metadata, strict=False))
        return Stored({**known, "remarks": metadata.texts(), **fields}, arrays)

    def restore(self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray]) -> None:
        metadata, texts = (
            Metadata(*map(fields.__getitem__, Metadata._fields[:-1])),
            fields["remarks"],
        )
        for count in metadata[:3]:
            require_stored(type(count) is int and 0 < count < 2**63, "a count is no count")
        require_stored(type(metadata.has_weight) is bool, "has_weight is no flag")
        require_stored(all(type(text) is str for text in texts), "a diagnostic is no text")
        metadata = metadata.noting([*map(Diagnostic, texts)])
        with np.errstate(all="ignore"):
            self._joining(self.restored(fields, arrays, metadata), metadata).commit()

    def close(self) -> None:
        self._held = None

    @property
    def held(self) -> tuple[Metadata, Held]:
        assert self._held is not None
        return self._held

    def _joining(self, held: Held, metadata: Metadata) -> Change:
        earlier = None if self._held is None else self._held[1]
        if earlier is not None:
            held = self.joined(earlier, held, metadata)
        self.check(earlier, held, metadata)
        return Change().set(self, _held=(metadata, held))
