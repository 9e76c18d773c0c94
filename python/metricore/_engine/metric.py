"""`Metric`: what every metric object can do."""

from __future__ import annotations

import abc
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from metricore._core.columns import Truth, check_truth, own_copy, read_truth
from metricore._core.public import published_in
from metricore._engine.bound import BoundMetric
from metricore._engine.metric_set import Declared, MetricSet
from metricore._metrics.declaration import Input, Target
from metricore._statistics.base import State

if TYPE_CHECKING:
    from metricore._engine.single import SingleMetric
    from metricore._integrations.boosters import LightGBMMetric, XGBoostMetric
    from metricore._integrations.catboost_metric import CatBoostMetric
    from metricore._integrations.scorer import Scorer

# Each kind of state can stand in for those before it.
_STATES: tuple[State, ...] = ("bounded", "ordered", "gathered", "grouped", "whole-data")


@published_in("metricore")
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
    input : {"labels", "scores", "probabilities", "raw_scores", "values", "clusters", "any"}
        What ``y_pred`` holds.
    state : {"bounded", "ordered", "gathered", "grouped", "whole-data"}
        What has to be kept of the rows.
    """

    name: str
    higher_is_better: bool | None
    range: tuple[float, float]
    target: Target
    input: Input

    @property
    @abc.abstractmethod
    def members(self) -> tuple[SingleMetric, ...]:
        """The declared metrics that this one is made of."""

    @property
    def state(self) -> State:
        kinds = (member.spec.need.statistic.kind for member in self.members)
        return max(kinds, key=_STATES.index)

    @property
    def is_per_class(self) -> bool:
        """Whether it has a value for each class, as with ``average=None``."""
        return any(member.spec.is_per_class for member in self.members)

    @abc.abstractmethod
    def merge(self, values: Any) -> Any:
        """This metric from a value, or an array of values, for each member."""

    def with_members(self, members: Iterable[SingleMetric]) -> Metric:
        """The same metric, made of these in place of its `members`."""
        (member,) = members
        return member

    def __call__(
        self, y_true: Any, y_pred: Any, sample_weight: Any = None, group: Any = None
    ) -> Any:
        """A float, or an array for a value per class."""
        truth, declared = (
            read_truth(y_true, sample_weight, group),
            Declared.of(self.members, y_true, y_pred),
        )
        return self.merge(MetricSet(self.members, truth, declared=declared).score(y_pred))

    def bind(self, y_true: Any, sample_weight: Any = None, group: Any = None) -> BoundMetric:
        """Check, copy and prepare the fixed side once, to score many predictions against it.

        Examples
        --------
        >>> import metricore as mc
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

        It asks the model for the kind of prediction that the metric needs. For several metrics,
        `scorers` asks only once.
        """
        from metricore._integrations.scorer import Scorer

        return Scorer(self)

    def lightgbm(self, *, raw_scores: bool = False) -> LightGBMMetric:
        """For ``feval=`` in ``lightgbm.train``, and ``eval_metric=`` in its models' ``fit``.

        Set ``raw_scores`` where the model gives margins, as it does with a custom objective.
        LightGBM records it under its name with any options, as in "f1(threshold=0.3)". A name that
        LightGBM uses too gets a prefix, as in "metricore_ndcg@5".
        """
        from metricore._integrations.boosters import LightGBMMetric

        return LightGBMMetric(self, raw_scores)

    def xgboost(self, *, raw_scores: bool = False) -> XGBoostMetric:
        """For ``custom_metric=`` in ``xgboost.train``, and ``eval_metric=`` in its models.

        XGBoost minimises a custom metric, so the value is negated if higher is better, and its name
        then starts with "neg_". Leave ``maximize`` unset. ``raw_scores`` is as for `lightgbm`.

        Making or unpickling the adapter wraps ``Booster.eval_set`` and ``XGBRanker.score``, so that
        XGBoost neither rounds the value nor averages it by query. Other metrics are not affected.
        """
        from metricore._integrations.boosters import XGBoostMetric

        return XGBoostMetric(self, raw_scores)

    def catboost(self, *, loss_function: str | None = None) -> CatBoostMetric:
        """For ``eval_metric=`` in CatBoost's models, which record it under its name.

        CatBoost gives a metric its raw output, and does not say what that stands for. Pass the
        model's ``loss_function`` if it is Poisson, Tweedie, MultiClassOneVsAll or one of several
        targets, if a metric of regression is to get a classifier's probabilities, or if a metric
        of classes is to get a regressor's predictions rather than their sigmoid.
        """
        from metricore._integrations.catboost_metric import catboost_metric

        return catboost_metric(self, loss_function)

    def sign(self) -> int:
        """1 if higher is better, and -1 if lower is."""
        if self.higher_is_better is None:
            raise ValueError(
                f"{self.name} is best in the middle of its range, so it cannot steer a search. "
                "Use a metric that has a direction."
            )
        if self.is_per_class:
            raise ValueError(
                f"{self.name} has a value for each class, so it cannot steer a search. Choose an "
                "average."
            )
        return 1 if self.higher_is_better else -1
