"""What the catalogue knows of a metric, and the evaluator through which it is computed."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from metricore._core.errors import UndefinedMetricWarning
from metricore._core.inputs import Coded, Numbers
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.precision import InFullPrecision
from metricore._core.table import Tally
from metricore._named.candidates import score_each
from metricore._named.sampling import Sampling

#: What ``y_true`` holds. Only classes have a positive one; points are the rows of a clustering.
Target: TypeAlias = Literal["classes", "numbers", "points"]

#: What ``y_pred`` holds. Only the order of scores matters. Raw scores are logits or margins.
Input: TypeAlias = Literal["labels", "scores", "probabilities", "raw_scores", "values", "clusters"]

#: What has to be kept of the rows: sums, their order, whole groups, or everything.
State: TypeAlias = Literal["bounded", "ordered", "grouped", "whole-data"]

Column: TypeAlias = "Numbers | Coded"


class Truth(NamedTuple):
    """The side of an evaluation that all predictions are held against."""

    y_true: Column
    sample_weight: Numbers | None = None
    group: Column | None = None


class Evaluator:
    """Scores predictions against one truth, for some metrics of one family.

    This base calls each metric's function. A family saves work by preparing the truth in
    ``__init__``, and by moving what its metrics share into ``read``. Several threads may use an
    evaluator at once. It is never pickled, and it may keep views of the truth.
    """

    def __init__(self, entries: Sequence[Entry], truth: Truth) -> None:
        self.entries, self.truth = entries, truth

    def read(self, y_pred: Any) -> Any:
        """The work on rows that the metrics share."""
        return y_pred

    def finish(self, state: Any, index: int) -> float:
        """The value of ``entries[index]`` from what ``read`` gave. Warnings belong here."""
        return self.entries[index].compute(self.truth, state)

    def tallies(self, state: Any, index: int) -> list[Tally]:
        """For a table's notes: what a metric left out, and how often a convention applied."""
        return []

    def score(self, y_pred: Any) -> float:
        """The value of the first metric: the inner loop of a search."""
        return self.finish(self.read(y_pred), 0)

    def score_columns(self, candidates: Array) -> Array:
        """A row per column of a matrix, and a column per metric."""

        def score(y_pred: Array) -> list[float]:
            state = self.read(y_pred)
            return [self.finish(state, index) for index in range(len(self.entries))]

        return score_each(candidates, score, len(self.entries))

    @classmethod
    def score_slices(
        cls, entries: Sequence[Entry], truth: Truth, y_pred: Column, borders: Array
    ) -> Array | None:
        """A row per run of rows between ``borders``, and a column per metric.

        Where a value is nan, the caller asks the metric's function why. None leaves all of it to
        the caller, who then makes an evaluator for each slice.
        """
        return None


class Entry(NamedTuple):
    """One named metric. ``function(y_true, y_pred, **options)`` is its definition.

    The function also takes ``sample_weight`` if the metric has a weighted form, and ``group`` if
    its state is "grouped".
    """

    name: str
    function: Callable[..., Any]
    #: For the manual, whose key has the symbols. The tests evaluate it against the function.
    formula: str
    #: None for a metric that is best somewhere in the middle of its range.
    higher_is_better: bool | None
    range: tuple[float, float]
    target: Target
    input: Input
    state: State
    options: Mapping[str, Any] = {}
    aliases: tuple[str, ...] = ()
    #: The option that the number in "name@10" sets.
    cutoff: str | None = None
    #: Whether the entry answers only with such a number. "precision@5" is not "precision".
    needs_cutoff: bool = False
    #: Whether ``y_true`` may hold probabilities in place of classes.
    takes_soft_targets: bool = False
    #: Whether ``y_true`` may be a matrix that marks any number of classes in a row.
    takes_indicators: bool = False
    #: Whether the scores of two classes may be two columns, and not only one.
    takes_two_columns: bool = False
    #: Whether ``labels`` gives the columns' own order, where scikit-learn's are always sorted.
    takes_unsorted_columns: bool = False
    #: Whether the function follows scikit-learn in how it clips and checks probabilities.
    has_sklearns_precision: bool = False
    #: The option with which the order of the classes matters.
    ordinal_with: str | None = None
    #: The range that holds once one of these options is given.
    wider_ranges: Mapping[str, tuple[float, float]] = {}
    #: An option and its value, with which a bounded metric needs the order of the rows.
    ordered_with: tuple[str, str] | None = None
    evaluator: type[Evaluator] = Evaluator
    #: With this warning, the function's value only stands in for one that does not exist.
    undefined_warning: type[Warning] | None = UndefinedMetricWarning
    sampling: Sampling = Sampling()

    @property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        """Those of the function, after the two arrays."""
        return _parameters_of(self.function)

    def with_options(self, **options: Any) -> Entry:
        wider = (ends for option, ends in self.wider_ranges.items() if option in options)
        texts = [(name, value) for name, value in options.items() if isinstance(value, str)]
        return self._replace(
            options={**self.options, **options},
            range=next(wider, self.range),
            state="ordered" if self.ordered_with in texts else self.state,
        )

    def compute(self, truth: Truth, y_pred: Any) -> float:
        options = self.options
        if truth.sample_weight is not None:
            options = {**options, "sample_weight": truth.sample_weight}
        if self.state == "grouped":
            options = {**options, "group": truth.group}
        if self.has_sklearns_precision:
            y_pred = InFullPrecision(y_pred)
        return float(self.function(truth.y_true, y_pred, **options))


@functools.cache
def _parameters_of(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    return dict(list(inspect.signature(function).parameters.items())[2:])
