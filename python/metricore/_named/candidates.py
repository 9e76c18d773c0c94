"""Going through the candidates of a search, for metrics that take one prediction at a time."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager

import numpy as np

from metricore import _metricore
from metricore._core.errors import adding_to_errors
from metricore._core.inputs.arrays import Array

_PANEL_COLUMNS = 16
_TILE_ROWS = 1024

# Shorter columns spend their time under the GIL, and a longer one keeps all threads busy by itself.
_THREADED_ROWS = range(16_384, 262_144)


def naming_candidate(column: int) -> AbstractContextManager[None]:
    return adding_to_errors(f"This is candidate {column}.")


def score_each(candidates: Array, score: Callable[[Array], list[float]], metrics: int) -> Array:
    """Row ``j`` is ``score(candidates[..., j])``. Several threads may be calling that."""
    values = np.empty((candidates.shape[-1], metrics))

    def score_panel(first: int) -> None:
        panel = np.moveaxis(candidates[..., first : first + _PANEL_COLUMNS], -1, 0)
        if panel.ndim == 2 and len(candidates) < _THREADED_ROWS.stop:
            panel = _with_contiguous_rows(panel)
        column = first
        try:
            for column, y_pred in enumerate(panel, first):
                values[column] = score(y_pred)
        except Exception:
            with naming_candidate(column):
                raise

    panels = range(0, candidates.shape[-1], _PANEL_COLUMNS)
    threads = min(_metricore.thread_count(), len(panels))
    if threads < 2 or len(candidates) not in _THREADED_ROWS:
        for first in panels:
            score_panel(first)
        return values

    from metricore._core.threads import Executor

    with Executor(threads) as pool:
        list(pool.map(score_panel, panels))
    return values


def _with_contiguous_rows(panel: Array) -> Array:
    """Copied tile by tile, each cache line of a row-major matrix is fetched only once."""
    if panel.strides[1] == panel.itemsize:
        return panel
    copy = np.empty(panel.shape, panel.dtype)
    for first in range(0, panel.shape[1], _TILE_ROWS):
        copy[:, first : first + _TILE_ROWS] = panel[:, first : first + _TILE_ROWS]
    return copy
