"""The methods by name, and which metrics each can serve."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from metricore._analysis.intervals import auc, bootstrap, mean_methods, proportions
from metricore._analysis.intervals.means import Scored, is_mean, is_root
from metricore._analysis.intervals.trial import IntervalSettings, Trial
from metricore._analysis.intervals.verdicts import Verdict
from metricore._core.errors import InvalidParameterError, check_choice, check_integer, check_real
from metricore._engine.metric import Metric
from metricore._engine.single import SingleMetric
from metricore._metrics.spec import MetricSpec

_MOST_RESAMPLES = 10_000_000
_WHOLE_AUC = "the whole AUC of two classes"


class Method(NamedTuple):
    measure: Callable[[Trial], Any]
    judge: Callable[[Trial, Any], Iterator[Verdict]]
    #: Whether it can serve a metric, for a difference or else for a value.
    serves: Callable[[Scored, bool], bool]
    purpose: str
    #: Whether its evidence has the influences of DeLong's placements.
    has_placements: bool = False


def _is_auc(scored: Scored, is_paired: bool) -> bool:
    return scored.is_one_column and _may_be_auc(scored.spec)


def _may_be_auc(spec: MetricSpec) -> bool:
    kernel = spec.kernel
    return kernel is not None and kernel[0] == "sweep" and kernel[1].kind in ("roc_auc", "gini")


#: "auto" takes the first that can serve.
METHODS = {
    "binomial": Method(
        proportions.measure,
        proportions.exact,
        proportions.is_binomial,
        "a proportion, which two models must have of the same rows",
    ),
    "score": Method(auc.measure_with_classes, auc.score, _is_auc, _WHOLE_AUC, has_placements=True),
    "delong": Method(auc.measure_influences, auc.delong, _is_auc, _WHOLE_AUC, has_placements=True),
    "beta": Method(
        mean_methods.measure_terms,
        mean_methods.beta,
        lambda scored, is_paired: not is_paired and (is_mean(scored) or is_root(scored)),
        "one model's mean over rows or groups, in evaluate",
    ),
    "t-test": Method(
        mean_methods.measure_differences,
        mean_methods.t_test,
        lambda scored, _: is_mean(scored),
        "a mean over rows or groups",
    ),
    "permutation": Method(
        partial(mean_methods.measure_differences, permutes=True),
        mean_methods.permutation,
        lambda scored, is_paired: is_paired and is_mean(scored),
        "two models' means over rows or groups, in compare",
    ),
    "bootstrap": Method(bootstrap.measure, bootstrap.judge, lambda *_: True, "any metric"),
}


def checked_settings(confidence: Any, method: Any, resamples: Any, seed: Any) -> IntervalSettings:
    check_choice("method", method, ("auto", *METHODS))
    return IntervalSettings(
        check_real("confidence", confidence, 0, 1, "()"),
        method,
        check_integer("resamples", resamples, 2, _MOST_RESAMPLES),
        check_integer("seed", seed, 0, 2**64 - 1),
    )


def _suitable_methods(metric: Metric, members: Sequence[Scored], is_paired: bool) -> list[str]:
    """``members`` are those of all models."""
    if not isinstance(metric, SingleMetric):
        return ["bootstrap"]
    return [
        known
        for known, method in METHODS.items()
        if all(method.serves(scored, is_paired) for scored in members)
    ]


def choose_methods(
    each: Sequence[tuple[str, Metric, Sequence[Scored]]], asked: str, is_paired: bool
) -> list[str]:
    """A method that is asked for must serve some metric. The others have their usual one."""
    suitable = [_suitable_methods(metric, members, is_paired) for _, metric, members in each]
    serves_any = any(asked in own for own in suitable)
    return [
        _choose_method(name, metric, own, "auto" if serves_any and asked not in own else asked)
        for (name, metric, _), own in zip(each, suitable, strict=True)
    ]


def _choose_method(name: str, metric: Metric, suitable: list[str], asked: str) -> str:
    """An empty name for a metric that has no interval."""
    if is_p_value(metric):
        return ""
    if asked not in ("auto", *suitable):
        raise InvalidParameterError(
            f"method={asked!r} is for {METHODS[asked].purpose}, and cannot serve {name} here. "
            "Pass 'auto' or 'bootstrap'."
        )
    return suitable[0] if asked == "auto" else asked


def adds_up(scored: Scored, method: str) -> bool:
    """Whether the evidence of parts of a slice gives that of the whole."""
    kind = scored.spec.need.statistic.kind
    if kind == "grouped":  # Without groups, a column is ranked as one query.
        return scored.truth.group is not None or not scored.is_one_column
    return kind == "bounded" or METHODS[method].has_placements


def never_adds_up(metric: Metric, asked: str) -> bool:
    """As far as that is known before any row is read."""
    has_placements = isinstance(metric, SingleMetric) and _may_be_auc(metric.spec)
    if has_placements and asked != "bootstrap":
        return False
    return any(member.state in ("ordered", "gathered") for member in metric.members)


def is_p_value(metric: Metric) -> bool:
    return isinstance(metric, SingleMetric) and metric.spec.declaration.sampling.is_p_value


def require_a_method(name: str, metric: Metric, is_paired: bool, has_clusters: bool) -> None:
    if is_p_value(metric) and has_clusters:
        raise InvalidParameterError(
            f"{name} takes the rows as independent, so with clusters its p-value would be too "
            "small. Keep one row of each, or read the interval of positive_rate."
        )
    if is_p_value(metric) and not is_paired:
        return
    for spec in (member.spec for member in metric.members):
        reason = spec.declaration.sampling.obstacle
        if not spec.options.get("normalize", True) or spec.options.get("reduction") == "sum":
            reason = "a total grows with the rows, so only the mean says something of the model"
        if reason:
            raise InvalidParameterError(
                f"{name} has no interval or test: {reason}. Leave it out, or evaluate it without "
                "confidence."
            )
