"""What `evaluate` and `compare` return."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from metricore._core.inputs.arrays import Array
from metricore._core.public import published_in
from metricore._core.table import Table
from metricore._engine.metric import Metric
from metricore._engine.single import SingleMetric
from metricore._engine.tables.groupings import name_of_set
from metricore._engine.tables.request import Request
from metricore._metrics.titles import UNTITLED_OPTIONS, title_of


@published_in("metricore")
class EvaluationTable(Table):
    """The `Table` that `evaluate` and `compare` return, with a row per slice, model and metric.

    It also holds what `Table.to_html` needs to write a report. You do not make one yourself.

    Attributes
    ----------
    confidence : float or None
        The level of the intervals.
    higher_is_better : dict
        The direction of each metric, by its name in the table.
    methods : list of str
        Sentences on how the figures were computed, for a reader who has not seen the call.
    """

    #: For a cube or a rollup: the columns that apply, for each value of ``sliced_by``.
    grouping_sets: Mapping[str, tuple[Any, ...]] = {}
    #: By the name of a built-in metric in the table: its name in the registry, and its options.
    spellings: Mapping[str, tuple[str, Mapping[str, Any]]] = {}
    #: By model, such as "≥ 0.5", where a metric of labels has used it.
    cutoffs: Mapping[Any, str] = {}
    #: Whether the rows are independent and of equal weight.
    has_plain_rows = False
    has_weights = False

    #: What a sample is made of, in the singular and the plural. A column of that name counts them.
    unit = ("row", "rows")
    #: For each slice, where there is no such column.
    sizes: Sequence[int] | None = None
    #: For a comparison: by slice, model and metric, with the baseline as the first model.
    model_values: Array | None = None
    #: With ``curves=True``, for two classes: the positive one, and its rows in each slice.
    positive_class: Any = None
    positives: Sequence[float] | None = None
    #: Then also, by the positions of a slice and a model: the fields of `Curves`.
    curves: Mapping[tuple[int, int], Mapping[str, Array]] | None = None

    def __init__(
        self,
        columns: Mapping[str, Iterable[Any]],
        notes: Iterable[str],
        asked: Request | Mapping[str, Metric],
        confidence: float | None,
        **background: Any,
    ) -> None:
        """``asked`` may be the metrics alone. ``background`` sets what only a page shows."""
        super().__init__(columns, notes)
        metrics = asked.metrics if isinstance(asked, Request) else asked
        self.higher_is_better = {name: m.higher_is_better for name, m in metrics.items()}
        self.spellings = {
            name: (metric.source, metric.options)
            for name, metric in metrics.items()
            if isinstance(metric, SingleMetric) and isinstance(metric.source, str)
        }
        self.confidence, self.methods = confidence, [*self._definitions(metrics)]
        vars(self).update(background)
        if isinstance(asked, Request):
            self.methods[:0], self.cutoffs = _methods(asked), _cutoffs(asked)
            self.has_weights = bool(asked.roles["sample_weight"])
            self.has_plain_rows = not (self.has_weights or asked.unit_role)
            if len(asked.grouping_sets) > 1:
                self.grouping_sets = {name_of_set(names): names for names in asked.grouping_sets}

    @property
    def by(self) -> list[str]:
        """The names of the columns that the rows were sliced by."""
        return self.columns[: self.columns.index("sliced_by" if self.grouping_sets else "model")]

    def _title(self, metric: str) -> str:
        """What a page calls a metric of the table. A name that the user chose stays as it is."""
        return title_of(*self.spellings[metric]) if self._is_titled(metric) else metric

    def _is_titled(self, name: str) -> bool:
        return (
            name in self.spellings
            and str(name).partition("(")[0].strip() == self.spellings[name][0]
        )

    def _definitions(self, metrics: Mapping[str, Metric]) -> Iterator[str]:
        """Where a title does not say it all."""
        for name, metric in metrics.items():
            is_told = self._is_titled(name) and UNTITLED_OPTIONS.isdisjoint(self.spellings[name][1])
            if not is_told and (label := getattr(metric, "label", metric.name)) != name:
                yield f"{name} stands for {label}."


def _uses_thresholds(request: Request) -> bool:
    """A metric with a threshold of its own takes scores."""
    return any(member.input == "labels" for member in request.members)


def _cutoffs(request: Request) -> dict[Any, str]:
    is_used = _uses_thresholds(request)
    return {
        model: f"{'≤' if model in request.rules.lower else '≥'} {threshold}"
        for model, threshold in request.rules.thresholds.items()
        if is_used and isinstance(threshold, numbers.Real)
    }


def _methods(request: Request) -> Iterator[str]:
    """The arguments that shaped the figures, for a reader who has not seen the call."""
    sentences = {
        "y_true": "The outcome is taken from {}.",
        "sample_weight": "Rows are weighted by {}.",
        "group": "Grouped metrics are computed within each {}, and then averaged.",
        "cluster": "Rows with the same {} are not taken as independent.",
    }
    for role, sentence in sentences.items():
        if columns := request.roles[role]:
            yield sentence.format(", ".join(map(repr, columns)))
    if request.pos_label is not None:
        yield f"The positive class is {request.pos_label}."
    if _uses_thresholds(request):
        yield from request.rules.methods()
