"""Predicted probabilities against how often things happen, bin by bin."""

from __future__ import annotations

import math
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from metricore import _statistics as statistics
from metricore._core.columns import Column
from metricore._core.errors import check_choice, check_integer
from metricore._core.inputs import Numbers, as_numbers
from metricore._core.inputs.arrays import Array, is_one_column
from metricore._core.labels import as_classes
from metricore._core.results import Result, then, warned
from metricore._core.table import Table
from metricore._metricore import probability as _core
from metricore._metrics.declaration import Checks, Sampling
from metricore._metrics.probability.formulas import OfPositiveClass, declare_loss, last_of, summing
from metricore._metrics.probability.outcomes import positive_column, top_labels
from metricore._metrics.probability.targets import binary_columns

if TYPE_CHECKING:
    from metricore._statistics.bounded import Metadata

_MOST_BINS = 100_000
_CHECKS: Checks = {
    "bins": partial(check_integer, "bins", low=1, high=_MOST_BINS),
    "strategy": partial(check_choice, "strategy", choices=("uniform", "quantile")),
    "norm": partial(check_choice, "norm", choices=("l1", "l2", "max")),
}


def calibration_error(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    labels: Any = None,
    bins: int = 10,
    strategy: Literal["uniform", "quantile"] = "uniform",
    norm: Literal["l1", "l2", "max"] = "l1",
) -> float:
    """Expected calibration error: the mean gap between predicted and observed rates, over bins.

    A bin's gap is ``abs(mean(p) - mean(y))``, and it counts by its share of the weight. With three
    columns or more this is the top-label error: ``p`` is a row's highest probability, and ``y``
    says whether that class is the true one.

    Parameters
    ----------
    y_true, y_proba, sample_weight, pos_label, labels, bins
        As for :func:`calibration_table`.
    strategy : {"uniform", "quantile"}, default="uniform"
        Bins of equal width, as in the usual definition, or of equal weight. Prefer "quantile" where
        positives are rare: most rows would share the first uniform bin.
    norm : {"l1", "l2", "max"}, default="l1"
        The mean of the gaps, their root mean square, or the largest.

    Returns
    -------
    float
        From 0, the best, to 1.

    Notes
    -----
    The top-label error is torchmetrics' multiclass calibration error. If two classes share the
    highest probability, the first is the prediction. Two columns give the same as the positive
    class's column alone. For their top-label error, pass ``y_true == y_proba.argmax(axis=1)`` and
    ``y_proba.max(axis=1)``.

    Its name as a metric is "ece". In an `Accumulator`, quantile bins of several classes need
    ``labels``.

    Examples
    --------
    >>> import metricore as mc
    >>> y_true, y_proba = [0, 0, 1, 1], [0.125, 0.375, 0.875, 0.875]
    >>> mc.calibration_error(y_true, y_proba, bins=2)
    0.1875
    >>> mc.calibration_error(y_true, y_proba, bins=2, norm="max")
    0.25
    >>> mc.calibration_error(["a", "c"], [[0.75, 0.25, 0], [0, 0.75, 0.25]], labels=list("abc"))
    0.25
    """
    _CHECKS["norm"](norm)
    _, sums = warned(_bin_sums(y_true, y_proba, sample_weight, pos_label, labels, bins, strategy))
    return _finish_error(sums, norm)


def _finish_error(sums: Array, norm: str) -> float:
    """``sums`` has for each bin its rows, their weight, and their predictions and outcomes."""
    _, weight, predicted, observed = sums[sums[:, 0] != 0].T
    gaps = np.abs(predicted / weight - observed / weight)
    if norm == "max":
        return float(gaps.max())
    shares = weight / math.fsum(weight)
    return math.fsum(shares * gaps) if norm == "l1" else math.hypot(*np.sqrt(shares) * gaps)


class _UniformBins(OfPositiveClass):
    def __init__(self, bins: int, labels: Any) -> None:
        super().__init__(labels)
        self._bins = bins

    def compute(self, y_true: Any, y_pred: Any, weights: Any) -> Result:
        sums = _bin_sums(y_true, y_pred, weights, None, self.labels, self._bins, "uniform")
        return then(sums, itemgetter(1))

    def sums(self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any) -> Result:
        positive = last_of(labels) if is_one_column(y_pred) else None
        sums = _bin_sums(y_true, y_pred, weights, positive, labels, self._bins, "uniform")
        return then(sums, lambda found: found[1].ravel())

    def terms(self, metadata: Metadata) -> int:
        return 4 * self._bins

    def summary(self, sums: list[float], metadata: Metadata) -> Array:
        return np.reshape(sums, (-1, 4))


def _bins_need(bins: int, strategy: str, labels: Any) -> Any:
    if strategy == "uniform":
        return summing(_UniformBins(int(bins), labels))
    if labels is None or len(as_classes(labels)) <= 2:
        return statistics.Need(statistics.QuantileBins, (int(bins), None), int(bins))
    parameters = int(bins), partial(top_labels, labels)
    return statistics.Need(statistics.QuantileBins, parameters, is_shared=False)


