"""What all tests return, and what they say when they have no answer."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

from metricore._core.errors import warn


@dataclass(frozen=True)
class Significance:
    """A statistic and its p-value. It unpacks as that pair, as SciPy's results do."""

    statistic: float
    pvalue: float

    def __iter__(self) -> Iterator[float]:
        return iter((self.statistic, self.pvalue))

    def __getitem__(self, index: int) -> float:
        return (self.statistic, self.pvalue)[index]


def undefined(what: str, reason: str) -> float:
    """Warns, and gives the nan that stands for the value."""
    warn(f"{what} is undefined, because {reason}. The result is nan.")
    return math.nan
