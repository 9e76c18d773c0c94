"""Scoring whole columns: each metric's statistic, and then its finishing step.

Metrics that declare a kernel go to the core's scorer first, which takes many candidates or slices
in one call. Where it gives NaN, the statistic is computed, to get the error or the reason.
"""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from metricore._core.cached import cached_property
from metricore._core.columns import Column, Truth
from metricore._core.inputs import Coded, Numbers, as_labels
from metricore._core.inputs.arrays import Array, is_one_column
from metricore._core.labels import is_sparse, numbers_of
from metricore._core.results import (
    Diagnosed,
    Diagnostic,
    Failed,
    Result,
    as_plain_result,
    diagnosed,
    then,
)
from metricore._core.two_classes import TwoClasses
from metricore._engine.candidates import naming_candidate, score_each
from metricore._metricore import named as _core
from metricore._metrics.spec import MetricSpec
from metricore._statistics.base import Statistic
from metricore._statistics.labels.single_label import SingleLabel, read_targets

# On fewer rows, counting them again is quicker than counting the cells.
_FEWEST_POOLED_ROWS = 4096


def value_of(spec: MetricSpec, truth: Truth, y_pred: Any) -> Any:
    """Of one metric, on columns in any container."""
    if spec.shortcut is not None and truth.sample_weight is None:
        value = spec.shortcut(truth.y_true, y_pred)
        if value is not None:
            return value
    need = spec.need
    summary = need.statistic.compute(need, truth, y_pred)
    result = then(summary, spec.finish) if isinstance(summary, Diagnosed) else spec.finish(summary)
    return result if type(result) is float else as_plain_result(result)


def finished(spec: MetricSpec, summary: Result, *, with_tallies: bool = True) -> Result:
    result = then(summary, spec.finish)
    return diagnosed(result, *spec.need.statistic.tallies(summary)) if with_tallies else result


def failed(error: Exception) -> Failed:
    return Failed(math.nan, (Diagnostic(str(error)),))


