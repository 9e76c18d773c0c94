"""A named metric in the form that CatBoost calls.

CatBoost hands over its raw output, the classes as numbers from 0, and weights. It says nothing of
its loss, and nothing of groups.
"""

from __future__ import annotations

import functools
import importlib
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from metricore._core.errors import raise_bad_parameter
from metricore._core.inputs.arrays import Array
from metricore._integrations.boosters import BoosterMetric, probabilities_of
from metricore._integrations.rounds import Columns

if TYPE_CHECKING:
    from metricore._engine.metric import Metric

_LOG_LOSSES = (
    "Logloss",
    "CrossEntropy",
    "MultiClass",
    "MultiLogloss",
    "MultiCrossEntropy",
    "Focal",
)
_OF_MARGINS = (None, *_LOG_LOSSES, "MultiClassOneVsAll")
_OF_LOGARITHMS = ("Poisson", "Tweedie")
_OF_SEVERAL_TARGETS = (
    "MultiRMSE",
    "MultiRMSEWithMissingValues",
    "MultiLogloss",
    "MultiCrossEntropy",
)

# Enough to tell the margins of one loss from those of another.
_SAMPLED_ROWS = 1024


def catboost_metric(metric: Metric, loss_function: Any) -> CatBoostMetric:
    """CatBoost reads a metric's name, and whether it takes several targets, from its class."""
    catboost = importlib.import_module("catboost")
    loss = _name_of_loss(loss_function, catboost)
    # It would take its own metric of the same name for this one.
    name = f"metricore_{metric.name}" if hasattr(catboost.metrics, metric.name) else metric.name
    bases = (catboost.MultiTargetCustomMetric,) if loss in _OF_SEVERAL_TARGETS else ()
    return _class_named(name, bases)(metric, loss)


def _name_of_loss(given: Any, catboost: Any) -> str | None:
    """Without its parameters, as in "Tweedie:variance_power=1.5"."""
    if given is None:
        return None
    name = str(given).partition(":")[0]
    if not (name[:1].isupper() and hasattr(catboost.metrics, name)):
        raise_bad_parameter("loss_function", given, "a name from catboost.metrics, or leave it out")
    return name


@functools.cache
def _class_named(name: str, bases: tuple[type, ...]) -> type[CatBoostMetric]:
    return type(name, (CatBoostMetric, *bases), {})


class CatBoostMetric(BoosterMetric):
    """See `Metric.catboost`."""

    #: CatBoost would otherwise try numba on the methods, and warn.
    no_jit = True

    def __init__(self, metric: Metric, loss: str | None) -> None:
        super().__init__(metric, raw_scores=True)
        self._loss = loss
        if loss not in _OF_MARGINS and self._needed in ("labels", "raw_scores"):
            raise ValueError(
                f"{metric.name} needs a classifier, and {loss} is no loss of one. Use a metric of "
                "scores, or give it a threshold."
            )
        if grouped := [member.name for member in metric.members if member.state == "grouped"]:
            raise ValueError(
                f"{grouped[0]} needs query groups, and CatBoost gives none to a custom metric. "
                "Stop on one of CatBoost's own, such as eval_metric='NDCG'."
            )

    def evaluate(
        self, approxes: Sequence[Array], target: Any, weight: Array | None
    ) -> tuple[float, float]:
        """The value, and a count of the parts that it was computed in."""
        y_true, output = _as_rows(target), _as_rows(approxes)
        if self._loss is None and (doubt := self._doubt(y_true, output)):
            raise ValueError(
                f"{self.metric.name} needs the model's predictions, and CatBoost gives only its "
                f"raw output, which {doubt}. Pass the model's loss to catboost(), as "
                "loss_function=. By default a regressor's is 'RMSE'."
            )
        return self._score(Columns(y_true, weight), output), 1.0

    def get_final_error(self, error: float, weight: float) -> float:
        if weight > 1:
            raise ValueError(
                f"CatBoost has added up {self.metric.name} of {weight:g} parts of the rows, which "
                "is not its value for all of them. Use one of CatBoost's own metrics here."
            )
        return error

    def is_max_optimal(self) -> bool:
        return self._sign > 0

    def _doubt(self, y_true: Array, output: Array) -> str:
        """Why the raw output may not be that of the default loss, where that would matter."""
        if self._needed == "values" and output.shape == y_true.shape and y_true.min() >= 0:
            if y_true.max() <= 1:
                return "may be a classifier's margins, since all targets are from 0 to 1"
            if output.mean() < y_true.mean() / 2:  # A logarithm is less than half of its number.
                return "is low enough to be logarithms"
        needs_softmax = output.ndim > y_true.ndim and self._needed not in ("labels", "values")
        # Under the default, MultiClass, the margins of a row add up to 0.
        if needs_softmax and np.abs(output[:_SAMPLED_ROWS].sum(axis=1)).max() > 1e-6:
            return "does not look like that of MultiClass"
        return ""

    def _as_needed(self, output: Array, has_class_columns: bool) -> Array:
        """As the model's ``predict`` or ``predict_proba`` has it."""
        needed, loss = self._needed, self._loss
        # Margins keep the order of one column's probabilities, but not that within each of several.
        if needed == "raw_scores" or (needed == "scores" and not has_class_columns):
            return output
        if loss in _OF_LOGARITHMS:
            amounts: Array = np.exp(output)
            return amounts
        if loss == "MultiClassOneVsAll":
            return probabilities_of(output, has_class_columns=False)
        is_probability = needed != "values" if loss is None else loss in _LOG_LOSSES
        return probabilities_of(output, has_class_columns) if is_probability else output

    def __repr__(self) -> str:
        loss = f"loss_function={self._loss!r}" if self._loss else ""
        return f"{self.metric!r}.catboost({loss})"

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.methodcaller("catboost", loss_function=self._loss), (self.metric,)

    def __deepcopy__(self, memo: object) -> Self:
        """``get_params`` copies a model's parameters, and ``clone`` wants the same objects back."""
        return self


def _as_rows(columns: Array | Sequence[Array]) -> Array:
    if isinstance(columns, np.ndarray):
        return columns
    return columns[0] if len(columns) == 1 else np.stack(columns).T
