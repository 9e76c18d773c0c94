"""How much memory a call may use, and whether columns fit in that."""

from __future__ import annotations

import os

from metricore._core import cgroups
from metricore._statistics.spill import parse_memory_limit

# Columns are sliced, ordered and resampled in copies, which take up to this many times their size.
_WORKING_FACTOR = 4


def limit_in_bytes(memory_limit: object) -> int:
    """By default, half of what the machine has, or the container or job if that is less."""
    if (limit := parse_memory_limit(memory_limit)) is not None:
        return limit
    machine = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min(machine, cgroups.memory_limit() or machine) // 2


def fits(column_bytes: int, limit: int) -> bool:
    return _WORKING_FACTOR * column_bytes <= limit


def require_fit(column_bytes: int, limit: int, subject: str) -> None:
    if not fits(column_bytes, limit):
        raise MemoryError(
            f"{subject} needs all rows in memory at once. Their columns take about "
            f"{column_bytes:,} bytes, the work on them {_WORKING_FACTOR} times that, and "
            f"memory_limit is {limit:,} bytes. Raise memory_limit, or use a sample of the rows."
        )
