"""What the declarations of the metrics of clusterings have in common."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from metricore import _statistics as statistics
from metricore._metrics.declaration import Sampling, Step, declare

_declare = partial(declare, family="Clustering", higher_is_better=True, input="clusters")
_NO_INTERVAL = Sampling(
    obstacle="a resample repeats points, and so makes its clusters look tighter"
)


def declare_agreement(
    name: str, function: Callable[..., Any], formula: str, finish: Step, **fields: Any
) -> None:
    """``finish`` gets the core's contingency table."""
    fields = {"range": (0, 1), "target": "classes", **fields}
    _declare(
        name,
        function,
        formula,
        lambda: statistics.Need(statistics.ContingencyTable),
        finish,
        **fields,
    )


def declare_geometry(
    name: str, function: Callable[..., Any], formula: str, score: Any = None, **fields: Any
) -> None:
    """``score`` replaces a ``function`` that may warn, and returns its warnings in a `Result`."""

    def need(**options: Any) -> Any:
        return statistics.Need(statistics.WholeColumns, partial(score or function, **options))

    fields = {"range": (0, math.inf), "target": "points", "sampling": _NO_INTERVAL, **fields}
    _declare(name, function, formula, need, None, **fields)
