"""Many threshold metrics from one ordering of the scores."""

from __future__ import annotations

import math
from typing import Any

from metricore._core.errors import check_choice, check_integer, check_real
from metricore._core.inputs import as_scores
from metricore._core.inputs.arrays import Array
from metricore._core.results import Undefined, warned
from metricore._core.table import Table
from metricore._core.two_classes import TwoClasses
from metricore._metricore.thresholds import Measure
from metricore._metricore.thresholds import Sweep as CoreSweep
from metricore._metrics.thresholds import operating_points as points
from metricore._metrics.thresholds.confusion import BestThreshold, Confusion, f_measure
from metricore._metrics.thresholds.family import NO_POSITIVES, finish_sweep, lacking_a_class
from metricore._metrics.thresholds.ordered import OrderedCurve
from metricore._metrics.thresholds.scores import (
    AVERAGE_PRECISION,
    GINI,
    KS,
    NO_AUC,
    NO_GINI,
    NO_KS,
    area_up_to,
)
from metricore._statistics.ordered.columns import SweepFormula

_RECALL_LEVELS = {"all": 0, "11-point": 11, "101-point": 101}
_GOALS = ("f1", "mcc", "youden", "ks", "accuracy", "balanced_accuracy", "fbeta", "cost")
_MOST_BINS = 1_000_000