declare_loss(
    "calibration_error",
    calibration_error,
    "sum(bin_share * abs(bin_p - bin_y))",
    _bins_need,
    _finish_error,
    range=(0, 1),
    checks=_CHECKS,
    aliases=("ece",),
    sampling=Sampling(runs_high=True),
)


def calibration_table(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    labels: Any = None,
    bins: int = 10,
    strategy: Literal["uniform", "quantile"] = "quantile",
) -> Table:
    """The mean predicted probability and the observed rate of positives, bin by bin.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        A class per row.
    y_proba : array-like of shape (rows,) or (rows, classes)
        The probability of the class ``pos_label``, or a column for each class in sorted order. Of
        two columns, that of ``pos_label`` is used. Of more, each row's highest is used, and the row
        is positive if that class is the true one.
    sample_weight : array-like of shape (rows,), optional
        None may be negative. A row of weight zero is left out.
    pos_label : int, float, bool or str, optional
        For two classes. By default the greater; beside one column, strings have no default. A value
        that is neither class is an error. A lone class is positive unless it is 0 or -1.
    labels : array-like, optional
        For several columns: all classes, sorted. Needed where ``y_true`` lacks some.
    bins : int, default=10
        From 1 to 100,000. Empty bins are left out, and a note counts them.
    strategy : {"quantile", "uniform"}, default="quantile"
        Bin ``i``, counted from 1, ends at the smallest probability with ``i / bins`` of the weight
        at or below it, or at ``i / bins`` itself. Equal probabilities always share a bin.

    Returns
    -------
    Table
        The columns are ``lower`` and ``upper``, ``rows``, ``weight``, ``predicted`` and
        ``observed``. A bin holds ``lower < p <= upper``, and the first may also hold 0.

    Notes
    -----
    Heavy ties give fewer quantile bins than you asked for. A quantile border is always a value from
    the data, so an integer weight equals repeated rows. ``sklearn.calibration.calibration_curve``
    interpolates its borders between two rows instead.

    To place those borders, each weight is rounded down to a multiple of at most ``2**-60`` of the
    total, which leaves integer weights as they are. Other weights reach a border if they come
    within ``2**-40`` of the total, so weights of 0.1 and 0.3 give the same bins as 1 and 3.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.calibration_table([0, 0, 1, 0, 1, 1], [0.1, 0.2, 0.3, 0.3, 0.7, 0.9], bins=2)
    lower  upper  rows  weight  predicted  observed
        0    0.3     4       4      0.225      0.25
      0.3      1     2       2        0.8         1
    """
    sums = _bin_sums(y_true, y_proba, sample_weight, pos_label, labels, bins, strategy)
    filled = _filled_bins(*warned(sums))
    notes = []
    if empty := bins - len(filled.rows):
        reason = "; equal probabilities share a bin" if strategy == "quantile" else ""
        notes.append(f"Left out as empty: {empty} of {bins} bins{reason}.")
    return Table({name: column.tolist() for name, column in filled._asdict().items()}, notes)


class _Bins(NamedTuple):
    lower: Array
    upper: Array
    rows: Array
    weight: Array
    predicted: Array
    observed: Array


def _bin_sums(
    y_true: Any,
    y_proba: Any,
    sample_weight: Any,
    pos_label: Any,
    labels: Any,
    bins: int,
    strategy: str,
) -> Result:
    """The borders between the bins, and the core's four sums for each."""
    _CHECKS["bins"](bins)
    _CHECKS["strategy"](strategy)

    def add_up(outcomes: tuple[Any, ...]) -> tuple[Array, Array]:
        y, p, positive = outcomes
        columns = binary_columns(y, p, sample_weight, positive)
        return _core.calibration_sums(*columns, int(bins), strategy == "quantile")

    probabilities = as_numbers(y_proba, "y_proba")
    if is_one_column(probabilities):
        return add_up((y_true, probabilities, pos_label))
    if probabilities.shape[1:] == (2,):
        return then(positive_column(y_true, probabilities, pos_label, labels), add_up)
    if pos_label is not None:
        raise ValueError(
            f"y_proba has shape {probabilities.shape}, and pos_label is for two classes. Leave it "
            "out, or pass y_true == pos_label and the column of that class."
        )
    return then(top_labels(labels, y_true, probabilities), lambda top: add_up((*top, 1)))


def _filled_bins(inner_borders: Array, sums: Array) -> _Bins:
    borders = np.concatenate(([0.0], inner_borders, [1.0]))
    filled = np.flatnonzero(sums[:, 0])
    rows, weight, predicted, observed = sums[filled].T
    return _Bins(
        lower=borders[filled],
        upper=borders[filled + 1],
        rows=rows.astype(np.int64),
        weight=weight,
        predicted=predicted / weight,
        observed=observed / weight,
    )
