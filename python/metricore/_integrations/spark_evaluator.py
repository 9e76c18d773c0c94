"""A metric as an evaluator of Spark ML."""

from __future__ import annotations

import math
from typing import Any

from pyspark.ml import evaluation
from pyspark.ml.param import Param, Params
from pyspark.ml.param.shared import HasLabelCol, HasPredictionCol, HasWeightCol
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable

from metricore._analysis.evaluate import evaluate
from metricore._engine.accumulators.stored_metrics import (
    functions_in,
    restored_metric,
    stored_metric,
)
from metricore._engine.making import as_metric
from metricore._engine.metric import Metric


def _as_param(given: Any) -> Any:
    """Spark saves parameters as JSON, which a name is, and the stored form of our own metrics."""
    metric = _from_param(given)
    metric.sign()  # It raises for one that cannot steer a search.
    return given if isinstance(given, str) or functions_in(metric) else stored_metric(metric)


def _from_param(param: Any) -> Metric:
    return restored_metric(param) if isinstance(param, dict) else as_metric(param)


class Evaluator(
    evaluation.Evaluator,
    HasLabelCol,
    HasPredictionCol,
    HasWeightCol,
    DefaultParamsReadable,
    DefaultParamsWritable,
):
    """One exact metric of a DataFrame, for ``CrossValidator`` and ``TrainValidationSplit``.

    It is computed on the cluster, as by `metricore.evaluate`, and tells Spark whether to maximize
    or minimize. An undefined value raises ValueError, since Spark would choose a model with NaN as
    the best.

    Parameters
    ----------
    metric : str or Metric
        Any metric that has a direction, such as "log_loss" or ``mc.metric("fbeta", beta=2)``.
    labelCol : str
        The column of the outcome.
    predictionCol : str
        A column of numbers, or of vectors with an entry per class. Metrics of labels take the
        highest entry.
    weightCol : str, optional
        The column of the rows' weights.

    Notes
    -----
    The evaluator is saved and loaded with the search, unless the metric is a function of your own.
    Through Spark Connect, pyspark saves only its own evaluators.
    """

    metric = Param(Params._dummy(), "metric", "the metric, or its name", _as_param)

    def __init__(
        self,
        metric: Any = "roc_auc",
        labelCol: str = "label",
        predictionCol: str = "probability",
        weightCol: str | None = None,
    ) -> None:
        super().__init__()
        self.set(self.metric, metric)
        self.set(self.labelCol, labelCol)
        self.set(self.predictionCol, predictionCol)
        if weightCol is not None:
            self.set(self.weightCol, weightCol)

    def isLargerBetter(self) -> bool:
        """Return whether a search should maximize the metric."""
        return self._metric().sign() > 0

    def write(self) -> Any:
        """Return Spark's writer for this evaluator. A function of your own raises TypeError."""
        if functions_in(metric := self._metric()):
            raise TypeError(f"{metric.name} has a function of your own, which Spark cannot save.")
        return super().write()

    def _evaluate(self, dataset: Any) -> float:
        table = evaluate(
            dataset,
            self._metric(),
            y_true=self.getLabelCol(),
            y_pred=self.getPredictionCol(),
            sample_weight=(self.isSet(self.weightCol) and self.getWeightCol()) or None,
        )
        if math.isnan(value := float(table["value"][0])):
            raise ValueError(" ".join(table.notes))
        return value

    def _metric(self) -> Metric:
        return _from_param(self.getOrDefault(self.metric))
