"""Catalogue coverage: the share of all items that are in some user's top k.

It is no mean over users, and needs the size of the catalogue. So the registry does not have it.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from metricore._analysis.retrieval.chosen import Metrics, check_options, chosen_metrics
from metricore._engine.single import SingleMetric
from metricore._engine.tables.request import require_distinct
from metricore._statistics.grouped.measure import resolve_measure


class Coverage(NamedTuple):
    k: int
    #: Of a tie across rank k: the earlier items are shown, or else each has the same chance.
    shows_earlier: bool

    def note_on_ties(self, tied: int, users: int) -> str:
        rule = "The value is the mean over all their orders"
        rule = "The earlier item came first" if self.shows_earlier else rule
        return f"{tied:,} of {users:,} users have equal scores across the cut-off. {rule}."


def with_coverage(
    metrics: Metrics, options: Mapping[str, Any]
) -> dict[str, SingleMetric | Coverage]:
    """As `chosen_metrics`, with names such as "coverage@10" among them."""
    check_options(options)
    is_named = isinstance(metrics, Mapping)
    listed: list[Any] = [*metrics] if isinstance(metrics, Mapping | list | tuple) else [metrics]
    given = [*metrics.values()] if isinstance(metrics, Mapping) else listed
    coverages = [_coverage_named(metric, options) for metric in given]
    if not any(coverages):
        return {**chosen_metrics(metrics, options)}
    rest = [(key, m) for key, m, own in zip(listed, given, coverages, strict=True) if not own]
    others: Any = dict(rest) if is_named else [key for key, _ in rest]
    measures = iter(chosen_metrics(others, options).items() if rest else ())
    chosen = [
        (key, own) if own else next(measures) for key, own in zip(listed, coverages, strict=True)
    ]
    require_distinct([name for name, _ in chosen], "metrics")
    return dict(chosen)


def _coverage_named(metric: Any, options: Mapping[str, Any]) -> Coverage | None:
    if not isinstance(metric, str):
        return None
    stem, _, number = metric.lower().partition("@")
    if stem != "coverage":
        return None
    if not (number.isdecimal() and int(number)):
        raise ValueError(
            f"{metric!r} needs a whole number of at least 1 after '@', as in 'coverage@10'."
        )
    like = resolve_measure(
        "hit_rate", int(number), options.get("convention"), ties=options.get("ties")
    )
    return Coverage(int(number), like.ties == "input")
