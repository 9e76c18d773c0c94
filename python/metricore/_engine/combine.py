"""One metric made of several: their weighted mean."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

import metricore
from metricore._core.errors import check_real, raise_bad_parameter
from metricore._engine.making import as_metric
from metricore._engine.metric import Metric
from metricore._engine.single import SingleMetric
from metricore._metrics.declaration import Input


class CombinedMetric(Metric):
    """A weighted mean of metrics, each turned so that higher is better."""

    def __init__(self, terms: Iterable[tuple[SingleMetric, float]], name: str) -> None:
        """The weights in ``terms`` have their signs, and are scaled."""
        self._members, self.weights = zip(*terms, strict=True)
        self.name, self.higher_is_better = name, True
        ends = [
            sorted(weight * end for end in member.range)
            for member, weight in zip(self._members, self.weights, strict=True)
        ]
        self.range = sum(low for low, _ in ends), sum(high for _, high in ends)
        self.target = self._members[0].target
        self.input = _common_input(self._members)

    @property
    def members(self) -> tuple[SingleMetric, ...]:
        return self._members

    def merge(self, values: Any) -> Any:
        total = 0.0
        for weight, value in zip(self.weights, values, strict=True):
            total = total + weight * value
        return total

    def with_members(self, members: Iterable[SingleMetric]) -> CombinedMetric:
        return CombinedMetric(zip(members, self.weights, strict=True), self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        """Scaling the weights once more could change their last bits, so they come as state."""
        return metricore.combine, ({self._members[0]: 1},), vars(self)

    def __repr__(self) -> str:
        return f"<combined metric {self.name}>"


def _common_input(members: tuple[SingleMetric, ...]) -> Input:
    """Whatever a model gives can serve as scores, since only their order matters."""
    needed = {member.input for member in members}
    particular = needed - {"scores"}
    if len(particular) > 1 or (len(needed) > 1 and particular & {"labels", "clusters"}):
        needs = ", ".join(f"{member.name} takes {member.input}" for member in members)
        raise ValueError(
            f"No prediction suits all members: {needs}. A metric of labels takes scores once it "
            "has a threshold, as in mc.metric('f1', threshold=0.5)."
        )
    return particular.pop() if particular else "scores"


def combine(weights: Mapping[Any, float]) -> Metric:
    """Make one metric from a weighted mean of several, in which losses count negatively.

    The value is ``sum(weight * sign * value) / sum(weight)``, where ``sign`` is -1 if lower is
    better for that member, and otherwise 1. The members share their work.

    Parameters
    ----------
    weights : dict
        From names or `Metric` objects to positive weights. One prediction must suit all members, so
        give a metric of labels a ``threshold`` to combine it with one of scores.

    Returns
    -------
    Metric
        Higher is better.

    Examples
    --------
    >>> import metricore as mc
    >>> both = mc.combine({"roc_auc": 3, "brier_score": 1})
    >>> both([0, 1, 0, 1], [0.25, 0.5, 0.5, 0.75])
    0.6171875
    """
    if not isinstance(weights, Mapping) or not weights:
        raise_bad_parameter("weights", weights, "a dict from metrics to weights")
    parts = [(as_metric(given), weight) for given, weight in weights.items()]
    parts = [(m, check_real(f"The weight of {m.name}", w, 0, math.inf, "()")) for m, w in parts]
    largest = max(weight for _, weight in parts)
    total = math.fsum(weight / largest for _, weight in parts)
    terms: list[tuple[SingleMetric, float]] = []
    name = ""
    for part, weight in parts:
        share = part.sign() * weight / largest / total
        inner = part.weights if isinstance(part, CombinedMetric) else (1,)
        terms += zip(part.members, (share * np.array(inner)).tolist(), strict=True)
        text = f"({part.name})" if isinstance(part, CombinedMetric) else part.name
        name += f"{share:+.3g}*{text}"
    return CombinedMetric(terms, name.removeprefix("+"))
