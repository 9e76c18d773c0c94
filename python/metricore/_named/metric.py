"""Metrics as objects: what each can do, and an entry of the catalogue with its options."""

from __future__ import annotations

import abc
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from metricore._core.errors import InvalidParameterError, refuse_parameter
from metricore._integrations.boosters import LightGBMMetric, XGBoostMetric
from metricore._integrations.scorer import Scorer
from metricore._metrics.probability.targets import checked_pos_label
from metricore._named.bound import BoundMetric
from metricore._named.catalogue import look_up
from metricore._named.decisions import MatrixReading, Threshold, checked_threshold
from metricore._named.entry import Input, State, Target, Truth
from metricore._named.matrices import is_matrix
from metricore._named.options import check_options
from metricore._named.panel import Declared, Panel, check_truth, own_copy, read_truth


class Metric(abc.ABC):
    """A metric that knows its direction, its range and what input it needs. See `metric`.

    Attributes
    ----------
    name : str
    higher_is_better : bool or None
        None where the best value is in the middle of the range.
    range : (float, float)
        With no negative weights. A total, as with ``normalize=False``, can exceed it.
    target : {"classes", "numbers", "points"}
        What ``y_true`` holds.
    input : {"labels", "scores", "probabilities", "raw_scores", "values", "clusters"}
        What ``y_pred`` holds.
    state : {"bounded", "ordered", "grouped", "whole-data"}
        What has to be kept of the rows.
    """

    name: str
    higher_is_better: bool | None
    range: tuple[float, float]
    target: Target
    input: Input
    state: State

    @property
    @abc.abstractmethod
    def members(self) -> tuple[SingleMetric, ...]:
        """The catalogue's metrics that this one is made of."""

    @abc.abstractmethod
    def merge(self, values: Any) -> Any:
        """This metric from a value, or an array of values, for each member."""

    def __call__(
        self, y_true: Any, y_pred: Any, sample_weight: Any = None, group: Any = None
    ) -> float:
        declared = Declared.of(self.members, y_true, y_pred)
        panel = Panel(self.members, read_truth(y_true, sample_weight, group), declared=declared)
        value: float = self.merge(panel.score(y_pred))
        return value

    def bind(self, y_true: Any, sample_weight: Any = None, group: Any = None) -> BoundMetric:
        """Check, copy and prepare the fixed side once, to score many predictions against it.

        Examples
        --------
        >>> auc = mc.metric("roc_auc").bind([0, 1, 0, 1])
        >>> auc([0.2, 0.5, 0.5, 0.9])
        0.875
        >>> auc.many([[1, 4], [2, 3], [3, 2], [4, 1]])
        array([0.75, 0.25])
        """
        truth = Truth(*map(own_copy, read_truth(y_true, sample_weight, group)))
        check_truth(truth)
        return BoundMetric(self, truth, Declared.of(self.members, y_true))

    def scorer(self) -> Scorer:
        """For ``scoring=`` in scikit-learn. As there, the value is negated if lower is better.

        It asks the model for the kind of prediction that the metric needs.
        """
        return Scorer(self)

    def lightgbm(self, *, raw_scores: bool = False) -> LightGBMMetric:
        """For ``feval=`` in ``lightgbm.train``, and ``eval_metric=`` in its models' ``fit``.

        Set ``raw_scores`` where the model gives margins, as it does with a custom objective.
        LightGBM records it under its name with any options, as in "f1(threshold=0.3)". A name that
        LightGBM uses too gets a prefix, as in "metricore_ndcg@5".
        """
        return LightGBMMetric(self, raw_scores)

    def xgboost(self, *, raw_scores: bool = False) -> XGBoostMetric:
        """For ``custom_metric=`` in ``xgboost.train``, and ``eval_metric=`` in its models.

        XGBoost minimises a custom metric, so the value is negated if higher is better, and its name
        then starts with "neg_". Leave ``maximize`` unset. ``raw_scores`` is as for `lightgbm`.

        Making or unpickling the adapter wraps ``Booster.eval_set`` and ``XGBRanker.score``, so that
        XGBoost neither rounds the value nor averages it by query. Other metrics are not affected.
        """
        return XGBoostMetric(self, raw_scores)

    def sign(self) -> int:
        """1 if higher is better, and -1 if lower is."""
        if self.higher_is_better is None:
            raise ValueError(
                f"{self.name} is best in the middle of its range, so it cannot steer a search. "
                "Use a metric that has a direction."
            )
        return 1 if self.higher_is_better else -1


