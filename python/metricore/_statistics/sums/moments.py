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

from metricore._core.columns import Truth
from metricore._core.inputs import Numbers, as_weights
from metricore._core.inputs.arrays import Array
from metricore._core.results import Result, per_weight
from metricore._metricore import regression as _core
from metricore._statistics.base import Batch, Need
from metricore._statistics.bounded import BoundedStatistic, Metadata
from metricore._statistics.domain import Domain, regression_domain
from metricore._statistics.stored.form import Stored, StoredArray
from metricore._statistics.sums.compensated import (
    Sums,
    require_finite_weight,
    restored_sums,
    weighed,
)
from metricore._statistics.sums.outputs import numbers_in

if TYPE_CHECKING:
    from metricore._statistics.store.spill import Spill

_TRUTH, _RESIDUAL = range(2)


class Spread(NamedTuple):
    """Means and losses have a row for the truth and one for the residual, by output."""

    weight: Sums
    means: Sums
    losses: Sums

    @classmethod
    @functools.lru_cache(maxsize=8)
    def empty(cls, outputs: int) -> Spread:
        zeros = Sums.of(np.zeros((2, outputs)))
        return cls(Sums.of(0.0), zeros, zeros)


class Signed(NamedTuple):
    """By the sign of the weight. Together they might have none for a while, and so no mean."""

    positive: Spread
    negative: Spread


class MomentSums(BoundedStatistic[Signed]):
    """Its parameters are the deviance's power, and whether the mean residual is forgiven.

    Its summary is the model's loss and the baseline's, by output, and the number of rows. It
    validates the number of outputs.
    """

    @staticmethod
    def compute(need: Need, truth: Truth, y_pred: Any) -> Result:
        (y_true, y_pred), (power, centers) = numbers_in(truth.y_true, y_pred), need.parameters
        columns = y_true, y_pred, as_weights(truth.sample_weight)
        losses = _core.variance_skill(*columns) if centers else _core.tweedie_skill(*columns, power)
        return *losses, len(y_true)

    def __init__(self, needs: Sequence[Need], spill: Spill) -> None:
        super().__init__(needs, spill)
        self._power, self._centers_residuals = needs[0].parameters

    def read(self, batch: Batch, metadata: Metadata, earlier: Signed | None) -> Signed:
        measure = functools.partial(self._measure, *numbers_in(*batch[:2]))
        empty = Spread.empty(metadata.true_columns)
        weights = None if batch.sample_weight is None else np.asarray(batch.sample_weight)
        if weights is None or not weights.min(initial=0) < 0:
            moments, has_weight = weighed(measure, weights)
            return Signed(moments if has_weight else empty, empty)
        negative = measure(np.minimum(weights, 0))
        moments, has_weight = weighed(measure, np.maximum(weights, 0))
        return Signed(moments if has_weight else empty, negative)

    def domain(self) -> Domain:
        return regression_domain("tweedie", self._power)

    def joined(self, earlier: Signed, later: Signed, metadata: Metadata) -> Signed:
        return Signed(*map(self._pooled, earlier, later))

    def check(self, earlier: Signed | None, now: Signed, metadata: Metadata) -> None:
        require_finite_weight(now.positive.weight.rounded + now.negative.weight.rounded)
        if earlier is None:
            self.validate(metadata.true_columns)

    def summarize(self, held: Signed, metadata: Metadata, need: Need, names: Any) -> Result:
        weight, means, losses = self._pooled(*held)
        truth_means, (baseline, model) = means.value()[_TRUTH].tolist(), losses.value().tolist()
        for mean, loss in zip(truth_means, baseline, strict=True):
            # Their squares would pass for those of a constant. The core has the same limits.
            if 0 < abs(mean) <= 1e-130 and abs(loss) < 1e-290 * abs(weight.value()):
                raise ValueError(
                    f"y_true has values near {mean}, too small to square in float64. Scale it and "
                    "y_pred up."
                )
        if self._power != 0 and truth_means[0] <= 0:  # Their mean is no valid prediction.
            baseline = [math.nan]
        return model, baseline, metadata.rows

    def stored(self, held: Signed) -> Stored:
        arrays = {
            f"{sign}_{name}": sums.stored()
            for sign, moments in held._asdict().items()
            for name, sums in moments._asdict().items()
        }
        return Stored({}, arrays)

    def restored(
        self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray], metadata: Metadata
    ) -> Signed:
        def moments(sign: str) -> Spread:
            return Spread(
                restored_sums(arrays, f"{sign}_weight"),
                restored_sums(arrays, f"{sign}_means", 2, metadata.true_columns),
                restored_sums(arrays, f"{sign}_losses", 2, metadata.true_columns),
            )

        return Signed(*map(moments, Signed._fields))

    def _measure(self, y_true: Numbers, y_pred: Numbers, weights: Numbers | None) -> Spread:
        *flat, weight = _core.spread(y_true, y_pred, weights, self._power, self._centers_residuals)
        origins, offsets, losses = np.array(flat).reshape(-1, 2, 3).T
        if self._power != 0 and origins[_TRUTH, 0] <= 0:
            losses[_TRUTH] = self._loss_about_zero(y_true, weights)
        return Spread(Sums.of(weight), Sums(origins, offsets), Sums.of(losses))

    def _pooled(self, first: Spread, second: Spread) -> Spread:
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
        return Spread(weight, means, first.losses.plus(second.losses).plus(Sums.of(between)))

    def _deviance(self, value: float, mean: float, gap: float) -> float:
        """``gap`` is their distance before either was rounded, of which little else may be left."""
        if mean <= 0:
            return self._loss_about_zero(np.array([value]), None)
        if gap == 0:
            return 0.0
        if value == mean:
            value = math.nextafter(mean, math.inf)
        (deviance,) = _core.row_losses(np.array([value]), np.array([mean]), "tweedie", self._power)
        return float(deviance) * (gap / (value - mean)) ** 2

    def _loss_about_zero(self, y_true: Numbers, weights: Numbers | None) -> float:
        """For a mean that is no valid prediction, the limit as the prediction nears zero."""
        if self._power > 0:
            return 0.0  # Such a power takes no negative values, so they are all zero.
        nearly_zero: Array = np.broadcast_to(1e-100 ** (1 / (1 - self._power)), y_true.shape)
        return _core.total_losses(y_true, nearly_zero, weights, "tweedie", self._power)[0]
