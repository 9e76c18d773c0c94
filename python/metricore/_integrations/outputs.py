"""What the adapters share: scoring a model's output, given what the model says of its classes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from metricore._core.columns import Truth
from metricore._core.errors import raise_bad_parameter
from metricore._core.labels import sorted_labels
from metricore._engine.metric_set import MetricSet
from metricore._metrics.declaration import Input

if TYPE_CHECKING:
    from metricore._engine.metric import Metric
    from metricore._engine.single import SingleMetric


def needed_output(metric: Metric) -> Input:
    """A threshold is on the scale of probabilities, so not just any score will do."""
    for member in metric.members:
        labels = member.options.get("labels")
        if (
            labels is not None
            and member.spec.declaration.input != "labels"
            and not sorted_labels(labels)[1]
        ):
            raise_bad_parameter(
                "labels", labels, "them in sorted order, as a model's output has them"
            )
    thresholds = {member.threshold for member in metric.members} - {None}
    if metric.input == "raw_scores" and thresholds - {"argmax"}:
        raise ValueError(
            f"No output of a model suits {metric.name}: a threshold applies to probabilities, and "
            "another member takes raw scores. Combine it with log_loss instead."
        )
    return "probabilities" if metric.input == "scores" and thresholds else metric.input


def scoring_outputs(
    metrics: Sequence[Metric], truth: Truth, classes: Any, positive: Any
) -> Callable[[Any], list[float]]:
    """For outputs that have a column for each of ``classes``, one for ``positive``, or labels.

    The rows at hand may lack a class, so the metric must not look to them for the classes.
    """

    def informed(member: SingleMetric) -> SingleMetric:
        if member.target != "classes" or truth.y_true.ndim != 1 or "labels" in member.options:
            return member
        if member.input == "labels" or member.threshold == "argmax":
            return member
        if classes is not None and "labels" in member.spec.parameters and member.threshold is None:
            return member.with_defaults(labels=classes)
        if positive is not None and member.default_positive:
            return member.with_positive(positive)
        return member

    metric_set = MetricSet([informed(own) for m in metrics for own in m.members], truth, classes)

    def score(output: Any) -> list[float]:
        values = iter(metric_set.score(output))
        return [metric.merge([*islice(values, len(metric.members))]) for metric in metrics]

    return score
