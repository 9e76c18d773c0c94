"""The slices that a result lists: those of each grouping set in turn, without the small ones."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._core.keywords import keyword
from metricore._engine.tables.groupings import name_of_set
from metricore._engine.tables.request import Request
from metricore._engine.tables.slices import Slices


class SliceList:
    """A slice's position counts through all ``slicings``."""

    def __init__(self, request: Request, slicings: Sequence[Slices]) -> None:
        self._request, self._all = request, slicings
        self.slicings = [slices.with_rows(request.min_rows) for slices in slicings]
        self._starts = [*itertools.accumulate(map(len, self.slicings), initial=0)]

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[tuple[int, Slices]]:
        """Each slicing, after the position of its first slice. One is held at a time."""
        if len(self.slicings) == 1:
            return iter([(0, self.slicings[0])])
        each = (slices.again().with_rows(self._request.min_rows) for slices in self._all)
        return zip(self._starts, each, strict=False)

    @property
    def sizes(self) -> Array:
        return np.concatenate([slices.sizes for slices in self.slicings])

    def columns(self) -> list[tuple[Any, list[Any]]]:
        """The names and values of those that the result starts with."""
        columns = {
            name: [slices.keys.get(name, [None] * len(slices)) for slices in self.slicings]
            for name in self._request.roles["by"]
        }
        named = [*columns.items()]
        if len(self.slicings) > 1:
            named += [("sliced_by", [[name_of_set(s.keys)] * len(s) for s in self.slicings])]
        return [(name, [*itertools.chain(*parts)]) for name, parts in named]

    def describe(self, position: int) -> str:
        place = bisect.bisect(self._starts, position) - 1
        return self.slicings[place].describe(position - self._starts[place])

    def notes(self) -> list[str]:
        sizes, least = (
            np.concatenate([slices.sizes for slices in self._all]),
            self._request.min_rows,
        )
        if len(sizes) == len(self):
            return []
        # Where slices overlap, a sum would count some rows several times.
        rows = "" if len(self._all) > 1 else f", and {sizes[sizes < least].sum():,} rows in all"
        return [
            f"{keyword('min_rows')} left out {len(sizes) - len(self):,} of {len(sizes):,} slices. "
            f"They have fewer than {least:,} rows each{rows}."
        ]
