"""A named metric as a scorer for scikit-learn, which is not needed to make one."""

from __future__ import annotations

import abc
import operator
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from metricore._core.columns import Truth, read_truth
from metricore._core.inputs.arrays import is_one_column
from metricore._core.inputs.containers import side_by_side
from metricore._core.positive import Default, Positive
from metricore._engine.planner import Planner, defaults_of
from metricore._integrations.outputs import needed_output, scoring_outputs
from metricore._integrations.predictions import Predictions
from metricore._metrics.declaration import Input

if TYPE_CHECKING:
    from metricore._engine.metric import Metric

#: The methods of a classifier that give each kind of input, the most suitable first.
_METHODS = {
    "scores": ("decision_function", "predict_proba"),
    "probabilities": ("predict_proba",),
    "raw_scores": ("decision_function",),
}


class ModelOutput(NamedTuple):
    """What a metric takes from a model. Metrics that take the same can share their work."""

    method: str
    needed: Input
    #: Whether it holds a classifier's scores: for each class or label, or for one of two classes.
    is_by_class: bool = False
    #: Which of two classes is the positive one, if the metric takes the scores of that alone.
    side: int | None = None
    is_negated: bool = False

    def score(
        self, metrics: Sequence[Metric], truth: Truth, predictions: Predictions
    ) -> list[float]:
        """The value of each metric, negated if lower is better."""
        output, classes, positive = predictions.of(self.method), None, None
        if self.is_by_class and isinstance(output, list):  # A matrix for each of several labels.
            output = np.stack([columns[:, -1] for columns in output], axis=1)
        if self.side is not None:
            output, positive = np.asarray(output), predictions.estimator.classes_[self.side]
            if output.shape[1:] == (2,):
                output = output[:, self.side]
            elif self.side == 0:
                output = -output
        elif self.is_by_class and truth.y_true.ndim == 1:
            classes = predictions.estimator.classes_
        elif self.is_negated:
            output = -output
        values = scoring_outputs(metrics, truth, classes, positive)(output)
        return [metric.sign() * value for metric, value in zip(metrics, values, strict=True)]


