"""A Dask collection as one argument of a function, which pairs it with the others by position."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from metricore._inputs.dask_plans import Plan, follows_partitioning, partitions_of, shuffles_behind

_WAY_OUT = (
    "so it cannot be paired with other columns. Pass the DataFrame itself to mc.evaluate, or "
    "persist() it right after that step, before adding or taking columns."
)


def is_dask_collection(values: Any) -> bool:
    dask = sys.modules.get("dask")
    return dask is not None and bool(dask.is_dask_collection(values))


def computed(collection: Any, name: str) -> Any:
    """Each argument is computed on its own, so its rows must have one order in every run."""
    is_frame = hasattr(collection, "divisions")
    blocks = _in_their_own_order(collection) if is_frame else [collection]
    if shuffles_behind(blocks[0]):
        raise ValueError(
            f"{name} comes out of a Dask shuffle, such as a merge, whose rows have no fixed order, "
            + _WAY_OUT
        )
    if not is_frame and follows_partitioning(collection):
        raise ValueError(
            f"{name} was taken from a Dask DataFrame with several inputs, as after a merge. Dask "
            f"may order the rows of each such array differently, {_WAY_OUT}"
        )
    return computed_twice({name: blocks})[name]


def computed_twice(columns: dict[str, list[Any]]) -> dict[str, Any]:
    """The blocks of each, joined. No graph shows that a user's function orders rows at random."""
    import dask

    def run() -> dict[str, Any]:
        # Through a new task, or a cluster might still hold the first run's blocks.
        results = dask.delayed(list, pure=False)(list(columns.values())).compute()
        return dict(zip(columns, map(joined, results), strict=True))

    first, second = run(), run()
    for name in columns:
        if not _are_alike(np.asarray(first[name]), np.asarray(second[name])):
            raise ValueError(f"{name} has other rows each time that Dask computes it, {_WAY_OUT}")
    return first


def joined(blocks: Any) -> Any:
    """Computed partitions, end to end."""
    pandas = sys.modules.get("pandas")
    if len(blocks) == 1:
        return blocks[0]
    if pandas and isinstance(blocks[0], pandas.Series | pandas.DataFrame | pandas.Index):
        from dask.dataframe.dispatch import concat

        return concat(list(blocks), uniform=True)
    return (np.ma if any(map(np.ma.isMaskedArray, blocks)) else np).concatenate(blocks)


def _in_their_own_order(frame: Any) -> list[Any]:
    """The optimizer may join two tables in another way for each column, or add a shuffle."""
    plan = Plan(frame.__dask_graph__())
    if len(plan.sources) == 1 and not plan.shuffles:
        blocks = partitions_of(frame)
        if not shuffles_behind(blocks[0]):
            return blocks
    return list(frame.to_delayed(optimize_graph=False))


def _are_alike(first: Any, second: Any) -> bool:
    from dask.base import tokenize

    if first.dtype.kind == "f" and first.shape == second.shape:
        # A model that sums on several threads varies in its last digits.
        return np.allclose(first, second, rtol=1e-4, atol=0, equal_nan=True)
    return bool(tokenize(first) == tokenize(second))
