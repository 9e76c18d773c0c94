"""A result's figures from period to period, for the sentences about them."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from metricore._analysis.monitoring.figures import Figures

_NAMED = 5


class SeriesPoint(NamedTuple):
    period: Any
    value: float
    rows: int
    flag: Literal["", "warning", "alert"]


def series_of(figures: Figures) -> defaultdict[tuple[str, str], list[SeriesPoint]]:
    """For each variable and metric."""
    series = defaultdict(list)
    for period, name, metric, *rest in zip(*figures.main.columns().values(), strict=True):
        series[name, metric].append(SeriesPoint(period, *rest))
    return series


def when(periods: Sequence[Any], every: Sequence[Any]) -> str:
    """``periods`` are some of ``every``, in order."""
    if len(periods) == len(every) > 1:
        return "in every period"
    if len(periods) > 1 and periods == every[-len(periods) :]:
        return f"from {periods[0]} on"
    texts: list[str] = []
    for is_named, group in itertools.groupby(every, set(periods).__contains__):
        if is_named:
            run = list(group)
            texts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else map(str, run)
    return f"in {some(texts, str)}"


def some(items: Sequence[Any], spell: Any = repr) -> str:
    texts = [spell(item) for item in items[: _NAMED + 1]]
    if len(items) > _NAMED + 1:
        texts[-1] = f"{len(items) - _NAMED:,} more"
    return " and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))
