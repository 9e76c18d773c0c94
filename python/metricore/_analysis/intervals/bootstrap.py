"""A metric's value on each resample, by the quickest route that its kind of state allows."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from metricore._analysis.intervals.means import Mean, Scored, is_mean, mean_of, square_of
from metricore._analysis.stats.units import Numbering, Units, UnitTally
from metricore._core.errors import collecting_warnings
from metricore._core.inputs import Coded
from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels
from metricore._metricore import intervals as core
from metricore._metrics.thresholds.rows import CoreRows, TwoClasses
from metricore._named.entry import Entry, Truth
from metricore._study.values import is_stand_in

_SWEPT = {"roc_auc": core.ROC_AUC, "average_precision": core.AVERAGE_PRECISION, "ks": core.KS}

# The most sums over cells that are held at once.
_CELL_SUMS = 1 << 22


class Draws(NamedTuple):
    """A value for each resample, nan where there is none, and the units behind them."""

    values: Array
    tally: UnitTally


def is_swept(scored: Scored) -> bool:
    return scored.entry.sampling.swept is not None and scored.is_one_column and scored.is_plain


def has_cells(scored: Scored) -> bool:
    """Whether the metric depends on the confusion matrix alone."""
    return scored.entry.input == "labels" and scored.is_one_column


def swept_rows(scored: Scored) -> CoreRows:
    return TwoClasses(scored.truth.y_true).rows(scored.y_pred, scored.truth.sample_weight)


def redraw(scored: Scored, units: Units, resamples: int, seed: int) -> Draws:
    """With the same units and seed, all metrics and models see the same resamples."""
    entry = scored.entry
    if is_mean(scored):
        return redraw_mean(mean_of(scored, units).pooled(), resamples, seed)
    if square := square_of(scored):
        means, tally = redraw(square, units, resamples, seed)
        return Draws(np.sqrt(np.maximum(means, 0)), tally)

    codes = None if units.numbering is None else units.numbering.codes
    resampler = core.Resampler(units.rows, codes, seed)
    if (swept := entry.sampling.swept) and is_swept(scored):
        statistics = resampler.sweep(swept_rows(scored), _SWEPT[swept], resamples)
        values = entry.sampling.rescaled(statistics)
    elif has_cells(scored):
        values = _from_cells(scored, resampler, resamples)
    else:
        values = np.array([_from_rows(scored, resampler, number) for number in range(resamples)])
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
    entry, truth, _ = scored
    cells, y_true, y_pred = cells_of(scored)
    # An empty cell keeps its classes in play, and a macro average would score them 0.
    drops_empty = entry.options.get("average") == "macro"

    values = []
    step = max(1, _CELL_SUMS // cells.size)
    for first in range(0, resamples, step):
        count = min(step, resamples - first)
        for sums in resampler.sum(truth.sample_weight, cells, False, first, count):
            kept = sums > 0 if drops_empty else slice(None)
            values.append(value_or_nan(entry, Truth(y_true[kept], sums[kept]), y_pred[kept]))
    return np.array(values)


def _from_rows(scored: Scored, resampler: core.Resampler, number: int) -> float:
    entry, truth, y_pred = scored
    weights = resampler.weigh(truth.sample_weight, number)
    # One-against-one AUC refuses weights for several classes, so its rows are repeated there.
    takes_weights = (
        "sample_weight" in entry.parameters and entry.options.get("multi_class") != "ovo"
    )
    if takes_weights or truth.sample_weight is not None:
        return value_or_nan(entry, truth._replace(sample_weight=weights), y_pred)
    counts = weights.astype(np.intp)
    return value_or_nan(entry, Truth(_repeated(truth.y_true, counts)), _repeated(y_pred, counts))


def _repeated(column: Any, counts: Array) -> Any:
    if isinstance(column, Coded):
        return Coded(_repeated(column.codes, counts), column.values)
    return np.repeat(column, counts, axis=0)


def value_or_nan(entry: Entry, truth: Truth, y_pred: Any) -> float:
    """The metric has accepted all rows, so an error here is the resample's: it is empty, say."""
    with collecting_warnings() as warnings:
        try:
            value = entry.compute(truth, y_pred)
        except (ValueError, ZeroDivisionError):
            return math.nan
    return math.nan if math.isinf(value) or is_stand_in(entry, warnings) else value
