"""Reading a few counts, for the tests that take them in place of rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from metricore._core.inputs import as_numbers
from metricore._core.inputs.arrays import raise_if_any


def as_counts(values: Any, name: str, shape: tuple[int, ...], advice: str) -> list[int]:
    """The counts in C order, as integers that cannot overflow."""
    numbers = as_numbers(values, name)
    if numbers.shape != shape:
        raise ValueError(f"{name} has shape {numbers.shape}. {advice}")
    counts = np.asarray(numbers).astype(np.float64)
    is_count = (counts >= 0) & (counts < 2.0**63) & (counts == np.trunc(counts))
    raise_if_any(name, ~is_count, "impossible", "Pass counts: whole numbers from 0 up to 2**63.")
    return [int(count) for count in np.asarray(numbers).flat]
