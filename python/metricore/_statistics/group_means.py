"""A grouped metric on some whole groups, in a form that adds up over any others."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from metricore._core.table import Tally
from metricore._named.entry import Truth
from metricore._named.families.ranking import GroupEvaluator, QueryEvaluator
from metricore._named.metric import SingleMetric
from metricore._named.planner import Planner
from metricore._statistics.state import require_stored


class GroupMean(NamedTuple):
    """Fractions neither overflow nor round, so the order of adding changes no bit."""

    total: Fraction = Fraction(0)
    weight: Fraction = Fraction(0)
    tallies: tuple[Tally, ...] = ()

    @property
    def value(self) -> float:
        return float(self.total / self.weight) if self.weight else math.nan

    def plus(self, other: GroupMean) -> GroupMean:
        tallies = self.tallies or other.tallies
        if self.tallies and other.tallies:
            tallies = tuple(map(Tally.plus, self.tallies, other.tallies))
        return GroupMean(self.total + other.total, self.weight + other.weight, tallies)

    def store(self) -> dict[str, Any]:
        return {
            "total": [hex(part) for part in self.total.as_integer_ratio()],
            "weight": [hex(part) for part in self.weight.as_integer_ratio()],
            "counts": [list(tally.counts) for tally in self.tallies],
        }

    @classmethod
    def restored(cls, fields: Any, like: GroupMean) -> GroupMean:
        """``like`` is of the same metric, and lends the words of its tallies."""
        total, weight = ([int(part, 16) for part in fields[name]] for name in ("total", "weight"))
        counts = [tuple(map(int, each)) for each in fields["counts"]]
        is_complete = [*map(len, counts)] in ([], [len(tally.counts) for tally in like.tallies])
        require_stored(is_complete and total[1] > 0 < weight[1], "its mean over groups is none")
        tallies = (Tally(t.template, own) for t, own in zip(like.tallies, counts, strict=False))
        return cls(Fraction(total[0], total[1]), Fraction(weight[0], weight[1]), tuple(tallies))


def group_means(metrics: Sequence[SingleMetric], truth: Truth, y_pred: Any) -> list[GroupMean]:
    """Unlike one call, this accepts queries that all have no weight."""
    weights = truth.sample_weight
    has_queries = metrics[0].entry.evaluator is QueryEvaluator
    is_weightless = has_queries and weights is not None and not np.any(weights)
    if is_weightless:
        truth = truth._replace(sample_weight=None)
    means = {}
    for task in Planner(truth).plan(metrics):
        evaluator = task.evaluator(task.entries, task.truth)
        assert isinstance(evaluator, GroupEvaluator)
        outcomes = evaluator.read(task.decisions.of(y_pred))
        for index, position in enumerate(task.positions):
            values, shares = evaluator.per_group(outcomes, index)
            weight = Fraction(0) if is_weightless else _sum(shares[~np.isnan(values)])
            total = weight * Fraction(outcomes[index].mean) if weight else Fraction(0)
            means[position] = GroupMean(total, weight, tuple(evaluator.tallies(outcomes, index)))
    return [means[position] for position in range(len(metrics))]


def _sum(weights: Any) -> Fraction:
    _, exponent = math.frexp(weights.max(initial=0))
    return Fraction(np.ldexp(weights, -exponent).sum()) * Fraction(2) ** exponent