class MetadataConsumer(abc.ABC):
    """A scorer's part in scikit-learn's metadata routing."""

    #: From `set_score_request`.
    _requests: Mapping[str, Any] = {}

    @abc.abstractmethod
    def used_metadata(self) -> set[str]:
        """Those of "sample_weight" and "group" that it has a use for."""

    def set_score_request(self, **aliases: Any) -> Self:
        """As on scikit-learn's scorers: True, False, None or another name for each metadata."""
        self._requests = {**self._requests, **aliases}
        return self

    def get_metadata_routing(self) -> Any:
        """Where scikit-learn routes metadata, the scorer asks for what it can use."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=repr(self))
        aliases = dict.fromkeys(sorted(self.used_metadata()), True)
        for name, alias in {**aliases, **self._requests}.items():
            request.score.add_request(param=name, alias=alias)
        return request


class Scorer(MetadataConsumer):
    """See `Metric.scorer`.

    ``make_scorer`` alone would not do: it keeps the model's classes from the metric, so that a fold
    which lacks one of them fails, and it cannot score a clustering on its points.
    """

    def __init__(self, metric: Metric) -> None:
        self.metric, self._sign, self._needed = metric, metric.sign(), needed_output(metric)

    def __call__(
        self,
        estimator: Any,
        X: Any,
        y_true: Any = None,
        sample_weight: Any = None,
        group: Any = None,
    ) -> float:
        truth = self.read_truth(X, y_true, sample_weight, group)
        output = self.output_of(estimator, truth, y_true)
        return output.score([self.metric], truth, Predictions(estimator, X))[0]

    def read_truth(self, X: Any, y_true: Any, sample_weight: Any, group: Any) -> Truth:
        if self.metric.state == "grouped" and group is None:
            raise ValueError(
                f"{self.metric.name} needs the group of each row. Turn on scikit-learn's metadata "
                "routing, and pass group= to fit."
            )
        if len(fields := getattr(getattr(y_true, "dtype", None), "names", None) or ()) == 2:
            event, time = (y_true[name] for name in fields)  # As scikit-survival has them.
            y_true = side_by_side([time, event], "y_true")
        truth = read_truth(X if self.metric.target == "points" else y_true, sample_weight, group)
        if self.metric.target == "classes" and truth.y_true.shape[1:] == (1,):
            return read_truth(np.ravel(y_true), sample_weight, group)  # As classifiers read it.
        return truth

    def output_of(self, estimator: Any, truth: Truth, y_true: Any) -> ModelOutput:
        """What the metric takes from this model, which is not yet asked to predict."""
        metric, classes = self.metric, getattr(estimator, "classes_", None)
        risks = [member.name for member in metric.members if member.spec.declaration.takes_risks]
        if risks and is_one_column(truth.y_true):
            raise ValueError(
                f"{risks[0]} takes risks, but a model of one column of times predicts times. Use "
                "somers_d, or pass the times and the events as y."
            )
        if classes is not None and len(classes) == 1 and np.ndim(classes) == 1:
            self._require_positive_class(estimator, y_true)
        if classes is not None and metric.input == "values":
            self._require_no_member_of_scores(estimator)
        if metric.input not in _METHODS:
            return ModelOutput("predict", self._needed)
        if classes is None:
            return self._scores_without_classes(estimator, truth)

        output = ModelOutput(self._method_of(estimator), self._needed, is_by_class=True)
        has_argmax = any(member.threshold == "argmax" for member in metric.members)
        if truth.y_true.ndim != 1 or len(classes) != 2 or has_argmax:
            return output
        Planner(truth).require_one_positive_class(metric.members)
        return output._replace(side=self._positive_side(np.asarray(classes)))

    def used_metadata(self) -> set[str]:
        uses = {
            "sample_weight": self._accept_sample_weight(),
            "group": self.metric.state == "grouped",
        }
        return {name for name, is_used in uses.items() if is_used}

    @property
    def __name__(self) -> str:
        """scikit-learn's displays label an axis with it."""
        return self.metric.name if self._sign > 0 else f"neg_{self.metric.name}"

    def __getattr__(self, name: str) -> Any:
        """``TunedThresholdClassifierCV`` reads the private parts of a ``make_scorer`` result.

        It gets those of a real one, so their names remain scikit-learn's affair.
        """
        if name.startswith("__") or not name.startswith("_"):
            raise AttributeError(f"'Scorer' object has no attribute {name!r}")
        from sklearn import get_config
        from sklearn.metrics import make_scorer

        theirs = make_scorer(
            self._score_labels,
            greater_is_better=self.metric.sign() > 0,
            pos_label=self._pos_label(),
        )
        if get_config()["enable_metadata_routing"]:  # Before 1.9, it reads the requests there too.
            theirs.set_score_request(**self.get_metadata_routing().score.requests)
        return getattr(theirs, name)

    def _accept_sample_weight(self) -> bool:
        """scikit-learn asks this where it routes no metadata."""
        return all(member.spec.takes_weights for member in self.metric.members)

    def __repr__(self) -> str:
        return f"{self.metric!r}.scorer()"

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.methodcaller("scorer"), (self.metric,), {"_requests": {**self._requests}}

    def _score_labels(
        self,
        y_true: Any,
        y_pred: Any,
        sample_weight: Any = None,
        group: Any = None,
        pos_label: Any = None,
    ) -> float:
        """The metric of the labels that one threshold predicts.

        ``pos_label`` is for scikit-learn, which applies the threshold to that class's scores.
        """
        metric, truth = self.metric, self.read_truth(None, y_true, sample_weight, group)
        if metric.input not in _METHODS:
            return scoring_outputs([metric], truth, None, None)(y_pred)[0]
        classes = np.union1d(y_true, y_pred)
        if len(classes) != 2 or any(member.threshold is not None for member in metric.members):
            raise ValueError(
                f"{metric.name} takes scores, and cannot tune a threshold here. Use a metric of "
                "labels, and leave its threshold out."
            )
        positive = classes[self._positive_side(classes)]
        flags = (y_pred == positive).astype(float)
        return scoring_outputs([metric], truth, None, positive)(flags)[0]

    def _pos_label(self) -> Any:
        """The positive class, where the metric resolves it whatever the classes are."""
        wanted = {
            1 if member.default_positive == "one" else member.options.get("pos_label")
            for member in self.metric.members
        } - {None}
        return wanted.pop() if len(wanted) == 1 else None

    def _require_positive_class(self, classifier: Any, y_true: Any) -> None:
        """Leaving one out, ``RidgeClassifierCV`` turns two classes into one before it scores."""
        positive = self._pos_label()
        if positive is not None and positive not in [*classifier.classes_, *np.unique(y_true)]:
            raise ValueError(
                f"Neither the model nor y_true has the positive class {positive!r}. If the model "
                "is a RidgeClassifierCV, which loses it when it leaves one out, pass it cv=5."
            )

    def _require_no_member_of_scores(self, classifier: Any) -> None:
        if of_scores := [member.name for member in self.metric.members if member.input == "scores"]:
            raise ValueError(
                f"{of_scores[0]} needs scores, and another member takes the labels that "
                f"{type(classifier).__name__} predicts. Combine it with a metric of "
                "probabilities, such as brier_score."
            )

    def _scores_without_classes(self, estimator: Any, truth: Truth) -> ModelOutput:
        """Rankers and regressors give their scores through ``predict``."""
        if self.metric.input == "probabilities":
            return ModelOutput(self._method_of(estimator), self._needed)
        method = "decision_function" if hasattr(estimator, "decision_function") else "predict"
        is_order = self._needed != "probabilities"
        is_negated = is_order and self._scores_positives_low(estimator, truth)
        return ModelOutput(method, self._needed, is_negated=is_negated)

    def _scores_positives_low(self, estimator: Any, truth: Truth) -> bool:
        """An outlier detector calls its lowest scores -1, and a regressor's scores rise with y."""
        positive = self._pos_label()
        if positive is None or not hasattr(estimator, "__sklearn_tags__"):
            return False
        kind = estimator.__sklearn_tags__().estimator_type
        if kind == "regressor":
            return bool(positive < np.max(np.asarray(truth.y_true)))
        return bool(kind == "outlier_detector" and positive == -1)

    def _method_of(self, estimator: Any) -> str:
        needed = self._needed
        for method in _METHODS[needed]:
            if hasattr(estimator, method):
                return method
        raise AttributeError(
            f"{self.metric.name} needs {needed.replace('_', ' ')}, and {type(estimator).__name__} "
            f"has no {' or '.join(_METHODS[needed])}. Use a metric of labels."
        )

    def _positive_side(self, classes: Any) -> int:
        """Which of the model's two classes the metric takes as positive."""
        members, listed = self.metric.members, classes.tolist()
        wanted = {member.pos_label for member in members} - {None}
        if len(wanted) > 1 or (wanted and any(member.default_positive for member in members)):
            raise ValueError(
                "The members differ in their positive class. Set one pos_label for all."
            )
        default: Default = "one" if "one" in defaults_of(members) else "higher"
        return Positive(next(iter(wanted), None), default).column_among(listed)
