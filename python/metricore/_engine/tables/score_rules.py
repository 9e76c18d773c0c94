"""Each model's threshold, and the direction in which its scores point to the positive class.

Scores whose direction is "lower" are negated as they are read, and so are their thresholds. No
metric, interval or executor knows of a direction.
"""

from __future__ import annotations

import decimal
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from metricore._core.columns import Column
from metricore._core.errors import InvalidParameterError, check_choice
from metricore._core.inputs import Coded, as_scores
from metricore._core.inputs.arrays import Array
from metricore._core.keywords import keyword
from metricore._core.suggestions import require_among
from metricore._core.thresholding import Threshold, checked_threshold
from metricore._engine.single import SingleMetric
from metricore._statistics.store.rows import used_values

DIRECTIONS = ("higher", "lower")


class ScoreRules:
    """``threshold`` and ``direction`` are each one for all models, or a dict by model.

    Attributes
    ----------
    thresholds : dict
        As given, for every model or for none.
    lower : list
        The models whose lower scores point to the positive class.
    """

    def __init__(
        self,
        models: Collection[Any],
        members: Sequence[SingleMetric],
        threshold: Any,
        direction: Any,
    ) -> None:
        self.thresholds = {} if threshold is None else _thresholds(models, threshold)
        is_usual = type(direction) is str and direction == "higher"
        self.lower = [] if is_usual else _lower(models, direction)
        self._is_one_rule = not self.lower and not isinstance(threshold, Mapping)
        self._members = members
        if self.lower:
            self._require_metrics_of_order()

    def _require_metrics_of_order(self) -> None:
        """Only what depends on nothing but the order of the scores can follow a direction."""
        for member in self._members:
            takes_order = member.input == "scores" and member.state != "bounded"
            is_cut = member.has_numeric_threshold or (member.input == "labels" and self.thresholds)
            if takes_order or is_cut or member.input == "any":
                continue
            reason = "takes the predictions at their value, and not only their order"
            advice = "Evaluate that model apart, with metrics such as roc_auc."
            if member.input == "probabilities":
                reason = "needs probabilities of the positive class, which rise with its chance"
            elif member.input == "labels":
                reason, advice = "needs predicted labels", f"Pass {keyword('threshold')} too."
            raise InvalidParameterError(
                f"{keyword('direction')} is 'lower' for {self.lower[0]!r}, and {member.name} "
                f"{reason}. {advice}"
            )

    def methods(self) -> Iterator[str]:
        """For a report, where all models follow the usual rule. Otherwise there are `notes`."""
        threshold = next(iter(self.thresholds.values()), None) if self._is_one_rule else None
        if isinstance(threshold, tuple):
            yield f"The labels are predicted from scores of {[*threshold]} on, in their order."
        elif threshold is not None:
            yield f"A row is predicted positive where its score is {threshold} or more."

    def notes(self) -> Iterator[str]:
        if self.lower:
            has_classes = any(member.target == "classes" for member in self._members)
            meaning = "point to the positive class" if has_classes else "count as higher"
            yield f"Lower scores of {', '.join(map(repr, self.lower))} {meaning}."
        if self.thresholds and not self._is_one_rule:
            rules = "; ".join(map(self._rule_of, self.thresholds))
            yield f"Each model predicts the positive class at its threshold: {rules}."

    def _rule_of(self, model: Any) -> str:
        if (threshold := self.thresholds[model]) == "argmax":
            return f"the highest column of {model}"
        shown = [*threshold] if isinstance(threshold, tuple) else threshold
        return f"{model} {'<=' if model in self.lower else '>='} {shown}"


def _thresholds(models: Collection[Any], given: Any) -> dict[Any, Threshold]:
    if not isinstance(given, Mapping):
        return dict.fromkeys(models, checked_threshold(given))
    require_among("threshold", given, "y_pred", models)
    if lacking := [model for model in models if model not in given]:
        raise InvalidParameterError(
            f"{keyword('threshold')} has none for {lacking[0]!r}. Give each model one. "
            "For predicted labels of 0 and 1, it is 1."
        )
    return {model: checked_threshold(given[model]) for model in models}


def _lower(models: Collection[Any], given: Any) -> list[Any]:
    directions = given if isinstance(given, Mapping) else dict.fromkeys(models, given)
    require_among("direction", directions, "y_pred", models)
    for direction in directions.values():
        check_choice("direction", direction, DIRECTIONS)
    return [model for model in models if directions.get(model) == "lower"]


def negated(y_pred: Column, name: str) -> Column:
    """With no overflow or rounding, so that parts of a table with different dtypes still agree."""
    scores = as_scores(y_pred, name)
    if scores.ndim != 1:
        raise ValueError(
            f"{keyword('direction')} is for one column of scores, not for one per class or label."
        )
    if not isinstance(scores, Coded):
        numbers: Array = np.asarray(scores)
        if numbers.dtype.kind == "f":
            return -numbers
        if max(int(numbers.max()), -int(numbers.min())) < 2**63:
            return -numbers.astype(np.int64, copy=False)
        scores = Coded(*used_values(numbers))
    # A decimal's minus sign would round it to 28 digits.
    values = [v.copy_negate() if isinstance(v, decimal.Decimal) else -v for v in scores.values]
    return as_scores(Coded(scores.codes, values), name)


def for_negated_scores(member: SingleMetric) -> SingleMetric:
    """``score <= threshold`` is ``-score >= -threshold``."""
    if member.threshold is None or isinstance(member.threshold, str | tuple):
        return member
    return member.with_reading(member.reading, member.options | {"threshold": -member.threshold})