class Sweep:
    """Orders the scores once, and then answers any question about their thresholds.

    A threshold flags the rows with ``score >= threshold``, so it never splits a tie. The sweep
    holds a sorted copy of the rows, and may be pickled, or used from several threads at once.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        Two classes.
    y_score : array-like of shape (rows,)
        Anything that rises with the positive class.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row. A row of zero weight gives no threshold. Negative weights are an
        error for ``max_fpr``, ``max_points``, interpolation, the equal error rate and the lift
        table.
    pos_label : number, str or bool, optional
        The positive class; by default the higher of the two.

    Notes
    -----
    A sweep holds 5 bytes a row, or 9 for 64-bit scores, and 8 more with weights. Making one takes
    as much memory as `roc_curve` does.

    Examples
    --------
    >>> import metricore as mc
    >>> sweep = mc.Sweep([1, 1, 0, 1, 0, 0, 0, 0], [9, 7, 7, 7, 4, 3, 2, 1])
    >>> sweep.ks()
    0.8
    >>> sweep.at(5)
    Confusion(tp=3, fp=1, fn=0, tn=4)
    >>> sweep.best_threshold("f1").threshold
    7
    """

    def __init__(
        self, y_true: Any, y_score: Any, *, sample_weight: Any = None, pos_label: Any = None
    ) -> None:
        target, scores = TwoClasses(y_true), as_scores(y_score, "y_score")
        if pos_label is None and target.classes[0] == target.classes[1]:
            target.require_evident_positive()
        self._ordered = OrderedCurve(target.rows(scores, sample_weight, pos_label), scores)
        self._count: type[float] = int if sample_weight is None else float

    @property
    def _core(self) -> CoreSweep:
        return self._ordered.core

    def __repr__(self) -> str:
        positives, negatives = map(self._count, self._core.totals())
        return (
            f"<Sweep of {positives:,} positives and {negatives:,} negatives "
            f"at {self._core.point_count():,} distinct scores>"
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_ordered": self._ordered.stored()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _ordered=OrderedCurve.restored(state["_ordered"]))

    def score_range(self) -> tuple[Any, Any]:
        """The lowest and the highest score."""
        # Where errors are free all thresholds are equally good, and the highest is chosen.
        highest = self.best_threshold("cost", fp_cost=0, fn_cost=0).threshold
        max_points = None if self._core.has_negative_weights() else 2
        _, thresholds = self._ordered.trace([], "keep_all", max_points)
        (lowest,) = thresholds[-1:].tolist()
        return lowest, highest

    def roc_auc(self, max_fpr: float | None = None) -> float:
        """The area under the ROC curve, or its part up to ``max_fpr``. See `roc_auc_score`."""
        return self._value(area_up_to(max_fpr), NO_AUC)

    def gini(self) -> float:
        """The Gini coefficient, ``2 * AUC - 1``. See `gini_score`."""
        return self._value(GINI, NO_GINI)

    def ks(self) -> float:
        """The Kolmogorov-Smirnov statistic: the largest ``|TPR - FPR|``. See `ks_score`."""
        return self._value(KS, NO_KS)

    def equal_error_rate(self) -> float:
        """The equal error rate (EER), where the false positive and false negative rates meet.

        Between two thresholds, it follows the straight line of the ROC curve.

        Examples
        --------
        >>> import metricore as mc
        >>> round(mc.Sweep([0, 1, 0, 1], [2, 5, 5, 9]).equal_error_rate(), 4)
        0.25
        """
        return self._value(points.EQUAL_ERROR_RATE, points.NO_EQUAL_ERROR_RATE)

    def average_precision(self, interpolation: str | None = None) -> float:
        """The area under the precision-recall curve. See `average_precision_score`.

        Parameters
        ----------
        interpolation : {"all", "11-point", "101-point"}, optional
            First raise each precision to the highest at that recall or beyond. "all" then averages
            over all positives, and the others over that many even steps of recall from 0 to 1.

        Examples
        --------
        >>> import metricore as mc
        >>> round(mc.Sweep([0, 1, 1], [9, 5, 2]).average_precision("all"), 4)
        0.6667
        """
        check_choice("interpolation", interpolation, (None, *_RECALL_LEVELS))
        if interpolation is None:
            return self._value(AVERAGE_PRECISION, NO_POSITIVES)
        levels = _RECALL_LEVELS[interpolation]
        return float(
            warned(finish_sweep(self._core.interpolated_average_precision(levels), NO_POSITIVES))
        )

    def roc_curve(self, max_points: int | None = None) -> tuple[Array, Array, Array]:
        """``fpr, tpr, thresholds``, as from `roc_curve`.

        ``max_points`` keeps at most that many of the true points: both ends, and others spread
        evenly along the curve.
        """
        return self._ordered.roc_curve("drop_even_steps", _checked_limit(max_points))

    def precision_recall_curve(self, max_points: int | None = None) -> tuple[Array, Array, Array]:
        """``precision, recall, thresholds``, as from `precision_recall_curve`.

        ``max_points`` keeps the same thresholds as it does for `Sweep.roc_curve`.
        """
        return self._ordered.precision_recall_curve("keep_all", _checked_limit(max_points))

    def at(self, threshold: float) -> Confusion:
        """The counts and rates of flagging the rows with ``score >= threshold``.

        Parameters
        ----------
        threshold : number
            Neither side of the comparison is rounded. A float32 score of 0.7 is slightly below the
            Python float 0.7, so ``at(0.7)`` does not flag it, and ``at(np.float32(0.7))`` does.

        Returns
        -------
        Confusion
            With weights, ``fn`` and ``tn`` are as accurate as in `confusion_matrix_at_thresholds`.

        Examples
        --------
        >>> import metricore as mc
        >>> confusion = mc.Sweep([0, 1, 0, 1], [2, 5, 5, 9]).at(5)
        >>> confusion.recall, confusion.specificity
        (1.0, 0.5)
        """
        return self._ordered.confusion(*self._ordered.flagged_at(threshold))

    def best_threshold(
        self,
        metric: str = "f1",
        *,
        beta: float | None = None,
        fp_cost: float | None = None,
        fn_cost: float | None = None,
    ) -> BestThreshold:
        """The threshold with the best value of a metric, among those where it is defined.

        Of equally good ones it is the highest. It is infinite only where flagging nothing beats
        every score. If the metric is defined nowhere, that is a ``ValueError``.

        Parameters
        ----------
        metric : {"f1", "mcc", "youden", "ks", "accuracy", "balanced_accuracy", "fbeta", "cost"}
            "youden" is Youden's J, sensitivity + specificity - 1.
        beta : float
            Needed for "fbeta".
        fp_cost, fn_cost : float, default 1
            For "cost", which minimises ``fp_cost * fp + fn_cost * fn``.

        Returns
        -------
        BestThreshold

        Examples
        --------
        >>> import metricore as mc
        >>> mc.Sweep([0, 1, 0, 1], [2, 5, 5, 9]).best_threshold("cost", fp_cost=5, fn_cost=1)
        BestThreshold(threshold=9, value=1.0, confusion=Confusion(tp=1, fp=0, fn=1, tn=2))
        """
        best = self._core.best_point(_goal(metric, beta, fp_cost, fn_cost), None, 0, 0)
        if best is None:
            raise ValueError(
                f"{metric} is undefined at every threshold: it needs both classes"
                + (" and two distinct scores." if metric == "mcc" else ".")
            )
        value, threshold, tp, fp = best
        return BestThreshold(self._ordered.score(threshold), value, self._ordered.confusion(tp, fp))

    def precision_at_recall(self, recall: float) -> float:
        """The highest precision among the thresholds with at least this recall.

        Nothing is interpolated between thresholds.

        Examples
        --------
        >>> import metricore as mc
        >>> mc.Sweep([0, 1, 0, 1], [2, 5, 5, 9]).precision_at_recall(0.5)
        1.0
        """
        return self._value(points.precision_at_recall(check_real("recall", recall, 0, 1)))

    def recall_at_precision(self, precision: float) -> float:
        """The highest recall among the thresholds with at least this precision; 0 if none has.

        Nothing is interpolated between thresholds.

        Examples
        --------
        >>> import metricore as mc
        >>> mc.Sweep([0, 1, 0, 1], [2, 5, 5, 9]).recall_at_precision(0.9)
        0.5
        """
        return self._value(points.recall_at_precision(check_real("precision", precision, 0, 1)))

    def tpr_at_fpr(self, fpr: float) -> float:
        """The highest true positive rate among the thresholds with at most this false one.

        That is the sensitivity at a specificity of ``1 - fpr``. Nothing is interpolated.

        Examples
        --------
        >>> import metricore as mc
        >>> mc.Sweep([0, 1, 0, 1], [2, 5, 5, 9]).tpr_at_fpr(0.25)
        0.5
        """
        return self._value(points.tpr_at_fpr(check_real("fpr", fpr, 0, 1)))

    def lift_table(self, bins: int = 10) -> Table:
        """The rows in equal bins from the highest scores down. A cut splits a tie pro rata.

        ``rows``, ``positives``, their ``rate``, and ``lift`` (that rate over the overall one)
        describe a bin. ``gain`` (the share of all positives) and ``ks`` (``|TPR - FPR|``) take in
        the bins above it too. With weights, rows and positives are sums of weights.

        Parameters
        ----------
        bins : int, default=10
            Up to a million.

        Returns
        -------
        Table

        Examples
        --------
        >>> import metricore as mc
        >>> mc.Sweep([0, 1, 0, 1], [2, 5, 5, 9]).lift_table(bins=2)["lift"]
        array([1.5, 0.5])
        """
        table = self._ordered.lift_table(check_integer("bins", bins, 1, _MOST_BINS))
        warned(finish_sweep(float(table["ks"][0]), lacking_a_class("A lift table's KS")))
        return table

    def _value(self, formula: SweepFormula, if_undefined: Undefined | None = None) -> float:
        value = self._core.value(formula)
        return value if value == value else float(warned(if_undefined or points.lacking(formula)))


def _checked_limit(max_points: int | None) -> int | None:
    return None if max_points is None else check_integer("max_points", max_points, 2)


def _goal(metric: str, beta: Any, fp_cost: Any, fn_cost: Any) -> Measure:
    check_choice("metric", metric, _GOALS)
    if beta is not None and metric != "fbeta":
        raise ValueError(f"beta has no effect on {metric!r}. Use it with 'fbeta'.")
    if (fp_cost is not None or fn_cost is not None) and metric != "cost":
        raise ValueError(f"fp_cost and fn_cost have no effect on {metric!r}. Use them with 'cost'.")
    if metric == "cost":
        return Measure("cost", _checked_cost("fp_cost", fp_cost), _checked_cost("fn_cost", fn_cost))
    if metric in ("f1", "fbeta"):
        return f_measure(beta if metric == "fbeta" else 1)
    return Measure(metric)


def _checked_cost(name: str, cost: Any) -> float:
    return 1 if cost is None else check_real(name, cost, 0, math.inf, "[)")
