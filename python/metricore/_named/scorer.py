"""A named metric as a scorer for scikit-learn, which is not needed to make one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._errors import refuse_parameter
from metricore._named.outputs import needed_output, score_output
from metricore._named.panel import read_truth
from metricore._named.planner import Planner
from metricore._targets import describe

if TYPE_CHECKING:
    from metricore._named.metric import Metric

#: The methods of a classifier that give each kind of input, the most suitable first.
_METHODS = {
    "scores": ("decision_function", "predict_proba"),
    "probabilities": ("predict_proba",),
    "raw_scores": ("decision_function",),
}


class Scorer:
    """See `Metric.scorer`."""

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
        metric = self.metric
        if metric.state == "grouped" and group is None:
            raise ValueError(
                f"{metric.name} needs the group of each row. Turn on scikit-learn's metadata "
                "routing, and pass group= to fit."
            )
        truth = read_truth(X if metric.target == "points" else y_true, sample_weight, group)
        classes = getattr(estimator, "classes_", None)
        if classes is not None and metric.input == "values":
            self._refuse_labels_as_scores(estimator)
        if classes is None or metric.input not in _METHODS:
            return self._sign * score_output(metric, truth, self._predict(estimator, X), None, None)

        method = self._method_of(estimator)
        output = getattr(estimator, method)(X)
        if isinstance(output, list):  # Several labels, each with a matrix of its own.
            output = np.stack([columns[:, -1] for columns in output], axis=1)
        if truth.y_true.ndim != 1 or len(classes) != 2:
            listed = classes if truth.y_true.ndim == 1 else None
            return self._sign * score_output(metric, truth, output, listed, None)
        if any(member.threshold == "argmax" for member in metric.members):
            return self._sign * score_output(metric, truth, output, classes, None)

        Planner(truth).require_one_positive_class(metric.members)
        side = self._positive_side(np.asarray(classes))
        output = np.asarray(output)
        if output.shape[1:] == (2,):
            output = output[:, side]
        elif side == 0:
            output = -output
        return self._sign * score_output(metric, truth, output, None, classes[side])

    def get_metadata_routing(self) -> Any:
        """Where scikit-learn routes metadata, the scorer asks for what the metric can use."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=repr(self))
        if self._accept_sample_weight():
            request.score.add_request(param="sample_weight", alias=True)
        if self.metric.state == "grouped":
            request.score.add_request(param="group", alias=True)
        return request

    def _accept_sample_weight(self) -> bool:
        """Where it does not, scikit-learn asks this."""
        return all("sample_weight" in member.entry.parameters for member in self.metric.members)

    def __repr__(self) -> str:
        return f"{self.metric!r}.scorer()"

    def _refuse_labels_as_scores(self, classifier: Any) -> None:
        if of_scores := [member.name for member in self.metric.members if member.input == "scores"]:
            raise ValueError(
                f"{of_scores[0]} needs scores, and another member takes the labels that "
                f"{type(classifier).__name__} predicts. Combine it with a metric of "
                "probabilities, such as brier_score."
            )

    def _predict(self, estimator: Any, X: Any) -> Any:
        """Rankers and regressors give their scores through ``predict``."""
        if self.metric.input == "probabilities":
            return getattr(estimator, self._method_of(estimator))(X)
        if self.metric.input in _METHODS and hasattr(estimator, "decision_function"):
            return estimator.decision_function(X)
        return estimator.predict(X)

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
        if not wanted:
            takes_one = 1 in listed and any(m.default_positive == "one" for m in members)
            return int(listed.index(1)) if takes_one else 1
        if (positive := wanted.pop()) not in listed:
            refuse_parameter("pos_label", positive, f"one of {describe(classes)}")
        return int(listed.index(positive))
