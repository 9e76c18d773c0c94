"""R2 and its relatives, whose baseline is the loss of predicting the mean of all rows.

A part's loss about the whole's mean is its loss about its own, plus its weight times the loss of
its mean. That holds for squares and for every Tweedie deviance. No term is negative, so nothing
cancels, however far the values lie from zero.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from metricore._core.inputs import Numbers
from metricore._core.inputs.arrays import Array
from metricore._metricore import regression as _core
from metricore._metrics.probability.sums import per_weight
from metricore._metrics.regression import scores
from metricore._statistics.bounded.base import BoundedState, Outline, option
from metricore._statistics.bounded.errors import check_outputs, numbers_in
from metricore._statistics.bounded.sums import Sums, require_finite_weight, restored_sums, weighed
from metricore._statistics.state import Batch, Stored, StoredArray

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric
    from metricore._statistics.spill import Spill

_TRUTH, _RESIDUAL = range(2)


class Moments(NamedTuple):
    """Means and losses have a row for the truth and one for the residual, by output."""

    weight: Sums
    means: Sums
    losses: Sums

    @classmethod
    @functools.lru_cache(maxsize=8)
    def empty(cls, outputs: int) -> Moments:
        zeros = Sums.of(np.zeros((2, outputs)))
        return cls(Sums.of(0.0), zeros, zeros)


class Signed(NamedTuple):
    """By the sign of the weight. Together they might have none for a while, and so no mean."""

    positive: Moments
    negative: Moments


def kind_of_spread(metric: SingleMetric) -> tuple[float, bool]:
    """The power of the deviance, and whether the model is forgiven its mean residual."""
    return float(option(metric, "power", 0)), metric.entry.name == "explained_variance"


class SpreadState(BoundedState[Signed]):
    def __init__(self, metrics: Sequence[SingleMetric], spill: Spill) -> None:
        super().__init__(metrics, spill)
        self._power, self._centers_residuals = kind_of_spread(metrics[0])

    def read(self, batch: Batch, outline: Outline, earlier: Signed | None) -> Signed:
        measure = functools.partial(self._measure, *numbers_in(batch))
        empty = Moments.empty(outline.true_columns)
        weights = None if batch.sample_weight is None else np.asarray(batch.sample_weight)
        if weights is None or not weights.min(initial=0) < 0:
            moments, has_weight = weighed(measure, weights)
            return Signed(moments if has_weight else empty, empty)
        negative = measure(np.minimum(weights, 0))
        moments, has_weight = weighed(measure, np.maximum(weights, 0))
        return Signed(moments if has_weight else empty, negative)

    def joined(self, earlier: Signed, later: Signed, outline: Outline) -> Signed:
        return Signed(*map(self._pooled, earlier, later))

    def check(self, earlier: Signed | None, now: Signed, outline: Outline) -> None:
        require_finite_weight(now.positive.weight.rounded + now.negative.weight.rounded)
        for metric in self.metrics if earlier is None else ():
            check_outputs(metric, outline)

    def value(self, summary: Signed, outline: Outline, metric: SingleMetric) -> Any:
        weight, means, losses = self._pooled(*summary)
        truth_means = means.value()[_TRUTH]
        baseline, model = losses.value().tolist()
        if min(map(abs, baseline)) < 1e-290 * abs(weight.value()):
            # The core refuses values whose squares would pass for those of a constant.
            flat = truth_means[np.abs(baseline) < 1e-290 * abs(weight.value())][np.newaxis]
            _core.squared_error_skill(flat, flat, None)
        if metric.entry.name == "d2_tweedie_score":
            is_valid = self._power == 0 or truth_means[0] > 0
            return scores.finish_d2_tweedie(
                model[0],
                baseline[0] if is_valid else math.nan,
                outline.rows,
                option(metric, "power"),
            )
        options = option(metric, "multioutput"), option(metric, "force_finite")
        if self._centers_residuals:
            return scores.finish_explained_variance(model, baseline, *options)
        return scores.finish_r2(model, baseline, outline.rows, *options)

    def stored(self, summary: Signed) -> Stored:
        arrays = {
            f"{sign}_{name}": sums.stored()
            for sign, moments in summary._asdict().items()
            for name, sums in moments._asdict().items()
        }
        return Stored({}, arrays)

    def restored(
        self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray], outline: Outline
    ) -> Signed:
        def moments(sign: str) -> Moments:
            return Moments(
                restored_sums(arrays, f"{sign}_weight"),
                restored_sums(arrays, f"{sign}_means", 2, outline.true_columns),
                restored_sums(arrays, f"{sign}_losses", 2, outline.true_columns),
            )

        return Signed(*map(moments, Signed._fields))

    def _measure(self, y_true: Numbers, y_pred: Numbers, weights: Numbers | None) -> Moments:
        *flat, weight = _core.spread(y_true, y_pred, weights, self._power, self._centers_residuals)
        origins, offsets, losses = np.array(flat).reshape(-1, 2, 3).T
        if self._power != 0 and origins[_TRUTH, 0] <= 0:
            losses[_TRUTH] = self._loss_about_zero(y_true, weights)
        return Moments(Sums.of(weight), Sums(origins, offsets), Sums.of(losses))

    def _pooled(self, first: Moments, second: Moments) -> Moments:
        if abs(first.weight.rounded) < abs(second.weight.rounded):
            first, second = second, first  # The heavier mean moves less, and so rounds less.
        if second.weight.rounded == 0:
            return first
        weight = first.weight.plus(second.weight)
        heavy, light, whole = (float(w.value()) for w in (first.weight, second.weight, weight))
        gap = (second.means.rounded - first.means.rounded) + (second.means.lost - first.means.lost)
        move = gap * per_weight(light, whole)
        means = first.means.plus(Sums.of(move))
        between = gap * move * heavy
        if not self._centers_residuals:
            between[_RESIDUAL] = 0
        if self._power != 0:
            mean, ours, theirs = (
                float(m.value()[_TRUTH, 0]) for m in (means, first.means, second.means)
            )
            between[_TRUTH] = heavy * self._deviance(ours, mean, move[_TRUTH, 0])
            between[_TRUTH] += light * self._deviance(theirs, mean, gap[_TRUTH, 0] * heavy / whole)
        return Moments(weight, means, first.losses.plus(second.losses).plus(Sums.of(between)))

    def _deviance(self, value: float, mean: float, gap: float) -> float:
        """``gap`` is their distance before either was rounded, of which little else may be left."""
        if mean <= 0:
            return self._loss_about_zero(np.array([value]), None)
        if gap == 0:
            return 0.0
        if value == mean:
            value = math.nextafter(mean, math.inf)
        deviance = _core.tweedie_deviances(np.array([value]), np.array([mean]), None, self._power)[
            0
        ]
        return deviance * (gap / (value - mean)) ** 2

    def _loss_about_zero(self, y_true: Numbers, weights: Numbers | None) -> float:
        """For a mean that is no valid prediction, the limit as the prediction nears zero."""
        if self._power > 0:
            return 0.0  # Such a power takes no negative values, so they are all zero.
        nearly_zero: Array = np.broadcast_to(1e-100 ** (1 / (1 - self._power)), y_true.shape)
        return _core.tweedie_totals(y_true, nearly_zero, weights, self._power)[0]
