"""A metric's value on each resample, by the quickest route that its kind of state allows."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from metricore._analysis.intervals.means import Mean, Scored, is_mean, is_root, mean_of
from metricore._analysis.intervals.trial import IntervalSettings, Trial
from metricore._analysis.stats.units import Numbering, Units, UnitTally
from metricore._core.columns import Truth, rows_at
from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels
from metricore._core.results import Result, then, value_or_nan
from metricore._core.two_classes import TwoClasses
from metricore._metricore import intervals as core
from metricore._metrics.spec import MetricSpec
from metricore._statistics.base import Batch, Statistic
from metricore._statistics.store.spill import Spill

if TYPE_CHECKING:
    from metricore._metricore.thresholds import CoreRows

#: The truth and the predictions of one resample.
Resample: TypeAlias = tuple[Truth, Any]

# The most sums over cells that are held at once.
_CELL_SUMS = 1 << 22


class MeanDraws(NamedTuple):
    """For each resample, its weight and the weighted sum of its terms less ``center``.

    About a center, the rounding of long sums cannot pass for variance.
    """

    center: float
    sums: Array
    weights: Array

    def plus(self, other: MeanDraws) -> MeanDraws:
        center = (self if self.weights.any() else other).center
        sums = sum(own.sums + (own.center - center) * own.weights for own in (self, other))
        return MeanDraws(center, np.asarray(sums), self.weights + other.weights)

    def values(self) -> Array:
        with np.errstate(invalid="ignore"):
            means: Array = self.center + self.sums / self.weights
        return means


class StateDraws(NamedTuple):
    """For each resample, the metric's bounded state, or None without a row, and its weight."""

    states: list[Statistic | None]
    weights: Array

    def plus(self, other: StateDraws) -> StateDraws:
        states = [*map(_merged, self.states, other.states)]
        return StateDraws(states, self.weights + other.weights)


#: What `values_of` takes. Only values themselves do not add up over the parts of a slice.
Draws: TypeAlias = "Array | MeanDraws | StateDraws"


def has_cells(scored: Scored) -> bool:
    """Whether the metric depends on the confusion matrix alone."""
    spec = scored.spec
    is_counted = spec.declaration.input == "labels" and spec.need.statistic.takes_pooled_rows
    return is_counted and scored.is_one_column


def swept_rows(scored: Scored) -> CoreRows:
    return TwoClasses(scored.truth.y_true).rows(scored.y_pred, scored.truth.sample_weight)


def redraw(scored: Scored, trial: Trial) -> tuple[Draws, UnitTally]:
    """With the units behind them. All metrics and models of a slice see the same resamples."""
    units, (_, _, resamples, seed) = trial.units, trial.settings
    if is_mean(scored) or is_root(scored):
        pooled = mean_of(scored, units).pooled()
        return redraw_mean(pooled, units, trial.settings), pooled.tally
    resampler = core.Resampler(units.rows, units.keys_of_rows, seed)
    if scored.sweep is not None:
        return resampler.sweep(swept_rows(scored), scored.sweep, resamples), units.tally
    drawn = (_of_cells if has_cells(scored) else _of_rows)(scored, resampler, resamples)
    if not trial.is_whole:
        return _as_states(scored.spec, drawn), units.tally
    value_of = on_resamples(scored.spec, units.tally.weight)
    return np.array([value_of(*resample) for resample in drawn]), units.tally


def redraw_mean(
    mean: Mean, units: Units, settings: IntervalSettings, *, by_coin: bool = False
) -> MeanDraws:
    """``mean`` has a term for each of the ``units``."""
    terms, weights = mean.terms, mean.weights
    is_counted = True if weights is None else np.asarray(weights) != 0
    center = float(np.mean(terms, where=is_counted)) if np.any(is_counted) else 0
    pulls = terms - center
    if weights is not None:
        pulls *= weights
    resampler = core.Resampler(len(terms), units.keys, settings.seed)
    sums = (resampler.sum(v, None, by_coin, 0, settings.resamples)[:, 0] for v in (pulls, weights))
    return MeanDraws(center, *sums)


def values_of(scored: Scored, draws: Draws, weight: float) -> Array:
    """NaN where a resample has none. ``weight`` is that of the slice."""
    if isinstance(draws, MeanDraws):
        return np.sqrt(np.maximum(draws.values(), 0)) if is_root(scored) else draws.values()
    if not isinstance(draws, StateDraws):
        return draws

    def value_of(state: Statistic | None, own_weight: float) -> float:
        if state is None:
            return math.nan
        summary = partial(state.summary, state.reduce(()), 0)
        return _finished(scored.spec, summary, lambda: weight / own_weight)

    return np.array([*map(value_of, draws.states, draws.weights.tolist())])