class SingleMetric(Metric):
    """An entry of the catalogue, with the user's options."""

    def __init__(
        self, name: str, options: Mapping[str, Any], reading: MatrixReading | None = None
    ) -> None:
        entry = look_up(name)
        self.name, self.options, self.reading = name, dict(options), reading
        self.higher_is_better = entry.higher_is_better
        self.target, self.input = entry.target, entry.input

        passed_on = dict(options)
        self.threshold: Threshold | None = None
        self.pos_label: Any = None
        if entry.input == "labels" and (threshold := passed_on.pop("threshold", None)) is not None:
            self.threshold, self.input = checked_threshold(threshold), "scores"
        if self.target == "classes" and self.input not in ("labels", "clusters"):
            pos_label = checked_pos_label(options.get("pos_label"))
            if self.threshold != "argmax":
                self.pos_label = pos_label
                passed_on.pop("pos_label", None)
        if self.threshold == "argmax" and "labels" not in entry.parameters:
            passed_on.pop("labels", None)  # They only say which classes the columns are for.
        self.entry = entry.with_options(**passed_on)
        self.range, self.state = self.entry.range, self.entry.state
        check_options(name, entry, passed_on)
        is_binary = self.pos_label is not None or self.threshold not in (None, "argmax")
        #: Whether it matters in which order the classes stand.
        self.is_ordinal = not is_binary and passed_on.get(entry.ordinal_with or "") is not None
        self._is_plain = self.threshold is None and self.pos_label is None and not self.is_ordinal
        if is_binary and options.get("labels") is not None:
            raise InvalidParameterError(
                "pos_label and threshold leave only positive and negative rows, so labels has no "
                "use. Leave it out."
            )

    @property
    def members(self) -> tuple[SingleMetric, ...]:
        return (self,)

    def merge(self, values: Any) -> Any:
        return values[0]

    def __call__(
        self, y_true: Any, y_pred: Any, sample_weight: Any = None, group: Any = None
    ) -> float:
        if not self._is_plain or (getattr(y_pred, "ndim", 0) != 1 and is_matrix(y_pred)):
            return super().__call__(y_true, y_pred, sample_weight, group)
        self.check_roles(sample_weight, group)
        return self.entry.compute(Truth(y_true, sample_weight, group), y_pred)

    @property
    def has_positive_class(self) -> bool:
        """Whether it matters which of two classes is the positive one."""
        if self.target != "classes" or self.input == "clusters" or self.threshold == "argmax":
            return False
        if self.input != "labels":
            return True
        is_binary = self.entry.options.get("average", "binary") == "binary"
        return is_binary and "pos_label" in self.entry.parameters

    @property
    def default_positive(self) -> Literal["one", "higher"] | None:
        """Which class the function takes as positive, where it matters and nobody has said."""
        if not self.has_positive_class or self.options.get("pos_label") is not None:
            return None
        parameter = self.entry.parameters.get("pos_label")
        return "one" if parameter and parameter.default == 1 else "higher"

    def with_defaults(self, **options: Any) -> SingleMetric:
        """The same metric with further options. Those that it has already stay."""
        return SingleMetric(self.name, {**options, **self.options}, self.reading)

    def with_reading(self, reading: MatrixReading, options: Mapping[str, Any]) -> SingleMetric:
        return SingleMetric(self.name, options, reading)

    def with_positive(self, positive: Any) -> SingleMetric:
        """Soft targets speak of the class 1 already, and cannot be reduced to positive or not."""
        is_settled = self.entry.takes_soft_targets and positive == 1
        return self if is_settled else self.with_defaults(pos_label=positive)

    def check_roles(self, sample_weight: Any, group: Any) -> None:
        if sample_weight is not None and "sample_weight" not in self.entry.parameters:
            raise InvalidParameterError(
                f"{self.name} has no weighted form. Leave sample_weight out."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return SingleMetric, (self.name, self.options, *([self.reading] if self.reading else []))

    def __repr__(self) -> str:
        return f"metric({self.name!r}{', ' if self.options else ''}{self.describe_options()})"

    @property
    def label(self) -> str:
        """The name, with any options."""
        return f"{self.name}({self.describe_options()})" if self.options else self.name

    def describe_options(self) -> str:
        return ", ".join(f"{name}={value!r}" for name, value in self.options.items())


def metric(name: str, **options: Any) -> Metric:
    """The metric of this name, as an object for search loops, libraries and tables.

    Parameters
    ----------
    name : str
        One of `list_metrics`: a scorer name of scikit-learn's without ``neg_``, a short form such
        as "rmse", or one of ours such as "ks" and "ndcg@10".
    **options
        Keywords of the metric's function. Every metric of class scores also takes ``pos_label``.
        Every metric of labels also takes ``threshold``, and then scores: a number predicts the
        positive class where ``score >= threshold``, and "argmax" the class of the highest column.
        With "argmax", ``labels`` may list the classes of the columns, in sorted order.

    Examples
    --------
    >>> f1 = mc.metric("f1", threshold=0.5)
    >>> f1([0, 1, 1, 1], [0.6, 0.5, 0.9, 0.2])
    0.6666666666666666
    >>> mc.metric("rmse").higher_is_better
    False
    """
    return SingleMetric(name, options)


def as_metric(given: str | Metric) -> Metric:
    if not isinstance(given, str | Metric):
        refuse_parameter("A metric", given, "a name such as 'roc_auc', or mc.metric(name, ...)")
    return given if isinstance(given, Metric) else SingleMetric(given, {})


def require_one_kind_of_prediction(members: Sequence[SingleMetric]) -> None:
    """Probabilities would pass for small logits, and give a plausible number."""
    names = {member.input: member.name for member in members}
    if "raw_scores" in names and "probabilities" in names:
        raise ValueError(
            f"{names['raw_scores']} takes logits or margins, and {names['probabilities']} takes "
            "probabilities, so no y_pred suits both. Compute them apart, each on its own y_pred."
        )
