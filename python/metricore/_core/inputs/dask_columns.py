"""A Dask collection as one argument of a function, which pairs it with the others by position."""

from __future__ import annotations

import os
import sys
from typing import Any

import numpy as np

from metricore._core.inputs.dask_plans import (
    GraphPlan,
    follows_partitioning,
    origins,
    partitions_of,
    shuffles_behind,
)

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
    plans = [GraphPlan(graph) for graph in origins(collection).values()]
    # Dask optimizes an array's frame for that column alone, so its joins may order rows otherwise.
    keeps_order = all(
        plan.keeps_order and (is_frame or len(plan.sources) == 1) for plan in plans if plan.shuffles
    )
    if not keeps_order:
        raise ValueError(
            f"{name} comes out of a Dask shuffle, such as a merge, whose rows have no fixed order, "
            + _WAY_OUT
        )
    if is_frame:
        return computed_twice({name: _in_their_own_order(collection)})[name]
    if follows_partitioning(collection):
        raise ValueError(
            f"{name} was taken from a Dask DataFrame with several inputs, as after a merge. Dask "
            f"may order the rows of each such array differently, {_WAY_OUT}"
        )
    require_sorted_splits(collection, name)
    return computed_twice({name: [collection]})[name]


def require_sorted_splits(array: Any, name: str) -> None:
    """Raises if the array's frame is repartitioned by an unsorted index.

    That reorders rows, and Dask may choose other split points for each array.
    """
    from dask.delayed import Delayed

    for graph in map(dict, origins(array).values()):
        step, keys = f"is-sorted-{os.urandom(16).hex()}", GraphPlan(graph).split_partitions
        checks = {(step, number): (_is_sorted, key) for number, key in enumerate(keys)}
        if checks and not Delayed(step, graph | checks | {step: (all, [*checks])}).compute():
            raise ValueError(
                f"{name} was taken from a Dask DataFrame that is repartitioned by an unsorted "
                f"index. Dask may order the rows of each such array differently, {_WAY_OUT}"
            )


def _is_sorted(partition: Any) -> bool:
    """A partition without an index was split by position, so it counts as sorted."""
    return bool(getattr(getattr(partition, "index", None), "is_monotonic_increasing", True))


def in_any_order(values: Any) -> Any:
    """Computes a Dask collection whose row order does not matter. Other inputs stay as they are."""
    if not is_dask_collection(values):
        return values
    if not hasattr(values, "divisions"):
        return values.compute()
    return joined(sys.modules["dask"].compute(*partitions_of(values)))


def computed_twice(columns: dict[str, list[Any]]) -> dict[str, Any]:
    """Joins each column's blocks, and raises if a second run gives other rows.

    The graph does not show whether a user's function orders rows at random.
    """
    import dask

    def run() -> dict[str, Any]:
        # A new task for each run, or a cluster might reuse the first run's blocks.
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
    """The partitions, unoptimized wherever the optimizer might reorder rows, as in a join."""
    plan = GraphPlan(frame.__dask_graph__())
    if len(plan.sources) == 1 and not (plan.shuffles or plan.split_partitions):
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
