"""A metric of predicted labels, at every threshold."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from metricore._core.errors import raise_bad_parameter
from metricore._core.inputs import Coded, Numbers, as_labels, as_scores, as_weights
from metricore._core.inputs.arrays import Array, as_array
from metricore._core.labels import Labels
from metricore._core.two_classes import TwoClasses
from metricore._metricore.thresholds import Measure
from metricore._metrics import classification as labels
from metricore._metrics.identity import is_sklearns
from metricore._metrics.thresholds.confusion import f_measure
from metricore._metrics.thresholds.ordered import OrderedCurve

MetricFunction = Callable[..., Any]

# The core has these at every threshold in one pass.
_MEASURES: dict[MetricFunction, Measure] = {
    labels.accuracy_score: Measure("accuracy"),
    labels.balanced_accuracy_score: Measure("balanced_accuracy"),
    labels.f1_score: Measure("f_score"),
    labels.false_positive_rate: Measure("false_positive_rate"),
    labels.matthews_corrcoef: Measure("mcc"),
    labels.negative_predictive_value: Measure("negative_predictive_value"),
    labels.precision_score: Measure("precision"),
    labels.recall_score: Measure("recall"),
    labels.specificity_score: Measure("specificity"),
}

# For these, four weighted rows stand for all the rows at a threshold.
_OF_COUNTS: dict[str, MetricFunction] = {
    name: getattr(labels, name) for name in labels.__all__ if name != "classification_report"
}
_COUNTS = [Measure(name) for name in ("tn", "fp", "fn", "tp")]
_TRUE, _CALLED = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])


def metric_at_thresholds(
    y_true: Any,
    y_score: Any,
    metric_func: MetricFunction,
    *,
    sample_weight: Any = None,
    metric_params: dict[str, Any] | None = None,
) -> tuple[Array, Array]:
    """``metric_func(y_true, y_score >= threshold)`` at each distinct score, from the highest down.

    With labels 0 and 1 and a metric of labels, ours or scikit-learn's, the rows are swept once.
    So they are for a ``functools.partial`` of one. Any other function is called on all the rows for
    each threshold.

    Parameters
    ----------
    y_true, y_score : array-like of shape (rows,)
    metric_func : callable
        Gets predictions of 0 and 1, and ``sample_weight=`` if there are weights.
    sample_weight : array-like of shape (rows,), optional
        Rows of zero weight are left out.
    metric_params : dict, optional
        More keywords for ``metric_func``.

    Returns
    -------
    values, thresholds : ndarray

    Examples
    --------
    >>> import metricore as mc
    >>> values, thresholds = mc.metric_at_thresholds([0, 1, 0, 1], [2, 5, 5, 9], mc.accuracy_score)
    >>> values.tolist(), thresholds.tolist()
    ([0.75, 0.75, 0.5], [9, 5, 2])
    """
    if not callable(metric_func):
        raise_bad_parameter("metric_func", metric_func, "a function")
    if not (metric_params is None or isinstance(metric_params, dict)):
        raise_bad_parameter("metric_params", metric_params, "a dict or None")
    options = metric_params or {}
    if type(metric_func) is partial and not metric_func.args:
        options, metric_func = metric_func.keywords | options, metric_func.func
    y_true, scores = as_labels(y_true, "y_true"), as_scores(y_score, "y_score")
    weights = as_weights(sample_weight)
    classes = Labels(y_true, "y_true").classes
    own = _own_function(metric_func, options)
    if own and "sample_weight" not in options and classes[:3].tolist() == [0, 1]:
        ordered = OrderedCurve(TwoClasses(y_true).rows(scores, weights), scores)
        if ordered.positives > 0 and ordered.negatives > 0:
            return _from_counts(ordered, metric_func, own, options, weights is not None)
    return _from_rows(y_true, scores, weights, metric_func, options)


def _own_function(metric: MetricFunction, options: dict[str, Any]) -> MetricFunction | None:
    """The one of `_OF_COUNTS` that is the metric, or that stands for it with these options."""
    if not is_sklearns(metric):
        return next((own for own in _OF_COUNTS.values() if own is metric), None)
    own = _OF_COUNTS.get(metric.__name__)
    # A later scikit-learn may have an option that ours lacks.
    return own if own and options.keys() <= inspect.signature(own).parameters.keys() else None


def _from_counts(
    ordered: OrderedCurve,
    given: MetricFunction,
    own: MetricFunction,
    options: dict[str, Any],
    is_weighted: bool,
) -> tuple[Array, Array]:
    def call(metric: MetricFunction, counts: Any) -> Any:
        weights = np.array(counts, np.float64 if is_weighted else np.int64)
        return metric(_TRUE, _CALLED, sample_weight=weights, **options)

    measure = _measure_for(own, options)
    if measure is not None or given is not own:
        call(given, [1, 1, 1, 1])  # So that it checks its options.
    if measure is None:
        counts, thresholds = ordered.trace(_COUNTS)
        values = np.asarray([call(own, row) for row in np.stack(counts, axis=1)[1:]])
        if own is labels.multilabel_confusion_matrix and not is_weighted:
            values = values.astype(np.int64)  # Any weights make its counts floats.
        return values, thresholds
    (values,), thresholds = ordered.trace([measure])
    values = values[1:]
    # Where the formula has no value, the metric has its own convention and warning.
    for point in np.flatnonzero(np.isnan(values)):
        tp, fp = ordered.flagged_at(thresholds[point])
        values[point] = call(own, [ordered.negatives - fp, fp, ordered.positives - tp, tp])
    return values, thresholds


def _measure_for(metric: MetricFunction, options: dict[str, Any]) -> Measure | None:
    others = options.keys() - {"zero_division"}
    if metric is labels.fbeta_score and others == {"beta"}:
        return f_measure(options["beta"])
    return None if others else _MEASURES.get(metric)


def _from_rows(
    y_true: Numbers | Coded,
    scores: Numbers | Coded,
    weights: Numbers | None,
    metric: MetricFunction,
    options: dict[str, Any],
) -> tuple[Array, Array]:
    one_class = TwoClasses(np.broadcast_to(np.int8(0), len(y_true)))
    _, thresholds = OrderedCurve(one_class.rows(scores, weights), scores).trace([])
    truth, values = (as_array(column).reshape(-1) for column in (y_true, scores))
    if weights is not None:
        row_weights = np.asarray(weights, np.float64).reshape(-1)
        kept = row_weights != 0
        truth, values = truth[kept], values[kept]
        options = {**options, "sample_weight": row_weights[kept]}
    found = [metric(truth, (values >= cut).astype(np.int32), **options) for cut in thresholds]
    return np.asarray(found), thresholds
