"""``metrics=``: the engine's metrics on the labelled rows of each period."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from metricore._analysis.monitoring.counting import PeriodCounts
from metricore._analysis.monitoring.histogram import NumberSummary
from metricore._analysis.monitoring.options import MonitorOptions
from metricore._analysis.monitoring.performance import MonitorTarget
from metricore._analysis.monitoring.roles import ColumnRoles
from metricore._core.errors import InputError, InvalidParameterError
from metricore._core.inputs import Coded
from metricore._core.inputs.cells import plain_value
from metricore._core.table import classes_in
from metricore._engine.accumulators.stored_metrics import are_same
from metricore._engine.making import as_metric
from metricore._engine.metric import Metric
from metricore._engine.run import evaluate_slices
from metricore._engine.single import SingleMetric
from metricore._engine.tables.request import Request, named_metrics
from metricore._metrics.declaration import Input

# What the main table may have for a score already.
_BUILT_IN = ("roc_auc", "gini", "ks", "mean_prediction", "mse")
_TAKEN = ("psi", "missing_rate", *NumberSummary._fields)


def further_metrics(metrics: Any, y_true: str | None) -> dict[str, Metric]:
    if metrics is None:
        return {}
    if y_true is None:
        raise InvalidParameterError("metrics need labels. Pass y_true.")
    further = named_metrics(metrics)
    for name, metric in further.items():
        if any(m.state == "grouped" or m.target == "points" for m in metric.members):
            raise InvalidParameterError(
                f"{name} needs groups or points, and monitor has none. Use evaluate with by=."
            )
        if any(m.options.get("pos_label") is not None for m in metric.members):
            raise InvalidParameterError(f"{name} has a pos_label of its own. Pass it to monitor.")
        if name in (*_BUILT_IN, *_TAKEN) and (
            name in _TAKEN or not are_same(metric, as_metric(name))
        ):
            raise InvalidParameterError(
                f"metrics has {name!r}, which is another figure of the result. Rename it, "
                "as in a dict."
            )
    return further


class FurtherValues:
    """``rows`` has, by score and number of the period, the name, class and value of each figure."""

    def __init__(
        self,
        metrics: Mapping[str, Metric],
        counts: PeriodCounts,
        columns: ColumnRoles,
        options: MonitorOptions,
        target: MonitorTarget | None,
        threshold: float | None,
    ) -> None:
        self.rows: dict[tuple[str, int], list[tuple[str, Any, float]]] = {}
        self.notes: list[str] = []
        self._counts, self._columns = counts, columns
        by_input: dict[Input, dict[str, Metric]] = {}
        for name, metric in metrics.items():
            metric = _with_threshold(metric, threshold)
            kind = metric.input if options.higher_is_safer else "any"
            turned = [_turned(member, kind) for member in metric.members]
            by_input.setdefault(kind, {})[name] = metric.with_members(turned)
        for place, (kind, own) in itertools.product(range(len(columns.models)), by_input.items()):
            assert target is not None
            self._score(own, place, kind, target)
        order = [*metrics]
        for figures in self.rows.values():
            figures.sort(key=lambda figure: order.index(figure[0]))

    def _score(
        self, metrics: Mapping[str, Metric], place: int, kind: Input, target: MonitorTarget
    ) -> None:
        counts, columns, model = self._counts, self._columns, self._columns.models[place]
        numbers: dict[Any, int] = {}

        def tables() -> Iterator[dict[str, Any]]:
            for number in counts.periods.order():
                labels, scores, weights = counts.labelled.scored(number, place)
                if len(labels):
                    period = counts.periods.values[number]
                    numbers[plain_value(period)] = number
                    yield {
                        columns.by: Coded(np.zeros(len(labels), np.uint8), [period]),
                        "y_true": target.as_truth(labels),
                        "y_pred": _riskier(scores, kind),
                        "sample_weight": weights,
                    }

        request = Request(
            metrics,
            y_true="y_true",
            y_pred={model: "y_pred"},
            sample_weight=columns.sample_weight and "sample_weight",
            by=columns.by,
        )
        try:
            table = evaluate_slices(tables(), request)
        except InputError as error:  # Only labelled rows were kept, without their numbers.
            error.rows, error.place = (), f"a labelled row of {columns.by}={[*numbers][-1]!r}"
            raise
        if table is None:
            return
        for row, own in zip(table.to_dicts(), classes_in(table), strict=True):
            figure = row["metric"], None if own is None else target.as_given(own), row["value"]
            self.rows.setdefault((model, numbers[row[columns.by]]), []).append(figure)
        of_model = f"{model}: " if len(columns.models) > 1 else ""
        self.notes += [of_model + note for note in table.notes]


def _riskier(scores: Any, kind: Input) -> Any:
    """From scores or a threshold where higher is safer, for a metric that takes this input."""
    if kind in ("any", "values"):
        return scores
    wide = np.asarray(scores, np.float64)
    return 1 - wide if kind == "probabilities" else -wide


def _with_threshold(metric: Metric, threshold: float | None) -> Metric:
    if threshold is None or not isinstance(metric, SingleMetric) or metric.input != "labels":
        return metric
    return metric.with_defaults(threshold=threshold)


def _turned(member: SingleMetric, kind: Input) -> SingleMetric:
    if not member.has_numeric_threshold or isinstance(member.threshold, tuple):
        return member
    threshold = float(_riskier(member.threshold, kind))
    return member.with_reading(None, member.options | {"threshold": threshold})
