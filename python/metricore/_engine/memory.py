"""How much memory a call may use, and whether columns fit in that."""

from __future__ import annotations

import math

from metricore._core import system
from metricore._core.keywords import keyword
from metricore._engine.tables.request import Request
from metricore._sources.source import Kinds, Source
from metricore._statistics.store.spill import parse_memory_limit

# Columns are sliced, ordered and resampled in copies, which take up to this many times their size.
_WORKING_FACTOR = 4
# Reading ahead, and the copies made of one batch, take about this many times its size. Slices and
# groups add 64-bit columns to rows that may have few bytes, and move them all.
_BATCHES_HELD, _REARRANGED_BATCHES_HELD = 10, 30
_SMALLEST_BATCH_BYTES, _LARGEST_BATCH_BYTES = 1 << 12, 1 << 24
# However small the batches, Arrow's decoders and the allocator of its threads take about this.
_READER_BYTES = 64 << 20
_LEAST_DECODER_BYTES = 24 << 20
# A partition of a shuffle may be twice its share, and gets more columns while it is worked on.
_PARTITIONS_HELD, _LARGEST_PARTITION_BYTES, _ALWAYS_FITS_BYTES = 16, 128 << 20, 16 << 20


def limit_in_bytes(memory_limit: object) -> int:
    """By default, half of what the machine has, or the container or job if that is less."""
    if (limit := parse_memory_limit(memory_limit)) is not None:
        return limit
    return system.memory_size() // 2


def fits(source: Source, kinds: Kinds, limit: int) -> bool:
    return _WORKING_FACTOR * source.bytes_up_to(kinds, limit / _WORKING_FACTOR) <= limit


def require_fit(source: Source, kinds: Kinds, limit: int, subject: str) -> None:
    size = source.bytes_up_to(kinds, limit / _WORKING_FACTOR)
    require_room(size, limit, f"{subject} needs all rows", is_least=source.is_read_once)


def require_room(column_bytes: int, limit: int, need: str, *, is_least: bool = False) -> None:
    """``need`` says who needs which rows. ``is_least`` says that they were not all counted."""
    if _WORKING_FACTOR * column_bytes > limit:
        raise MemoryError(
            f"{need} in memory at once. Their columns take {'at least' if is_least else 'about'} "
            f"{column_bytes:,} bytes, the work on them {_WORKING_FACTOR} times that, and "
            f"memory_limit is {limit:,} bytes. Raise {keyword('memory_limit')}, "
            "or use a sample of the rows."
        )


def partition_bytes(limit: int) -> int:
    """How much to work on at once, where all rows are on disk."""
    return min(max(limit // _PARTITIONS_HELD, _SMALLEST_BATCH_BYTES), _LARGEST_PARTITION_BYTES)


def require_partition_fit(size: int, limit: int) -> None:
    """A shuffle makes none too large, unless many rows have to stay together."""
    if size > _ALWAYS_FITS_BYTES:
        require_room(size, limit, "An interval needs all rows of a cluster or group")


def decoder_share(limit: int | None) -> float:
    """What the decoders of all columns may hold at once."""
    return math.inf if limit is None else max(limit / 8, _LEAST_DECODER_BYTES)


def shares_of_limit(limit: int, request: Request) -> tuple[int, int]:
    """The size of a batch, and what is then left for states."""
    is_rearranged = request.roles["by"] or request.roles["group"]
    held, share = (_REARRANGED_BATCHES_HELD, 2) if is_rearranged else (_BATCHES_HELD, 4)
    batch_bytes = min(max(limit // (share * held), _SMALLEST_BATCH_BYTES), _LARGEST_BATCH_BYTES)
    return batch_bytes, max(limit - max(held * batch_bytes, _READER_BYTES), limit // 3, 1)
