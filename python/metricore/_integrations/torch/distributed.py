"""The ranks of ``torch.distributed``, as the engine exchanges bytes between them."""

from __future__ import annotations

import functools
import weakref
from typing import Any

import numpy as np
import torch
import torch.distributed as dist

from metricore._core.inputs.arrays import Array
from metricore._engine.executors.ranks import Ranks

# For each group that takes only tensors on a GPU, one of the same ranks that takes the host's.
_HOST_GROUPS: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()


def place_in(group: Any) -> tuple[int, int]:
    """This rank, and the number of ranks. None is the default group."""
    if not (dist.is_available() and dist.is_initialized()):
        return 0, 1
    return dist.get_rank(group), dist.get_world_size(group)


def ranks_of(group: Any) -> Ranks | None:
    """None where there are no other ranks."""
    size = place_in(group)[1]
    return Ranks(size, functools.partial(_all_to_all, _on_host(group))) if size > 1 else None


def _on_host(group: Any) -> Any:
    """The rows are in the host's memory, and the GPU may have no room for them."""
    group = group or dist.group.WORLD
    if "cpu:" in dist.get_backend_config(group):
        return group
    if group not in _HOST_GROUPS:
        _HOST_GROUPS[group] = dist.new_group(
            dist.get_process_group_ranks(group),
            backend="gloo",
            use_local_synchronization=group is not dist.group.WORLD,
        )
    return _HOST_GROUPS[group]


def _all_to_all(group: Any, outgoing: list[bytes]) -> list[Array]:
    sent_sizes = np.array([*map(len, outgoing)], np.int64)
    sizes = np.empty_like(sent_sizes)
    dist.all_to_all_single(torch.from_numpy(sizes), torch.from_numpy(sent_sizes), group=group)
    incoming = np.empty(sizes.sum(), np.uint8)
    dist.all_to_all_single(
        torch.from_numpy(incoming),
        torch.frombuffer(bytearray().join(outgoing), dtype=torch.uint8),
        sizes.tolist(),
        sent_sizes.tolist(),
        group=group,
    )
    return np.split(incoming, sizes.cumsum()[:-1])