class Evaluator:
    """Some metrics against one truth, which it may keep views of. Threads may share it."""

    def __init__(
        self, specs: Sequence[MetricSpec], truth: Truth, *, is_slice: bool = False
    ) -> None:
        """On a slice, a metric that cannot take the rows has `Failed`, and does not raise."""
        self._specs, self._truth, self._is_slice = specs, truth, is_slice
        self._has_kernels = not is_slice and any(spec.kernel for spec in specs)
        self._bound: dict[type[Statistic], Any] = {}
        for spec in () if is_slice else specs:
            self._bind(spec.need.statistic)

    @cached_property
    def scorers(self) -> list[tuple[list[int], _core.Scorer]]:
        """Only for predictions of one column, which cannot speak of a third class."""
        return list(scorers(self._specs, self._truth)) if self._has_kernels else []

    def results(
        self, y_pred: Any, wanted: Sequence[int], *, is_table: bool = False
    ) -> list[Result]:
        """Of the metrics at the places ``wanted``."""
        known, shared = self._from_kernels(y_pred), {}
        pooled = self._pooled(y_pred) if len(self._specs) > 1 else None
        results = []
        for index in wanted:
            spec, result = self._specs[index], known.get(index)
            statistic = spec.need.statistic
            columns = (self._truth, y_pred)
            if pooled and statistic.takes_pooled_rows and spec.declaration.input == "labels":
                columns = pooled
            try:
                if result is None and spec.shortcut and columns[0].sample_weight is None:
                    result = spec.shortcut(columns[0].y_true, y_pred)
                if result is None and (bound := self._bind(statistic)):
                    if statistic not in shared:
                        shared[statistic] = dict(zip(bound[0], bound[1](y_pred), strict=True))
                    result = finished(spec, shared[statistic][index], with_tallies=is_table)
                elif result is None:
                    result = then(statistic.compute(spec.need, *columns), spec.finish)
            except statistic.errors as error:
                if not self._is_slice:
                    raise
                result = failed(error)
            results.append(result)
        return results

    def values(self, y_pred: Any, wanted: Sequence[int] | None = None) -> list[Any]:
        wanted = range(len(self._specs)) if wanted is None else wanted
        return [*map(as_plain_result, self.results(y_pred, wanted))]

    def first_value(self) -> Callable[[Any], Any]:
        """The inner loop of a search, for an evaluator of one metric."""
        (spec,), truth = self._specs, self._truth
        if bound := self._bind(spec.need.statistic):
            summarize, finish = bound[1], spec.finish
            return lambda y_pred: as_plain_result(finish(summarize(y_pred)[0]))
        if not self.scorers:
            return partial(value_of, spec, truth)
        score_one = self.scorers[0][1].score_one

        def score(y_pred: Any) -> Any:
            value = score_one(y_pred)
            return value if value == value else self.values(y_pred)[0]

        return score

    def all_values(self) -> Callable[[Any], list[Any]]:
        """The inner loop of a search, for several metrics."""
        if [len(places) for places, _ in self.scorers] != [len(self._specs)]:
            return self.values
        score_all = self.scorers[0][1].score

        def score(y_pred: Any) -> list[Any]:
            if type(y_pred) is np.ndarray and y_pred.ndim == 1 and y_pred.dtype.char in "fd":
                values = score_all(y_pred)
                if not math.isnan(sum(values)):
                    return values
            return self.values(y_pred)

        return score

    def score_columns(self, candidates: Array) -> Array:
        """A row per column of a matrix, and a column per metric."""
        values = np.full((candidates.shape[1], len(self._specs)), np.nan)
        others = [*range(len(self._specs))]
        for places, scorer in self.scorers if candidates.dtype.kind != "O" else ():
            values[:, places] = scorer.score_columns(candidates)
            others = [index for index in others if index not in places]
            for column, place in np.argwhere(np.isnan(values[:, places])).tolist():
                with naming_candidate(column):
                    (values[column, places[place]],) = self.values(
                        candidates[:, column], [places[place]]
                    )
        if others:
            rest = (
                Evaluator([self._specs[i] for i in others], self._truth) if self.scorers else self
            )
            values[:, others] = score_each(candidates, rest.values, len(others))
        return values

    def _from_kernels(self, y_pred: Any) -> dict[int, Result]:
        if not self._has_kernels or is_sparse(y_pred):
            return {}
        column = as_labels(y_pred, "y_pred")
        if isinstance(column, Coded) or not is_one_column(column):
            return {}
        scored = (zip(places, scorer.score(column), strict=True) for places, scorer in self.scorers)
        return {index: value for index, value in itertools.chain(*scored) if value == value}

    def _bind(self, statistic: type[Statistic]) -> Any:
        """The places of its metrics and the function that gives their summaries, or None."""
        if statistic not in self._bound:
            needs = {i: s.need for i, s in enumerate(self._specs) if s.need.statistic is statistic}
            summarize = statistic.bind([*needs.values()], self._truth)
            self._bound[statistic] = summarize and ([*needs], summarize)
        return self._bound[statistic]

    def _pooled(self, y_pred: Any) -> tuple[Truth, Any] | None:
        """Several metrics of labels count the rows once, and then the cells as weighted rows."""
        y_true, weights, _ = self._truth
        if y_true.shape[0] < _FEWEST_POOLED_ROWS:
            return None
        if (
            sum(
                s.declaration.input == "labels" and s.need.statistic.takes_pooled_rows
                for s in self._specs
            )
            < 2
        ):
            return None
        with contextlib.suppress(ValueError):  # Each metric then raises it, or has failed by it.
            if isinstance(targets := read_targets(y_true, y_pred, weights), SingleLabel):
                return targets.pair_counts().pooled()
        return None


def scorers(
    specs: Sequence[MetricSpec], truth: Truth, *, is_sliced: bool = False
) -> Iterator[tuple[list[int], _core.Scorer]]:
    """One for the metrics of classes and one for those of numbers, with the places of each."""
    by_target: dict[str, dict[int, Any]] = {}
    for index, spec in enumerate(specs):
        if spec.kernel is not None and truth.y_true.ndim == 1:
            by_target.setdefault(spec.declaration.target, {})[index] = spec.kernel
    for target, kernels in by_target.items():
        y_true: Column | None = truth.y_true
        if target == "classes" and not is_sliced:
            y_true = _marks([specs[index] for index in kernels], truth.y_true)
        elif target == "classes" and numbers_of(truth.y_true).dtype.kind != "b":
            continue
        if y_true is not None and not isinstance(y_true, Coded):
            yield [*kernels], _core.Scorer([*kernels.values()], y_true, truth.sample_weight)


def _marks(specs: list[MetricSpec], y_true: Column) -> Numbers | None:
    """Whether each row is positive. None where the metrics may differ on that, or reject to say."""
    classes = TwoClasses(y_true)
    takes_higher = all(
        s.kernel and s.kernel[0] == "sweep" and s.default_positive == "higher" for s in specs
    )
    if takes_higher:
        return classes.marks()
    with contextlib.suppress(ValueError):  # More classes are fine with a column for each.
        return classes.marks() if classes.classes in ((0, 1), (-1, 1)) else None
    return None
