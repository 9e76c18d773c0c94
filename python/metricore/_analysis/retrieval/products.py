"""The dot products of users and items, a block of users at a time.

After a product, the threads of BLAS spin on the cores that the ranking needs. So each of our own
threads takes whole blocks, with BLAS on one thread, and ranks scores that are still in its cache.
"""

from __future__ import annotations

import contextlib
import functools
import math
import queue
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
import threadpoolctl

from metricore._core.inputs.arrays import Array
from metricore._core.threads import Executor
from metricore._metricore import ranking as core

# A block of this size stays in the last-level cache.
_BLOCK_BYTES = 8 << 20

# BLAS packs all items anew for each block. With fewer users, that would take much of its time.
_AMPLE_USERS = 128

# If a block for each thread would take more, they share one. Its product outlasts the spinning.
_ALL_BLOCKS_BYTES = 256 << 20

_blas_limit = threading.Lock()


def add_products(users: Array, items: Array, rows: Array, ranking: core.CatalogueRanking) -> None:
    """``rows`` has each user's row in ``users``, or -1."""
    row_bytes = len(items) * items.itemsize
    # With no more users than dimensions, a block is no larger than the items' embeddings.
    step = min(len(rows), max(_BLOCK_BYTES // row_bytes, min(_AMPLE_USERS, items.shape[1])))
    starts = range(0, len(rows), step)
    threads = min(ranking.workers(), len(starts))
    idle: queue.SimpleQueue[tuple[int | None, Array]] = queue.SimpleQueue()

    def add_block(first: int) -> None:
        own, (worker, block) = rows[first : first + step], idle.get()
        try:
            scores = np.matmul(users[own], items.T, out=block[: len(own)])
            ranking.add(first, scores, np.where(own < 0, -1, np.arange(len(own))), worker)
        finally:
            idle.put((worker, block))

    if threads == 1 or threads * step * row_bytes > _ALL_BLOCKS_BYTES:
        idle.put((None, np.empty((step, len(items)), items.dtype)))
        for first in starts:
            add_block(first)
        return
    for worker in range(threads):
        idle.put((worker, np.empty((step, len(items)), items.dtype)))
    with _blas_on_one_thread(), Executor(threads) as executor:
        list(executor.map(add_block, starts))


@contextlib.contextmanager
def _blas_on_one_thread() -> Iterator[None]:
    """The limit is the whole process's. A second call must not take it for the one to restore."""
    with contextlib.ExitStack() as stack:
        if _blas_limit.acquire(blocking=False):
            stack.callback(_blas_limit.release)
            stack.enter_context(_blas_libraries().limit(limits=1))
        yield


@functools.cache
def _blas_libraries() -> Any:
    return threadpoolctl.ThreadpoolController().select(user_api="blas")


def in_one_type(users: Array, items: Array) -> tuple[Array, Array]:
    """As BLAS takes them."""
    dimensions = users.shape[1]
    if items.shape[1] != dimensions:
        raise ValueError(
            f"users has shape {users.shape}, and items has shape {items.shape}. Pass embeddings "
            "of one length, with a row for each user and for each item."
        )
    dtype = np.result_type(users, items, np.float32)
    users, items = (np.ascontiguousarray(own, dtype) for own in (users, items))
    peaks = [max(float(own.max()), -float(own.min())) for own in (users, items)]
    if peaks[0] * peaks[1] * dimensions > float(np.finfo(dtype).max):
        raise ValueError(
            f"users and items have values of up to {peaks[0]:.3g} and {peaks[1]:.3g}, whose "
            f"products may overflow {dtype}. Scale them down."
        )
    return users, items


def duplicates(items: Array) -> Array:
    """A row for each item whose embedding came before: that item, and the first that has it.

    BLAS rounds the edges of a matrix in another way than the rest, which would break their ties.
    """
    # Only items that share the sum of a few values with another can be duplicates.
    sums = np.zeros(len(items))
    for column in items.T[:: math.ceil(items.shape[1] / 3)]:
        sums += column
    ordered = np.sort(sums)
    shared = np.append(ordered[1:][ordered[1:] == ordered[:-1]], np.nan)
    suspects = np.flatnonzero(shared[np.searchsorted(shared, sums)] == sums)
    vectors = items[suspects] + 0  # As bytes, -0.0 would differ from 0.0.
    as_bytes = vectors.view(f"V{items.shape[1] * items.itemsize}").ravel()
    _, firsts, codes = np.unique(as_bytes, return_index=True, return_inverse=True)
    pairs = np.stack([suspects, suspects[firsts[codes]]], axis=1)
    duplicates: Array = pairs[pairs[:, 0] != pairs[:, 1]]
    return duplicates
