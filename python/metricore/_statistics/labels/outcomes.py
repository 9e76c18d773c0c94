"""The four counts of each class in some rows, which add up by the classes' values."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from metricore._core.inputs.arrays import Array, dtype_holding
from metricore._core.labels import Labels, positions_in
from metricore._statistics.classes import joined_classes, require_one_kind
from metricore._statistics.labels.cells import Cells, Layers
from metricore._statistics.labels.counts import FN, TN, TP, ClassCounts, PairCounts
from metricore._statistics.sums.compensated import Sums

#: Up to this many classes, a state also keeps the confusion matrix.
MOST_PAIRED_CLASSES = 1024

# A part waits if the state has this many times its classes, until the backlog has that many times
# those of the state.
_WAITING_RATIO = 4
# Parts with fewer classes are joined as they come, which keeps the backlog short.
_FEW_CLASSES = 256
# Counts are added for this many classes at a time, so that the steps between stay in the cache.
_BLOCK_CLASSES = 2048


class Backlog(NamedTuple):
    """Parts that are yet to be added, so that a small batch does not go through all classes."""

    parts: tuple[Outcomes, ...] = ()
    #: The sums over the parts of their numbers of classes, and of their weights.
    size: int = 0
    weight: float = 0.0

    def plus(self, part: Outcomes) -> Backlog:
        parts, size, weight = self.parts, self.size, self.weight + part.weight
        if parts and len(parts[-1].classes) < _FEW_CLASSES:
            parts, size, part = parts[:-1], size - len(parts[-1].classes), parts[-1].plus(part)
        return Backlog((*parts, part), size + len(part.classes), weight)


class Outcomes(NamedTuple):
    classes: Array
    #: A row for each class, with the columns of `ClassCounts`.
    counts: Sums
    #: For multilabel rows, if a need asks for it.
    agreement: Sums | None = None
    #: The confusion matrix of three classes or more, if it is kept.
    cells: Layers = ()
    #: Further rows, which the other fields lack. Only beyond `MOST_PAIRED_CLASSES`.
    backlog: Backlog = Backlog()

    @property
    def weight(self) -> float:
        return float(sum(self.counts.rounded[0].tolist())) + self.backlog.weight

    def plus(self, later: Outcomes) -> Outcomes:
        """Without cells. On average, its time is in proportion to the classes of ``later``."""
        later = later.complete()
        if len(self.classes) > max(MOST_PAIRED_CLASSES, _WAITING_RATIO * len(later.classes)):
            require_one_kind(self.classes, later.classes)
            both = self._replace(backlog=self.backlog.plus(later._replace(cells=())))
            is_due = both.backlog.size > _WAITING_RATIO * len(self.classes)
            return both.complete() if is_due else both
        classes = joined_classes(self.classes, later.classes)
        agreement = self.agreement and later.agreement and self.agreement.plus(later.agreement)
        counts = Sums(*np.empty((2, len(classes), 4)))
        for at, block in enumerate(map(Sums.plus, self._among(classes), later._among(classes))):
            own = slice(at * _BLOCK_CLASSES, (at + 1) * _BLOCK_CLASSES)
            counts.rounded[own], counts.lost[own] = block
        return Outcomes(classes, counts, agreement, (), self.backlog)

    def complete(self) -> Outcomes:
        """With the backlog added."""
        if not self.backlog.parts:
            return self
        parts = [self, *self.backlog.parts]
        classes, places = _merged_classes([part.classes for part in parts])
        # To a class that a part lacks, all its rows are true negatives. So a fifth sum has the
        # weight of the parts that have the class.
        sums, whole = Sums.of(np.zeros((len(classes), 5))), Sums.of(0.0)
        for part, own in zip(parts, places, strict=True):
            weight = Sums.of(part.counts.at(0).value().sum())
            added = (
                np.column_stack((counts, np.full(len(own), last)))
                for counts, last in zip(part.counts, weight, strict=True)
            )
            sums.rounded[own], sums.lost[own] = sums.at(own).plus(Sums(*added))
            whole = whole.plus(weight)
        absent = whole.plus(Sums(-sums.rounded[:, 4], -sums.lost[:, 4]))
        sums.rounded[:, TN], sums.lost[:, TN] = sums.at((..., TN)).plus(Sums.of(absent.value()))
        return Outcomes(classes, Sums(*(np.ascontiguousarray(side[:, :4]) for side in sums)))

    @property
    def has_cells(self) -> bool:
        return len(self.classes) <= 2 or bool(self.cells)

    def layers(self) -> Layers:
        """The confusion matrix, or nothing. That of two classes follows from their counts."""
        if len(self.classes) > 2:
            return self.cells
        totals = self.counts.value()[:, [TP, FN]]
        rows, is_wrong = np.indices((len(self.classes),) * 2).reshape(2, -1)
        pairs = PairCounts(
            self.classes, self.classes, rows, rows ^ is_wrong, totals[rows, is_wrong]
        )
        return (Cells.of(pairs),)

    def _among(self, classes: Array) -> Iterator[Sums]:
        """The counts of ``classes``, which include its own, in blocks."""
        starts = range(0, len(classes), _BLOCK_CLASSES)
        if len(classes) == len(self.classes):
            yield from (self.counts.at(slice(start, start + _BLOCK_CLASSES)) for start in starts)
            return
        absent = ClassCounts(self.classes, self.counts.at(slice(1)).value()).outcomes_of_absent()
        places = positions_in(classes, self.classes)
        for start in starts:
            stop = min(start + _BLOCK_CLASSES, len(classes))
            own = slice(*places.searchsorted((start, stop)))
            yield self.counts.at(own).placed(places[own] - start, stop - start, absent)


def _merged_classes(parts: list[Array]) -> tuple[Array, list[Array]]:
    """The classes of all parts, and the places of each part's among them."""
    listed = Labels(np.concatenate(parts, dtype=dtype_holding(*parts)), "classes")
    classes, ends = listed.classes, np.cumsum([len(part) for part in parts])
    places = np.split(listed.codes().to_array(), ends[:-1])
    return parts[0] if len(classes) == len(parts[0]) else classes, places
