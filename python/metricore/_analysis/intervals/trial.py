"""What a method is given to judge, and how its evidence adds up.

A method takes two steps. It measures rows, which gives small **evidence**, and then judges that
without the rows. The evidence of parts of a slice adds up to the slice's, if no unit is cut.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from metricore._analysis.intervals.means import Scored
from metricore._analysis.intervals.verdicts import Question
from metricore._analysis.stats.units import Units, UnitTally
from metricore._core.inputs import Coded
from metricore._engine.metric import Metric

_Own = TypeVar("_Own")


class IntervalSettings(NamedTuple):
    confidence: float
    method: str
    resamples: int
    seed: int

    @property
    def tail(self) -> float:
        return (1 - self.confidence) / 2

    def note(self, is_resampled: bool) -> str:
        draws = f", from {self.resamples:,} resamples with seed {self.seed} where any are drawn"
        return f"Intervals are at {100 * self.confidence:.10g}% confidence{draws * is_resampled}."


class Trial(NamedTuple):
    """One metric on one slice: of a single model, or of further ones against the first."""

    metric: Metric
    #: For each model, the metric's members and its value.
    models: Sequence[Sequence[Scored]]
    values: Sequence[float]
    units: Units
    settings: IntervalSettings
    #: Whether these are all rows of the slice. ``values`` are the whole slice's in any case.
    is_whole: bool = True

    @property
    def judged(self) -> range:
        """The model of each verdict."""
        return range(len(self.models) > 1, len(self.models))

    def center(self, model: int, unscaled: Callable[[float], float]) -> float | None:
        """For a part: the whole slice's mean of the terms that a verdict is about."""
        if self.is_whole:
            return None
        return unscaled(self.values[model]) - (unscaled(self.values[0]) if model else 0)

    def contrasts(self, of_model: Callable[[Any], _Own]) -> Iterator[tuple[int, _Own, _Own | None]]:
        """For each verdict: its model, `of_model` of that, and the same of the baseline if any."""
        first = of_model(self.models[0])
        if len(self.models) == 1:
            yield 0, first, None
        for model in range(1, len(self.models)):
            yield model, of_model(self.models[model]), first

    def question(self, model: int, tally: UnitTally) -> Question:
        value, baseline = self.values[model], self.values[0] if model else 0
        magnitude = abs(value) + abs(baseline)
        return Question(
            value - baseline, magnitude, self.settings.confidence, tally, self.units.name
        )

    def differing_units(self, model: int) -> int:
        """In how many a model's predictions are not the baseline's. All, if that cannot be told."""
        differs = np.zeros(self.units.rows, bool)
        for own, baseline in zip(self.models[model], self.models[0], strict=True):
            pair = own.y_pred, baseline.y_pred
            if any(isinstance(column, Coded) for column in pair) or pair[0].shape != pair[1].shape:
                return self.units.rows
            differs |= np.not_equal(*pair).reshape(len(differs), -1).any(axis=1)
        return self.units.count(differs)


def total(parts: list[Any]) -> Any:
    """The evidence of several parts as one."""
    return functools.reduce(_added, parts)


def _added(first: Any, second: Any) -> Any:
    """By its own ``plus``, or else member by member."""
    if first is None or second is None:
        return second if first is None else first
    if hasattr(first, "plus"):
        return first.plus(second)
    if isinstance(first, dict):
        return {key: _added(first.get(key), second.get(key)) for key in first | second}
    if isinstance(first, list | tuple):
        sums = itertools.starmap(_added, zip(first, second, strict=True))
        return getattr(first, "_make", type(first))(sums)
    return first + second
