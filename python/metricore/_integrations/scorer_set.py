"""`scorers`: several metrics as one scorer, which asks the model for each output once."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Literal, TypeAlias

from metricore._core.columns import Truth
from metricore._core.errors import raise_bad_parameter, warn
from metricore._engine.making import as_metric
from metricore._engine.metric import Metric
from metricore._engine.tables.request import named_metrics
from metricore._integrations.predictions import Predictions
from metricore._integrations.scorer import MetadataConsumer, ModelOutput, Scorer

#: How a metric reads the truth: its target, whether it is grouped, and whether it is unweighted.
_Form: TypeAlias = tuple[str, bool, bool]


def scorers(
    metrics: Iterable[str | Metric] | Mapping[str, str | Metric],
    *,
    error_score: float | Literal["raise"] = math.nan,
) -> ScorerSet:
    """Make one scorer of several metrics, for ``scoring=`` in scikit-learn.

    It asks the model once for each kind of prediction, and metrics of the same prediction share
    their work. It keeps nothing from one call to the next. Each value is that of `Metric.scorer`,
    up to rounding in the last digits, so higher is better. A loss is negated, and its key says so:
    "log_loss" gives "neg_log_loss", which is then also the name for ``refit``.

    Parameters
    ----------
    metrics : list or dict
        Names, also with scikit-learn's ``neg_``, or `Metric` objects. With a dict you choose the
        keys, and a loss is still negated.
    error_score : float or "raise"
        The value, beside a warning, of a metric for which a model gives no usable prediction.
        scikit-learn applies its own ``error_score`` to failed fits, and hides it from scorers.

    Returns
    -------
    callable
        ``scorer(estimator, X, y)`` gives a dict of floats.

    Notes
    -----
    If there are weights and a metric has no weighted form, it warns and computes that metric
    without them.

    For scikit-learn's two gradient boosting classifiers, ``LGBMClassifier`` and ``XGBClassifier``,
    with the log loss and also at the end of a ``Pipeline``, it takes the labels from the
    probabilities, unless a row has a tie. For scikit-learn's and two classes, it takes the
    probabilities from the margins, so one pass serves all. For any other model, or a subclass of
    those, it calls each method that a metric needs, once.

    Examples
    --------
    >>> import metricore as mc
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> model = DecisionTreeRegressor().fit([[0], [1]], [1, 5])
    >>> mc.scorers(["r2", "mae"])(model, [[0], [1]], [2, 6])
    {'r2': 0.75, 'neg_mae': -1.0}
    """
    if not (isinstance(error_score, numbers.Real) or error_score == "raise"):
        raise_bad_parameter("error_score", error_score, "a number, or 'raise'")
    if isinstance(metrics, Mapping):
        named = named_metrics({key: _without_neg(given) for key, given in metrics.items()})
        return ScorerSet(named, error_score)
    is_one = isinstance(metrics, str) or not isinstance(metrics, Iterable)
    named = named_metrics([*map(_without_neg, [metrics] if is_one else metrics)])
    keyed = {name if m.sign() > 0 else f"neg_{name}": m for name, m in named.items()}
    if len(keyed) < len(named):
        raise ValueError(
            f"Two of the metrics {[*named]} have the same key once a loss is marked with 'neg_'. "
            "Name them in a dict."
        )
    return ScorerSet(keyed, error_score)


def _without_neg(given: Any) -> Any:
    if isinstance(given, str) and given.startswith("neg_"):
        metric = as_metric(given.removeprefix("neg_"))
        if metric.sign() < 0:
            return metric
    return given


class ScorerSet(MetadataConsumer):
    """See `scorers`.

    A dict of scorers would not do: scikit-learn calls them one by one, so they could share a
    prediction only by keeping it, with no way to know that the model or the rows have changed.
    """

    def __init__(self, metrics: Mapping[str, Metric], error_score: Any) -> None:
        self._scorers = {key: Scorer(metric) for key, metric in metrics.items()}
        self._error_score = error_score

    def __call__(
        self,
        estimator: Any,
        X: Any,
        y_true: Any = None,
        sample_weight: Any = None,
        group: Any = None,
    ) -> dict[str, float]:
        truths: dict[_Form, Truth] = {}
        tasks: dict[tuple[_Form, ModelOutput], list[str]] = {}
        values: dict[str, float] = {}
        for key, scorer in self._scorers.items():
            weights = self._weights_for(key, sample_weight)
            form: _Form = scorer.metric.target, scorer.metric.state == "grouped", weights is None
            if form not in truths:
                truths[form] = scorer.read_truth(X, y_true, weights, group)
            try:
                output = scorer.output_of(estimator, truths[form], y_true)
            except Exception as error:
                values[key] = self._failed(key, error)
            else:
                tasks.setdefault((form, output), []).append(key)

        # Under one loss, XGBoost has a column for each of two classes, or for each of two labels.
        has_one_target = all(truth.y_true.ndim == 1 for truth in truths.values())
        methods = {output.method for _, output in tasks} if has_one_target else ()
        predictions = Predictions(estimator, X, methods)
        for (form, output), keys in tasks.items():
            values |= self._score(keys, truths[form], output, predictions)
        return {key: values[key] for key in self._scorers}

    def used_metadata(self) -> set[str]:
        return {name for scorer in self._scorers.values() for name in scorer.used_metadata()}

    def __repr__(self) -> str:
        return f"scorers({self._metrics()!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        make = partial(scorers, self._metrics(), error_score=self._error_score)
        return make, (), {"_requests": {**self._requests}}

    def _metrics(self) -> dict[str, Metric]:
        return {key: scorer.metric for key, scorer in self._scorers.items()}

    def _weights_for(self, key: str, sample_weight: Any) -> Any:
        if sample_weight is None or "sample_weight" in self._scorers[key].used_metadata():
            return sample_weight
        warn(f"{key} has no weighted form, so it is computed without sample_weight.", UserWarning)
        return None

    def _score(
        self, keys: list[str], truth: Truth, output: ModelOutput, predictions: Predictions
    ) -> dict[str, float]:
        metrics = [self._scorers[key].metric for key in keys]
        try:
            return dict(zip(keys, output.score(metrics, truth, predictions), strict=True))
        except Exception as error:
            if len(keys) == 1:
                return {keys[0]: self._failed(keys[0], error)}
        # One metric must not take the others down with it.
        return {key: self._score([key], truth, output, predictions)[key] for key in keys}

    def _failed(self, key: str, error: Exception) -> float:
        """Given an error, a search records a number in place of this dict, and fails at its end."""
        if self._error_score == "raise":
            raise error
        warn(
            f"Scoring failed, so {key} is set to {self._error_score}. Pass error_score='raise' to "
            f"mc.scorers for the traceback. {type(error).__name__}: {error}",
            UserWarning,
        )
        return float(self._error_score)
