"""A metric's value on each resample, by the quickest route that its kind of state allows."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from metricore._analysis.intervals.means import Mean, Scored, is_mean, is_root, mean_of
from metricore._analysis.stats.units import Numbering, Units, UnitTally
from metricore._core.columns import Truth, rows_at
from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels
from metricore._core.results import then, value_or_nan
from metricore._core.two_classes import TwoClasses
from metricore._metricore import intervals as core

if TYPE_CHECKING:
    from metricore._metricore.thresholds import CoreRows

# The most sums over cells that are held at once.
_CELL_SUMS = 1 << 22


class Draws(NamedTuple):
    """A value for each resample, nan where there is none, and the units behind them."""

    values: Array
    tally: UnitTally


def has_cells(scored: Scored) -> bool:
    """Whether the metric depends on the confusion matrix alone."""
    spec = scored.spec
    is_counted = spec.declaration.input == "labels" and spec.need.statistic.takes_pooled_rows
    return is_counted and scored.is_one_column


def swept_rows(scored: Scored) -> CoreRows:
    return TwoClasses(scored.truth.y_true).rows(scored.y_pred, scored.truth.sample_weight)


def redraw(scored: Scored, units: Units, resamples: int, seed: int) -> Draws:
    """With the same units and seed, all metrics and models see the same resamples."""
    if is_mean(scored) or is_root(scored):
        means, tally = redraw_mean(mean_of(scored, units).pooled(), resamples, seed)
        return Draws(np.sqrt(np.maximum(means, 0)) if is_root(scored) else means, tally)

    codes = None if units.numbering is None else units.numbering.codes
    resampler = core.Resampler(units.rows, codes, seed)
    if scored.sweep is not None:
        values = resampler.sweep(swept_rows(scored), scored.sweep, resamples)
    elif has_cells(scored):
        values = _from_cells(scored, resampler, resamples)
    else:
        value_of = on_resamples(scored)
        values = np.array([_from_rows(scored, value_of, resampler, n) for n in range(resamples)])
    return Draws(values, units.tally)


def redraw_mean(mean: Mean, resamples: int, seed: int, *, by_coin: bool = False) -> Draws:
    terms, weights = mean.terms, mean.weights
    # About a center, the rounding of long sums cannot pass for variance.
    center = np.mean(terms, where=True if weights is None else np.asarray(weights) != 0)
    pulls = terms - center
    if weights is not None:
        pulls *= weights
    resampler = core.Resampler(len(terms), None, seed)
    sums, totals = (resampler.sum(v, None, by_coin, 0, resamples)[:, 0] for v in (pulls, weights))
    with np.errstate(invalid="ignore"):
        means = center + sums / totals
    return Draws(means, mean.tally)


def cells_of(scored: Scored) -> tuple[Numbering, Array, Array]:
    """Each row's cell of the confusion matrix, and each cell's true and predicted class."""
    true, predicted = Labels(scored.truth.y_true, "y_true"), Labels(scored.y_pred, "y_pred")
    width = len(predicted.classes)
    pairs = Labels(true.codes().to_array() * np.int64(width) + predicted.codes().to_array(), "cell")
    rows, columns = np.divmod(pairs.classes, width)
    return Numbering.of(pairs), true.classes[rows], predicted.classes[columns]


def _from_cells(scored: Scored, resampler: core.Resampler, resamples: int) -> Array:
    """The cells of the confusion matrix stand for the rows, as weighted ones."""
    spec, truth, _ = scored
    cells, y_true, y_pred = cells_of(scored)
    # An empty cell keeps its classes in play, and a macro average would score them 0.
    drops_empty = spec.options.get("average") == "macro"

    values, value_of = [], on_resamples(scored)
    step = max(1, _CELL_SUMS // cells.size)
    for first in range(0, resamples, step):
        count = min(step, resamples - first)
        for sums in resampler.sum(truth.sample_weight, cells, False, first, count):
            kept = sums > 0 if drops_empty else slice(None)
            values.append(value_of(Truth(y_true[kept], sums[kept]), y_pred[kept]))
    return np.array(values)


def _from_rows(
    scored: Scored, value_of: Callable[[Truth, Any], float], resampler: core.Resampler, number: int
) -> float:
    spec, truth, y_pred = scored
    # One-against-one AUC takes no weights for several classes, and a function of the user's may
    # ignore them. Their rows are repeated.
    is_built_in = spec.declaration.takes_weights is None
    takes_counts = is_built_in and spec.takes_weights and spec.options.get("multi_class") != "ovo"
    if takes_counts or (is_built_in and truth.sample_weight is not None):
        weights = resampler.weigh(truth.sample_weight, number)
        return value_of(truth._replace(sample_weight=weights), y_pred)
    rows = np.repeat(np.arange(len(y_pred)), resampler.weigh(None, number).astype(np.intp))
    if len(rows) == 0:
        return math.nan
    repeated = Truth(rows_at(truth.y_true, rows), rows_at(truth.sample_weight, rows))
    return value_of(repeated, rows_at(y_pred, rows))


def on_resamples(scored: Scored) -> Callable[[Truth, Any], float]:
    """The metric has accepted all rows, so an error here is the resample's: it is empty, say."""
    spec, statistic = scored.spec, scored.spec.need.statistic
    size = _size(scored.truth) if spec.declaration.sampling.is_count else None

    def value_of(truth: Truth, y_pred: Any) -> float:
        try:
            value = value_or_nan(then(statistic.compute(spec.need, truth, y_pred), spec.finish))
        except statistic.errors:
            return math.nan
        if size is not None:
            value = value / _size(truth) * size
        return math.nan if math.isinf(value) else float(value)

    return value_of


def _size(truth: Truth) -> float:
    weights = truth.sample_weight
    return len(truth.y_true) if weights is None else float(np.sum(weights, dtype=np.float64))
