"""What a fitted model predicts for some rows, in as few passes over them as is safe."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from metricore._core.inputs.arrays import Array


class _Loss(NamedTuple):
    """The attribute that names a model's loss, and the values that it has for the log loss."""

    attribute: str
    binary: str
    multiclass: str
    #: Whether ``predict_proba`` of two classes is SciPy's ``expit`` of ``decision_function``.
    uses_expit: bool


#: Under the log loss, these predict their most probable class. Not every model does: SVC and
#: FixedThresholdClassifier do not, and a subclass may do anything.
_BOOSTED_MODELS = {
    ("sklearn", "HistGradientBoostingClassifier"): _Loss("loss", "log_loss", "log_loss", True),
    ("sklearn", "GradientBoostingClassifier"): _Loss("loss", "log_loss", "log_loss", True),
    ("lightgbm", "LGBMClassifier"): _Loss("objective_", "binary", "multiclass", False),
    ("xgboost", "XGBClassifier"): _Loss("objective", "binary:logistic", "multi:softprob", False),
}

_METHODS = ("decision_function", "predict_proba", "predict")


class Predictions:
    """It lives for one call of a scorer, so neither the model nor the rows can change under it.

    ``methods`` are all that will be asked for. One output may then be computed from another, but
    margins never from probabilities, in which large ones have become ties.
    """

    def __init__(self, estimator: Any, X: Any, methods: Collection[str] = ()) -> None:
        self.estimator, self._X, self._methods = estimator, X, methods
        self._loss = _log_loss_of(estimator) if len(methods) > 1 else None
        self._outputs: dict[str, Any] = {}

    def of(self, method: str) -> Any:
        if method not in self._outputs:
            output = self._derived(method)
            is_known = output is not None
            self._outputs[method] = output if is_known else getattr(self.estimator, method)(self._X)
        return self._outputs[method]

    def _derived(self, method: str) -> Array | None:
        if self._loss is None or method == "decision_function":
            return None
        classes = np.asarray(self.estimator.classes_)
        follows_margins = (
            self._loss.uses_expit and len(classes) == 2 and "decision_function" in self._methods
        )
        if method == "predict_proba" and follows_margins:
            from scipy.special import expit

            positive = expit(self.of("decision_function"))
            return np.stack([1 - positive, positive]).T
        if method == "predict" and (follows_margins or "predict_proba" in self._methods):
            return _most_probable(np.asarray(self.of("predict_proba")), classes)
        return None


def _most_probable(probabilities: Array, classes: Array) -> Array | None:
    """None if any row has a tie, which only the model can break."""
    first, last = probabilities.argmax(axis=1), probabilities[:, ::-1].argmax(axis=1)
    return classes[first] if (first + last == len(classes) - 1).all() else None


def _log_loss_of(model: Any) -> _Loss | None:
    """None unless it is one of the boosted models, as its library ships it."""
    kind = type(model).__module__.partition(".")[0], type(model).__name__
    if any(method in getattr(model, "__dict__", ()) for method in _METHODS):
        return None
    if kind == ("sklearn", "Pipeline"):
        return _log_loss_of(model[-1])
    if (loss := _BOOSTED_MODELS.get(kind)) is None or not hasattr(model, "classes_"):
        return None
    expected = loss.binary if len(model.classes_) == 2 else loss.multiclass
    return loss if getattr(model, loss.attribute, None) == expected else None
