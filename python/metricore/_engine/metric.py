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
    """A metric that knows its direction, its range and what input it needs.

    Make one with `metric`, `mean_metric` or `combine`. Its adapters for scikit-learn, LightGBM,
    XGBoost and CatBoost take their direction and input from it, pass weights on, and pickle.

    Attributes
    ----------
    name : str
        What results call it.
    higher_is_better : bool or None
        None where the best value is in the middle of the range.
    range : (float, float)
        The lowest and the highest value, with no negative weights. A total, as with
        ``normalize=False``, can exceed it.
    target : {"classes", "numbers", "points"}
        What ``y_true`` holds.
    input : {"labels", "scores", "probabilities", "raw_scores", "values", "clusters", "any"}
        What ``y_pred`` holds.

    Examples
    --------
    >>> import metricore as mc
    >>> rmse = mc.metric("rmse")
    >>> rmse.higher_is_better, rmse.range, rmse.input
    (False, (0, inf), 'values')
    >>> rmse([1, 2], [1, 4], sample_weight=[3, 1])
    1.0
    """

    name: str
    higher_is_better: bool | None
    range: tuple[float, float]
    target: Target
    input: Input

    @property
    @abc.abstractmethod
    def members(self) -> tuple[SingleMetric, ...]:
        """The metrics that a combination is made of. Any other metric is its own only member."""

    @property
    def state(self) -> State:
        """What must be kept of the rows in batches, as `Accumulator` explains.

        It is "bounded", "ordered", "gathered", "grouped" or "whole-data".
        """
        kinds = (member.spec.need.statistic.kind for member in self.members)
        return max(kinds, key=_STATES.index)

    @property
    def is_per_class(self) -> bool:
        """Whether it has a value for each class, as with ``average=None``."""
        return any(member.spec.is_per_class for member in self.members)

    @abc.abstractmethod
    def merge(self, values: Any) -> Any:
        """Compute this metric from a value, or an array of values, for each of its `members`."""

    def with_members(self, members: Iterable[SingleMetric]) -> Metric:
        """The same metric, made of these in place of its `members`."""
        (member,) = members
        return member

    def __call__(
        self, y_true: Any, y_pred: Any, sample_weight: Any = None, group: Any = None
    ) -> Any:
        """Compute the metric.

        Parameters
        ----------
        y_true, y_pred : array-like
            As for the metric's function.
        sample_weight : array-like of shape (rows,), optional
            The weight of each row.
        group : array-like of shape (rows,), optional
            The query or user of each row. Only grouped metrics, such as "ndcg@10" and "group_auc",
            use it.

        Returns
        -------
        float or ndarray
            With ``average=None``, a value for each class, in their sorted order.
        """
        truth, declared = (
            read_truth(y_true, sample_weight, group),
            Declared.of(self.members, y_true, y_pred),
        )
        return self.merge(MetricSet(self.members, truth, declared=declared).score(y_pred))

    def bind(self, y_true: Any, sample_weight: Any = None, group: Any = None) -> BoundMetric:
        """Check, copy and prepare the truth once, to score many predictions against it.

        Parameters
        ----------
        y_true, sample_weight, group : array-like
            As for a call of the metric.

        Returns
        -------
        BoundMetric
            Call it with ``y_pred`` alone.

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
        """Make a scorer for ``scoring=`` in scikit-learn. It negates the value if lower is better.

        It calls the model's ``decision_function``, ``predict_proba`` or ``predict``, whichever the
        metric needs, and takes the scores of the positive class. For several metrics, `scorers`
        asks the model only once.

        Notes
        -----
        A ``threshold`` applies to probabilities. For an outlier detector, ``pos_label=-1`` makes
        the outliers the positive class. A combination is an error if its members need different
        outputs of the model.

        With metadata routing on, the scorer requests ``sample_weight``, and ``group`` for a grouped
        metric, which has no other way to get its groups. Its ``set_score_request`` changes that, as
        on scikit-learn's scorers.

        It works in searches, ``cross_validate``, the curves and their displays,
        ``permutation_importance``, feature selection, and models with a ``scoring``. These need
        care:

        - ``TunedThresholdClassifierCV`` needs a metric without a ``threshold``.
        - ``ScoringMonitor`` takes a dict of scorers.
        - ``RidgeClassifierCV`` on two classes needs ``cv=``. Its default, leave-one-out, shows any
          scorer a single class.

        Examples
        --------
        >>> import metricore as mc
        >>> from sklearn.tree import DecisionTreeRegressor
        >>> model = DecisionTreeRegressor().fit([[0], [1]], [1, 5])
        >>> mc.metric("mae").scorer()(model, [[0], [1]], [2, 6])
        -1.0
        """
        from metricore._integrations.scorer import Scorer

        return Scorer(self)

    def lightgbm(self, *, raw_scores: bool = False) -> LightGBMMetric:
        """Make a metric for ``feval=`` in ``lightgbm.train``, or ``eval_metric=`` in ``fit``.

        LightGBM also stops on the objective's own metric, unless you set ``metric="None"``.

        Parameters
        ----------
        raw_scores : bool
            Set it where the model gives margins, as it does with a custom objective.

        Notes
        -----
        A metric of labels gets those that the model would predict, unless it has a ``threshold``.
        Scores are those of the class numbered 1, so no other ``pos_label`` is accepted.
        ``LGBMClassifier`` numbers the classes from 0 in sorted order, and ``pos_label`` and
        ``labels`` mean those numbers. A grouped metric needs a data set with query groups.

        LightGBM mixes up metrics that share a name, so each is recorded under one of its own:

        - The name has any options, as in "f1(threshold=0.3)". A combination's is followed by its
          members, if any of them has options.
        - A name that LightGBM has too gets a prefix, as in "metricore_auc". Those are auc,
          average_precision, cross_entropy, ``map@k``, mape, ``ndcg@k``, r2 and rmse.

        Before it calls any custom metric, LightGBM converts its scores row by row. That can take as
        long as one of its own metrics.
        """
        from metricore._integrations.boosters import LightGBMMetric

        return LightGBMMetric(self, raw_scores)

    def xgboost(self, *, raw_scores: bool = False) -> XGBoostMetric:
        """Make a metric for ``custom_metric=`` in ``xgboost.train``, or a model's ``eval_metric=``.

        XGBoost minimizes a custom metric, so the value is negated if higher is better, and its name
        then starts with ``neg_``. Leave ``maximize`` unset.

        Parameters
        ----------
        raw_scores : bool
            Set it where the model gives margins, as it does with a custom objective.

        Notes
        -----
        Labels, ``pos_label`` and query groups are as for `lightgbm`. In distributed training,
        XGBoost records the mean of the workers' values.

        By itself, XGBoost would round the value to six decimals before comparing rounds, and
        ``XGBRanker`` would average it over queries by their size. So making or unpickling the
        adapter wraps two methods, for the rest of the process. Other metrics are not affected.

        - With ``Booster.eval_set`` wrapped, ``train``, ``cv`` and the models record the metric of
          the whole data set, with its groups, its weights and all its digits.
        - With ``XGBRanker.score`` wrapped, higher is better, as a search expects.
        """
        from metricore._integrations.boosters import XGBoostMetric

        return XGBoostMetric(self, raw_scores)

    def catboost(self, *, loss_function: str | None = None) -> CatBoostMetric:
        """Make a metric for ``eval_metric=`` in the constructor of a CatBoost model.

        Parameters
        ----------
        loss_function : str, optional
            The model's loss. CatBoost gives a metric its raw output, and does not say what that
            stands for. Pass the loss in these cases:

            - It is Poisson, Tweedie, MultiClassOneVsAll, or one of several targets.
            - A metric of regression is to get a classifier's probabilities.
            - A metric of classes is to get a regressor's predictions, and not their sigmoid.

        Notes
        -----
        Without ``loss_function``, training stops with an error that asks for it wherever the output
        may not be what the metric needs:

        - For a metric of regression: if all targets are from 0 to 1, or if none is negative and the
          output's mean is less than half of theirs. A low quantile can cause that too.
        - For a metric of several classes' scores: if a row's margins do not add up to 0, as those
          of MultiClass do.
        - For several targets, where CatBoost itself asks for a ``MultiTargetCustomMetric``.

        Classes are numbered from 0 in the order of ``classes_``, and ``pos_label`` and ``labels``
        mean those numbers. Targets and weights are CatBoost's float32 copies, and the weights
        include any ``class_weights``. CatBoost gives a custom metric no query groups, so a grouped
        metric is an error.

        The metric is recorded under its name. A name that CatBoost has too, such as "RMSE" in
        capitals, becomes "metricore_RMSE".
        """
        from metricore._integrations.catboost_metric import catboost_metric

        return catboost_metric(self, loss_function)

    def sign(self) -> int:
        """Return 1 if higher is better, and -1 if lower is.

        It raises ValueError for a metric that has no direction, or has a value for each class.
        """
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