def on_resamples(spec: MetricSpec, weight: float) -> Callable[[Truth, Any], float]:
    """For resamples of a slice that has this ``weight``."""

    def value_of(truth: Truth, y_pred: Any) -> float:
        if not len(y_pred):
            return math.nan
        summary = partial(spec.need.statistic.compute, spec.need, truth, y_pred)
        return _finished(spec, summary, lambda: weight / _weight_of(truth))

    return value_of


def cells_of(y_true: Any, y_pred: Any) -> tuple[Numbering, Array, Array]:
    """Each row's cell of the confusion matrix, and each cell's true and predicted class."""
    true, predicted = Labels(y_true, "y_true"), Labels(y_pred, "y_pred")
    width = len(predicted.classes)
    pairs = Labels(true.codes().to_array() * np.int64(width) + predicted.codes().to_array(), "cell")
    rows, columns = np.divmod(pairs.classes, width)
    return Numbering.of(pairs), true.classes[rows], predicted.classes[columns]


def _finished(
    spec: MetricSpec, summary: Callable[[], Result], factor: Callable[[], float]
) -> float:
    """A count is scaled by ``factor``, to the size of the sample.

    The metric has accepted all rows, so an error here is the resample's: it has no weight, say.
    """
    try:
        value = value_or_nan(then(summary(), spec.finish))
    except spec.need.statistic.errors:
        return math.nan
    if spec.declaration.sampling.is_count:
        value *= factor()
    return math.nan if math.isinf(value) else float(value)


def _of_cells(scored: Scored, resampler: core.Resampler, resamples: int) -> Iterator[Resample]:
    """The cells of the confusion matrix stand for the rows, as weighted ones."""
    spec, truth, _ = scored
    cells, y_true, y_pred = cells_of(truth.y_true, scored.y_pred)
    # An empty cell keeps its classes in play, and a macro average would score them 0.
    drops_empty = spec.options.get("average") == "macro"
    step = max(1, _CELL_SUMS // cells.size)
    for first in range(0, resamples, step):
        count = min(step, resamples - first)
        for sums in resampler.sum(truth.sample_weight, cells, False, first, count):
            kept = sums > 0 if drops_empty else slice(None)
            yield Truth(y_true[kept], sums[kept]), y_pred[kept]


def _of_rows(scored: Scored, resampler: core.Resampler, resamples: int) -> Iterator[Resample]:
    spec, truth, y_pred = scored
    # One-against-one AUC takes no weights for several classes, and a function of the user's may
    # ignore them. Their rows are repeated.
    is_built_in = spec.declaration.takes_weights is None
    takes_counts = is_built_in and spec.takes_weights and spec.options.get("multi_class") != "ovo"
    for number in range(resamples):
        if takes_counts or (is_built_in and truth.sample_weight is not None):
            yield truth._replace(sample_weight=resampler.weigh(truth.sample_weight, number)), y_pred
        else:
            rows = np.repeat(np.arange(len(y_pred)), resampler.weigh(None, number).astype(np.intp))
            repeated = Truth(rows_at(truth.y_true, rows), rows_at(truth.sample_weight, rows))
            yield repeated, rows_at(y_pred, rows)


def _as_states(spec: MetricSpec, drawn: Iterable[Resample]) -> StateDraws:
    states: list[Statistic | None] = []
    weights, needs, spill = [], [spec.need], Spill()
    for truth, y_pred in drawn:
        state = spec.need.statistic(needs, spill) if len(y_pred) else None
        if state is not None:
            state.prepare(Batch(truth.y_true, y_pred, truth.sample_weight)).commit()
        states.append(state)
        weights.append(_weight_of(truth) if spec.declaration.sampling.is_count else 0)
    return StateDraws(states, np.array(weights))


def _merged(first: Statistic | None, second: Statistic | None) -> Statistic | None:
    if first is None or second is None:
        return first or second
    merged = copy.copy(first)  # A bounded state's value is never changed in place.
    merged.prepare_merge(second).commit()
    return merged


def _weight_of(truth: Truth) -> float:
    weights = truth.sample_weight
    return len(truth.y_true) if weights is None else float(np.sum(weights, dtype=np.float64))
