"""A metric whose fixed side is ready: the inner loop of a search."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._core.columns import Truth, is_matrix
from metricore._core.inputs import Coded, as_labels
from metricore._core.inputs.arrays import Array, as_array
from metricore._core.public import published_in
from metricore._core.results import PerClass, classes_of, warned
from metricore._engine.candidates import naming_candidate
from metricore._engine.decisions import Decisions
from metricore._engine.metric_set import Declared, MetricSet

if TYPE_CHECKING:
    from metricore._engine.metric import Metric


@published_in("metricore")
class BoundMetric:
    """A metric with its truth prepared, as `Metric.bind` returns it. Call it with a prediction.

    It has its own copy of the truth, pickles, and may be called from several threads at once. Its
    values, warnings and errors are those of the metric's function.

    Notes
    -----
    Unweighted AUC and Gini on up to 65,536 rows reuse working memory that each thread keeps, so a
    call allocates nothing. Other metrics use the shared scratch memory that `release_memory` frees.

    Examples
    --------
    >>> import metricore as mc
    >>> mae = mc.metric("mae").bind([1, 2])
    >>> mae([1, 4])
    1.0
    >>> mae.many([[1, 2], [2, 3]])
    array([0., 1.])
    """

    __slots__ = ("_declared", "_metric_set", "_score", "_truth", "metric")

    def __init__(self, metric: Metric, truth: Iterable[Any], declared: Iterable[Any] = ()) -> None:
        """``truth`` and ``declared`` have the fields of `Truth` and `Declared`."""
        columns: list[Any] = [Coded(*own) if type(own) is tuple else own for own in truth]
        self._truth = Truth(*columns)
        self.metric, self._declared = metric, Declared(*declared)
        self._metric_set = MetricSet(metric.members, self._truth, declared=self._declared)
        for _, evaluator in self._metric_set.parts:
            _ = evaluator.scorers  # Preparing them checks the truth.
        self._score = _quickest_call(metric, self._metric_set)

    def __call__(self, y_pred: Any) -> Any:
        """Compute the metric of ``y_pred``, which has the rows of the bound ``y_true``."""
        if not is_matrix(y_pred):
            return self._score(y_pred)
        return self.metric.merge(self._metric_set.score(y_pred))

    def many(self, candidates: Any) -> Array:
        """Compute the metric for each column of a matrix.

        Parameters
        ----------
        candidates : array-like or data frame of shape (rows, candidates)
            Column-major order is quicker, since row-major is transposed on the way. Where one
            prediction is itself a matrix, the candidates lie along a third axis.

        Returns
        -------
        ndarray of shape (candidates,)
            A metric with a value per class gives a row for each candidate.

        Notes
        -----
        An error names the candidate that caused it.

        AUC, Gini, average precision, KS, operating points, binary log loss and Brier score, and the
        mean errors and deviances of regression take one native call, which spreads the columns over
        threads. Other metrics, and these with further options, take one call per column, on several
        threads from 16,384 rows on.
        """
        matrix = as_array(as_labels(candidates, "candidates"))
        if matrix.ndim == 1 and len(getattr(candidates, "columns", ())) == 1:
            matrix = matrix[:, np.newaxis]  # Arrow hands over a table of one column as that column.
        rows = self._truth.y_true.shape[0]
        if matrix.ndim not in (2, 3) or len(matrix) != rows:
            raise ValueError(
                f"candidates has shape {matrix.shape}. Pass a matrix with the {rows} rows of "
                "y_true, and a column for each candidate."
            )
        if self.metric.is_per_class:
            return self._per_class(matrix)
        values: Array = self.metric.merge(self._metric_set.score_columns(matrix).T)
        return values

    def _per_class(self, candidates: Array) -> Array:
        """A candidate may predict a class that the others lack."""
        found = []
        for column in range(candidates.shape[-1]):
            with naming_candidate(column):
                found.append(warned(self._metric_set.results(candidates[..., column])[0]))
        if not all(isinstance(own, PerClass) for own in found):
            return np.array(found)
        classes = classes_of(found)
        return np.array(
            [own._replace(is_undefined=np.zeros(1, bool)).among(classes) for own in found]
        )

    def __reduce__(self) -> tuple[Any, ...]:
        truth = [(c.codes, c.values) if isinstance(c, Coded) else c for c in self._truth]
        return BoundMetric, (self.metric, truth, [*self._declared])

    def __repr__(self) -> str:
        return f"<{self.metric!r} bound to {self._truth.y_true.shape[0]:,} rows>"


def _quickest_call(metric: Metric, metric_set: MetricSet) -> Callable[[Any], Any]:
    (task, evaluator), *others = metric_set.parts
    if metric.members != (metric,) or metric.is_per_class:
        is_plain = not others and task.decisions == Decisions() and not task.is_turned
        score_all = evaluator.all_values() if is_plain else metric_set.score
        return lambda y_pred: metric.merge(score_all(y_pred))
    score = evaluator.first_value()
    if task.decisions.threshold is None:
        return score
    return lambda y_pred: score(task.decisions.of(y_pred))
