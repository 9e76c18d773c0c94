"""Going through the candidates of a search, for metrics that take one prediction at a time."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager

import numpy as np

from metricore import _metricore
from metricore._core.errors import naming
from metricore._core.inputs.arrays import Array

_TILE_COLUMNS = 16
_TILE_ROWS = 1024

# Shorter columns spend their time under the GIL, and a longer one keeps all threads busy by itself.
_THREADED_ROWS = range(16_384, 262_144)


def naming_candidate(column: int) -> AbstractContextManager[None]:
    return naming(f"candidate {column}")


def score_each(candidates: Array, score: Callable[[Array], list[float]], metrics: int) -> Array:
    """Row ``j`` is ``score(candidates[..., j])``. Several threads may be calling that."""
    values = np.empty((candidates.shape[-1], metrics))

    def score_tile(first: int) -> None:
        tile = np.moveaxis(candidates[..., first : first + _TILE_COLUMNS], -1, 0)
        if tile.ndim == 2 and len(candidates) < _THREADED_ROWS.stop:
            tile = _with_contiguous_rows(tile)
        column = first
        try:
            for column, y_pred in enumerate(tile, first):
                values[column] = score(y_pred)
        except Exception:
            with naming_candidate(column):
                raise

    tiles = range(0, candidates.shape[-1], _TILE_COLUMNS)
    threads = min(_metricore.thread_count(), len(tiles))
    if threads < 2 or len(candidates) not in _THREADED_ROWS:
        for first in tiles:
            score_tile(first)
        return values

    from metricore._core.threads import Executor

    with Executor(threads) as pool:
        list(pool.map(score_tile, tiles))
    return values


def _with_contiguous_rows(tile: Array) -> Array:
    """Copied tile by tile, each cache line of a row-major matrix is fetched only once."""
    if tile.strides[1] == tile.itemsize:
        return tile
    copy = np.empty(tile.shape, tile.dtype)
    for first in range(0, tile.shape[1], _TILE_ROWS):
        copy[:, first : first + _TILE_ROWS] = tile[:, first : first + _TILE_ROWS]
    return copy
