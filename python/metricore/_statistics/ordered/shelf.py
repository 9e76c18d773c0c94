"""The piles of one state, and how they go to disk."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._statistics.ordered import ranges
from metricore._statistics.ordered.piles import (
    LARGE_BYTES,
    Filing,
    Pile,
    Run,
    one_ahead,
    rows_fitting,
)
from metricore._statistics.spill import Spill
from metricore._statistics.state import Change

# Nobody knows yet how many rows will come. A range that grows too large is dealt again.
_RANGES_ON_DISK = 64
# Less would be cut into pieces too small to read quickly.
_LEAST_FILED_BYTES = LARGE_BYTES


class Shelf:
    """The piles of one state, which go to disk together when the budget says so."""

    def __init__(self, spill: Spill, piles: Mapping[Hashable, Pile] | None = None) -> None:
        self.budget, self.held_bytes = spill, 0
        self.piles: dict[Hashable, Pile] = {}
        self._borders: Array | None = None
        if piles:
            self.prepare(piles).commit()

    def __reduce__(self) -> tuple[Any, ...]:
        return Shelf, (self.budget, self.piles)

    def __getitem__(self, key: Hashable) -> Pile:
        return self.piles.get(key) or Pile()

    def prepare(self, additions: Mapping[Hashable, Pile]) -> Change:
        added_bytes = sum(pile.held_bytes for pile in additions.values())
        if added_bytes > self.budget.row_bytes:
            additions, added_bytes = self._on_disk(additions), 0
        change = self.budget.charge(self, added_bytes)
        for key, added in additions.items():
            pile = self.piles.get(key) or self.piles.setdefault(key, Pile())
            pile.join_short_runs()
            change.add(pile, runs=[*added.runs])
        self.budget.make_room(added_bytes)
        return change

    def prepare_merge(self, other: Shelf) -> Change:
        borrow = self.budget.borrow
        piles = {
            key: Pile(Run(borrow(run.values), borrow(run.weights), run.filing) for run in pile.runs)
            for key, pile in other.piles.items()
        }
        return self.prepare(piles)

    def spill(self) -> None:
        change = Change().set(self, held_bytes=0)
        for key, written in self._on_disk(self.piles).items():
            change.set(self.piles[key], runs=written.runs)  # A pending change adds to this pile.
        change.commit()
        ranges.trim_scratch(self.budget)

    def clear(self) -> None:
        self.piles, self.held_bytes = {}, 0

    def _on_disk(self, piles: Mapping[Hashable, Pile]) -> dict[Hashable, Pile]:
        """Large piles are dealt to ranges on the way, which saves writing them a second time."""
        is_roomy = ranges.work_bytes(self.budget) >= _LEAST_FILED_BYTES
        large = {}
        for key, pile in piles.items():
            held = Pile(run for run in pile.runs if run.held_bytes)
            is_plain = (
                len({run.kind for run in held.runs}) == 1 and len(held.runs[0].values.shape) == 1
            )
            if is_roomy and is_plain and held.held_bytes >= _LEAST_FILED_BYTES:
                large[key] = held
        if large and self._borders is None:
            pile = max(large.values(), key=lambda pile: pile.rows)
            sample = ranges.draw_sample(pile, pile.runs[0].values.dtype, 64 * _RANGES_ON_DISK)
            self._borders = ranges.choose_borders([sample], _RANGES_ON_DISK)
        written = {}
        for key, pile in piles.items():
            borders = self._borders
            if key in large and borders is not None and borders.dtype == large[key].runs[0].kind[0]:
                earlier = [run for run in pile.runs if not run.held_bytes]
                written[key] = Pile(earlier + _filed(large[key], borders, self.budget))
            else:
                written[key] = pile.on_disk(self.budget)
        return written


def _filed(pile: Pile, borders: Array, spill: Spill) -> list[Run]:
    """Runs of one kind, as runs on disk that each lie in one range, and the rows at the borders."""
    kind, runs = pile.runs[0].kind, []
    parts = pile.parts(rows_fitting(ranges.work_bytes(spill), *kind))
    deal = functools.partial(ranges.deal_pile, borders=borders, weighted=kind[1])
    for values, weights, sizes, tied in one_ahead(deal, parts, pays=True):
        end, amounts = sum(sizes), np.array([*map(ranges.as_amount, tied)])
        if weights is None:
            values[end:] = np.repeat(borders, amounts.astype(np.intp))
            size = len(values)
        else:
            size = end + int(np.count_nonzero(amounts))
            values[end:size], weights[end:size] = borders[amounts != 0], amounts[amounts != 0]
        for rows in Pile([Run(values, weights).cut(0, size)]).on_disk(spill).runs:
            spans = itertools.pairwise(itertools.accumulate(sizes, initial=0))
            runs += [
                rows.cut(*span)._replace(filing=Filing(borders, at))
                for at, span in enumerate(spans)
            ]
            runs.append(rows.cut(end, size))
        del values, weights
    ranges.trim_scratch(spill)
    return runs
