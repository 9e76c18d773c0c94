"""Whether a classifier still separates the outcomes, and predicts their rate."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from metricore._analysis.monitoring.checks import LIMITS, Z_SCORE, PerformanceCheck
from metricore._analysis.monitoring.performance import Performance
from metricore._analysis.monitoring.records import ClassificationRecord
from metricore._analysis.monitoring.significance import (
    chi_square_tail,
    deviance,
    scan,
    two_sample_deviance,
)
from metricore._analysis.monitoring.weights import design_effect, kish_size, rows_per_weight
from metricore._core.inputs.arrays import Array

#: A smaller fall in AUC is never flagged, however weak or strong the model.
LEAST_FALL = 0.02

#: For the odds in one band of scores, or against the baseline's odds. Both vary more by nature.
WIDER_LIMITS = (1.5, 2.0)

# An AUC below 0.52 counts as guessing. So does one below 0.6 that is not significantly above 0.5.
_GUESSING, _WEAK = 0.52, 0.6

# The variance of placements, over its bound AUC * (1 - AUC), is 1/3 or less for usual scores.
# Its estimate starts from this cautious value, which weighs as much as this many rows.
_PRIOR_DISPERSION, _PRIOR_ROWS = 0.5, 10


class ClassificationCheck(PerformanceCheck):
    metric, title = "roc_auc", "AUC"

    def check_auc(
        self,
        measured: Mapping[Any, Performance],
        baseline: ClassificationRecord | None,
        is_reversed: bool,
    ) -> None:
        records = {
            period: found.record
            for period, found in measured.items()
            if isinstance(found.record, ClassificationRecord)
            and not math.isnan(found.record.roc_auc)
        }
        if not records:
            self._add("info", f"No period has both outcomes, so {self.name!r} has no AUC to check.")
            return
        periods, sums = list(records), np.array([*map(_sums, records.values())])
        total, reference = sums.sum(axis=0), None if baseline is None else _sums(baseline)
        # A guess has uniform placements, whose variance is 1/12.
        area, margin = float(_auc(total)), Z_SCORE * math.sqrt(1 / 12 / total[0])
        if area + margin < 0.5:
            way = "lower" if is_reversed else "higher"
            self._add(
                "alert",
                f"The score {self.name!r} ranks the wrong way: its AUC averages {area:.3f}. "
                f"If a {way} score means safer, change higher_is_safer.",
            )
        elif area + margin < (_GUESSING if area - margin > 0.5 else _WEAK):
            self._add(
                "alert",
                f"The score {self.name!r} separates the outcomes hardly better than chance, if at "
                f"all: its AUC averages {area:.3f}.",
            )
        self._check_decline(periods, sums, reference)
        self._conclude(periods, sums, reference, is_better=area - margin > 0.5)

    def check_predicted_rates(self, measured: Mapping[Any, Performance]) -> None:
        """Tests all rows, and the low and high scores apart, since their errors may cancel."""
        bands = np.array([found.bands for found in measured.values()])
        for sums, limits, among in (
            (bands.sum(axis=1), LIMITS, ""),
            (bands[:, 1], WIDER_LIMITS, " for its riskier rows"),
            (bands[:, 0], WIDER_LIMITS, " for its safer rows"),
        ):

            def describe(total: Array, now: str, among: str = among) -> str:
                rows, positives, predicted = total[0]
                way = "few" if predicted < positives else "many"
                return (
                    f"The score {self.name!r} predicts too {way} responses{among} {now}: "
                    f"{_rate(predicted / rows)}, where {_rate(positives / rows)} were observed."
                )

            found = scan(sums, _miscalibration, limits, self._budget / 3)
            self._report("mean_prediction", list(measured), sums, found, describe)

    def skip_predicted_rates(self, periods: list[Any], reason: str) -> None:
        self._add(
            "info",
            f"The calibration of {self.name!r} was not checked {self._when(periods)}: {reason}",
        )

    def check_response_rate(
        self, measured: Mapping[Any, Performance], baseline: ClassificationRecord
    ) -> None:
        """If the scores have not drifted, the response rate should still be the baseline's."""
        usual, reference = baseline.response_rate, _response_sums(baseline)
        records = (found.record for found in measured.values())
        sums = np.array([_response_sums(r) for r in records if isinstance(r, ClassificationRecord)])

        def test(sums: Array) -> tuple[Array, Array]:
            rates, other = sums[:, 0] / sums[:, 1], np.array(usual)
            rows, other_rows = (kish_size(s[..., 1], s[..., 3]) for s in (sums, reference))
            effects = np.maximum(design_effect(*sums.T), design_effect(*reference))
            statistic = two_sample_deviance(rates, rows, other, other_rows) / effects
            return _odds_factor(rates, other), chi_square_tail(statistic)

        def describe(total: Array, now: str) -> str:
            return (
                f"The score {self.name!r} missed a change in the response rate: it is "
                f"{_rate(total[0] / total[1])} {now}, against {_rate(usual)} in the baseline, "
                "though the scores have not shifted."
            )

        found = scan(sums, test, WIDER_LIMITS, self._budget)
        self._report("mean_prediction", list(measured), sums, found, describe)

    def _decline(self, sums: Array, reference: Array) -> tuple[Array, Array]:
        """An AUC is a mean of placements between 0 and 1, so it is as skewed as a proportion."""
        now, before = _auc(sums), _auc(reference)
        factors = np.where(before > 0.5, (before - 0.5) / np.maximum(now - 0.5, 0), 0)
        # Near an AUC of 1, twice as many pairs in the wrong order leave the Gini almost as it was.
        factors = np.maximum(factors, LIMITS[0] * (1 - now >= 2 * (1 - before)))
        size, reference_size = _sizes(sums, reference)
        statistic = two_sample_deviance(now, size, before, reference_size)
        p_values = chi_square_tail(statistic / _dispersion(sums + reference)) / 2
        return np.where(before - now >= LEAST_FALL, factors, 0), p_values

    def _holds(self, sums: Array, reference: Array) -> bool:
        now, before, pooled = _auc(sums), _auc(reference), _auc(sums + reference)
        spread = _dispersion(sums + reference) * pooled * (1 - pooled)
        size, reference_size = _sizes(sums, reference)
        lowest = now - Z_SCORE * math.sqrt(np.nan_to_num(spread) * (1 / size + 1 / reference_size))
        return bool(lowest - 0.5 > (before - 0.5) / LIMITS[0])

    def _describe_decline(self, before: Array, then: str, after: Array, now: str) -> str:
        return (
            f"The score {self.name!r} separates the outcomes less well than it did: its Gini fell "
            f"from {2 * _auc(before) - 1:.3f} {then} to {2 * _auc(after) - 1:.3f} {now}."
        )


