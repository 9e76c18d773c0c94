"""Rows that come in any order, given back in piles that hold all rows of their keys.

What does not fit in memory is dealt by a hash of the key, and written out as a run. A pile is then
a stretch of each run. One that is still too large is dealt again, with another hash.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from metricore._statistics import rows as _rows
from metricore._statistics.rows import Dealt, Rows
from metricore._statistics.spill import Extent, Spill
from metricore._statistics.state import Change

# Scoring a pile takes about this many times its own size.
_WORKING_FACTOR = 6

# Smaller piles would only add calls.
_SMALLEST_PILE_BYTES = 1 << 18


class Pile(NamedTuple):
    """The rows of a key are in the order of their arrival."""

    pieces: Sequence[Rows]
    #: If not, all rows have one key.
    fits: bool = True

    @property
    def nbytes(self) -> int:
        return sum(map(_rows.nbytes, self.pieces))

    def parts(self) -> Iterator[Rows]:
        for piece in self.pieces:
            yield _rows.mapped(lambda kept: kept.read() if type(kept) is Extent else kept, piece)

    def load(self) -> Rows:
        return _rows.concatenate(list(self.parts()))


class Piles:
    """``key`` names a column of 64-bit integers. Rows that are added must never change."""

    def __init__(self, key: str, spill: Spill, level: int = 0) -> None:
        self._key, self._spill, self._level = key, spill, level
        self._runs: list[Dealt] = []
        self._held: list[Rows] = []
        self.held_bytes = 0

    @property
    def pile_bytes(self) -> float:
        return max(self._spill.row_bytes / _WORKING_FACTOR, _SMALLEST_PILE_BYTES)

    def prepare(self, rows: Rows) -> Change:
        return self._preparing([], [rows])

    def prepare_merge(self, other: Piles) -> Change:
        runs = [r._replace(rows=_rows.mapped(self._spill.borrow, r.rows)) for r in other._runs]
        return self._preparing(runs, [*other._held])

    def spill(self) -> None:
        written = self._written(self._held)
        Change().add(self, _runs=written).set(self, _held=[], held_bytes=0).commit()

    def close(self) -> None:
        self._runs, self._held, self.held_bytes = [], [], 0

    def everything(self) -> Pile:
        """In parts that each fit in memory."""
        return Pile([*(run.rows for run in self._runs), *self._held])

    def __iter__(self) -> Iterator[Pile]:
        if not self._runs and self.held_bytes <= self.pile_bytes:
            if self._held:
                yield Pile([*self._held])
            return
        self.spill()
        runs = [*self._runs]
        sizes = sum(run.sizes * (_rows.nbytes(run.rows) / _rows.count(run.rows)) for run in runs)
        for numbers, size in _packed(np.asarray(sizes).tolist(), self.pile_bytes):
            pile = Pile([run.pile(n) for n in numbers for run in runs if run.sizes[n]])
            self._spill.make_room(size * _WORKING_FACTOR)
            if size <= self.pile_bytes:
                yield pile
            elif self._has_one_key(pile):
                yield pile._replace(fits=False)
            else:
                yield from self._dealt_again(pile)

    def _preparing(self, runs: list[Dealt], held: list[Rows]) -> Change:
        size = sum(map(_rows.nbytes, held))
        self._spill.make_room(size)
        if size > self._spill.row_bytes:
            runs, held, size = runs + self._written(held), [], 0
        if runs:
            self.spill()  # Runs come before what is held, and must not overtake it.
        return self._spill.charge(self, size).add(self, _runs=runs, _held=held)

    def _written(self, parts: list[Rows]) -> list[Dealt]:
        runs = []
        for stretch in _rows.in_stretches(parts, self.pile_bytes):
            dealt = _rows.deal(stretch, self._key, self._level)
            extents = _rows.mapped(lambda c: self._spill.write([c], self._level)[0], dealt.rows)
            runs.append(dealt._replace(rows=extents))
        return runs

    def _has_one_key(self, pile: Pile) -> bool:
        keys = set()
        for part in Pile([{self._key: piece[self._key]} for piece in pile.pieces]).parts():
            keys |= {part[self._key].min(), part[self._key].max()}
            if len(keys) > 1:
                return False
        return True

    def _dealt_again(self, pile: Pile) -> Iterator[Pile]:
        with contextlib.closing(Piles(self._key, self._spill, self._level + 1)) as finer:
            for part in pile.parts():
                finer.prepare(part).commit()
            yield from finer


def _packed(sizes: list[float], most: float) -> Iterator[tuple[list[int], float]]:
    """The numbers of piles that fit together, and their size. One that is too large is alone."""
    numbers: list[int] = []
    total = 0.0
    for number in np.flatnonzero(sizes).tolist():
        if numbers and total + sizes[number] > most:
            yield numbers, total
            numbers, total = [], 0.0
        numbers.append(number)
        total += sizes[number]
    if numbers:
        yield numbers, total
