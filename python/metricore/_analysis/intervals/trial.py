"""What a method is given to judge."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from metricore._analysis.intervals.means import Scored
from metricore._analysis.intervals.verdicts import Question
from metricore._analysis.stats.units import Units, UnitTally
from metricore._core.inputs import Coded
from metricore._engine.metric import Metric

_Own = TypeVar("_Own")


class Settings(NamedTuple):
    confidence: float
    method: str
    resamples: int
    seed: int

    @property
    def tail(self) -> float:
        return (1 - self.confidence) / 2


class Trial(NamedTuple):
    """One metric on one slice: of a single model, or of further ones against the first."""

    metric: Metric
    #: For each model, the metric's members and its value.
    models: Sequence[Sequence[Scored]]
    values: Sequence[float]
    units: Units
    settings: Settings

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
