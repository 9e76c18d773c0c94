"""The partitions of one state, and how they go to disk."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Hashable, Mapping

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._statistics.ordered import ranges
from metricore._statistics.ordered.runs import (
    LARGE_BYTES,
    KnownRange,
    Partition,
    Run,
    one_ahead,
    rows_fitting,
)
from metricore._statistics.store.row_store import RowStore
from metricore._statistics.store.spill import Spill

# The final number of rows is not known yet. A range that grows too large is scattered again.
_RANGES_ON_DISK = 64
# A smaller partition would be scattered into pieces too small to read quickly.
_LEAST_SCATTERED_BYTES = LARGE_BYTES


class RangeStore(RowStore[Partition]):
    """The row store of an ordered state, which partitions by ranges of values."""

    list_type = Partition
    _borders: Array | None = None

    def spill(self) -> None:
        super().spill()
        ranges.trim_scratch(self.budget)

    def on_disk(self, partitions: Mapping[Hashable, Partition]) -> dict[Hashable, Partition]:
        """Large partitions are scattered to ranges first, so they are written only once."""
        is_roomy = ranges.work_bytes(self.budget) >= _LEAST_SCATTERED_BYTES
        large = {}
        for key, partition in partitions.items():
            held = Partition(run for run in partition.runs if run.held_bytes)
            is_plain = (
                len({run.kind for run in held.runs}) == 1 and len(held.runs[0].values.shape) == 1
            )
            if is_roomy and is_plain and held.held_bytes >= _LEAST_SCATTERED_BYTES:
                large[key] = held
        if large and self._borders is None:
            partition = max(large.values(), key=lambda partition: partition.rows)
            sample = ranges.draw_sample(
                partition, partition.runs[0].values.dtype, 64 * _RANGES_ON_DISK
            )
            self._borders = ranges.choose_borders([sample], _RANGES_ON_DISK)
        written = {}
        for key, partition in partitions.items():
            borders = self._borders
            if key in large and borders is not None and borders.dtype == large[key].runs[0].kind[0]:
                earlier = [run for run in partition.runs if not run.held_bytes]
                written[key] = Partition(earlier + _by_range(large[key], borders, self.budget))
            else:
                written[key] = partition.on_disk(self.budget)
        return written


def _by_range(partition: Partition, borders: Array, spill: Spill) -> list[Run]:
    """Writes runs of one kind to disk, split by range. Rows on a border get a separate run."""
    kind, runs = partition.runs[0].kind, []
    parts = partition.parts(rows_fitting(ranges.work_bytes(spill), *kind))
    scatter = functools.partial(ranges.scatter_partition, borders=borders, weighted=kind[1])
    for values, weights, sizes, tied in one_ahead(scatter, parts, pays=True):
        end, amounts = sum(sizes), np.array([*map(ranges.as_amount, tied)])
        if weights is None:
            values[end:] = np.repeat(borders, amounts.astype(np.intp))
            size = len(values)
        else:
            size = end + int(np.count_nonzero(amounts))
            values[end:size], weights[end:size] = borders[amounts != 0], amounts[amounts != 0]
        for rows in Partition([Run(values, weights).cut(0, size)]).on_disk(spill).runs:
            spans = itertools.pairwise(itertools.accumulate(sizes, initial=0))
            runs += [
                rows.cut(*span)._replace(known_range=KnownRange(borders, at))
                for at, span in enumerate(spans)
            ]
            runs.append(rows.cut(end, size))
        del values, weights
    ranges.trim_scratch(spill)
    return runs