def _sums(record: ClassificationRecord) -> Array:
    """The size, size * AUC, degrees of freedom, the placements' squares, and the unweighted size.

    The size is ``m * n / (m + n)``, for the effective numbers of positives and negatives.
    """
    negatives, positives = (own.effective_rows for own in record.classes)
    size, rarer = positives * negatives / (positives + negatives), min(positives, negatives)
    unweighted = record.positives * (record.rows - record.positives) / record.rows
    squares = rarer * size * record.variance
    return np.array([size, size * record.roc_auc, rarer - 1, squares, unweighted])


def _sizes(sums: Array, other: Array) -> tuple[Array, Array]:
    """Both lose as much to their weights as the one that loses more.

    A sample that happens to lack the rare heavy rows overstates its own effective size.
    """
    kept = np.minimum(sums[..., 0] / sums[..., 4], other[..., 0] / other[..., 4])
    return sums[..., 4] * kept, other[..., 4] * kept


def _response_sums(record: ClassificationRecord) -> Array:
    """The weight of the positives and of all rows, and then their squared weights."""
    negatives, positives = record.classes
    total, squares = positives.total + negatives.total, positives.squares + negatives.squares
    return np.array([positives.total, total, positives.squares, squares], float)


def _auc(sums: Array) -> Array:
    return np.asarray(np.clip(sums[..., 1] / sums[..., 0], 0, 1))


def _dispersion(sums: Array) -> Array:
    bound = np.maximum(_auc(sums) * (1 - _auc(sums)), 1e-12)
    squares = sums[..., 3] / bound + _PRIOR_DISPERSION * _PRIOR_ROWS
    return np.asarray(np.minimum(squares / (sums[..., 2] + _PRIOR_ROWS), 1))


def _miscalibration(sums: Array) -> tuple[Array, Array]:
    """Rows of unequal risk vary less than a binomial with their mean risk, so this is cautious."""
    (total, positives, predicted), (squares, *parts) = sums.transpose(1, 2, 0)
    shares = np.clip(predicted / total, 0, 1)
    # The predicted one counts too, since a period may happen to have no heavy row that responded.
    effects = design_effect(np.array([positives, predicted]), total, np.array(parts), squares)
    scale = rows_per_weight(total, squares) / effects.max(axis=0)
    p_values = chi_square_tail(scale * deviance(positives, total, shares))
    return _odds_factor(positives / total, shares), p_values


def _odds_factor(rates: Array, others: Array) -> Array:
    ratios = rates * (1 - others) / (others * (1 - rates))
    return np.asarray(np.maximum(ratios, 1 / ratios))


def _rate(share: float) -> str:
    return f"{100 * share:.2g}%" if share < 0.01 else f"{share:.1%}"
