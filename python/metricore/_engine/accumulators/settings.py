"""What an accumulator was made with. Two can merge only where that is the same."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from metricore._core.errors import check_flag, check_integer, raise_bad_parameter
from metricore._engine.accumulators.logits import for_logits
from metricore._engine.accumulators.stored_metrics import (
    are_same,
    restored_metric,
    stored_metric,
    with_functions,
)
from metricore._engine.metric import Metric
from metricore._engine.tables.request import named_metrics
from metricore._statistics.stored.form import require_stored
from metricore._statistics.stored.values import as_key, from_json, to_json

_DEFAULTS = {"from_logits": False, "ignore_index": None, "exact": True}


class Settings:
    def __init__(self, metrics: Any, from_logits: Any, ignore_index: Any, exact: Any) -> None:
        self.metrics = named_metrics(metrics)
        self.from_logits = check_flag("from_logits", from_logits)
        self.exact = check_flag("exact", exact)
        self.ignore_index = _checked_label(ignore_index)
        members = [member for metric in self.metrics.values() for member in metric.members]
        #: Those of all metrics in turn, as the states compute them.
        self.members = [*map(for_logits, members)] if self.from_logits else members

    def positions(self, names: Collection[Any]) -> list[int]:
        """Those of the members of some metrics."""
        owners = [name for name, metric in self.metrics.items() for _ in metric.members]
        return [position for position, owner in enumerate(owners) if owner in names]

    def positions_of(self, name: Any) -> list[int]:
        """Those of the members of the metric that the user names, or else of all."""
        if name is not None and name not in self.metrics:
            raise_bad_parameter("metric", name, f"one of {list(self.metrics)}")
        return self.positions(self.metrics if name is None else [name])

    def describe(self, memory_limit: int | None) -> str:
        """As the arguments of a call."""
        given = [f"memory_limit={memory_limit}"] * (memory_limit is not None)
        given += (f"{n}={getattr(self, n)}" for n in _DEFAULTS if getattr(self, n) != _DEFAULTS[n])
        return ", ".join([str([*self.metrics]), *given])

    def require_same(self, other: Settings) -> None:
        ours, theirs = list(self.metrics.values()), list(other.metrics.values())
        if len(ours) != len(theirs) or not all(map(are_same, ours, theirs)):
            raise ValueError(
                f"other has the metrics {theirs}, and this accumulator has {ours}. Give both the "
                "same metrics, in the same order and with the same options."
            )
        for name in _DEFAULTS:
            if (own := getattr(self, name)) != (others := getattr(other, name)):
                raise ValueError(
                    f"other has {name}={others}, and this accumulator has {name}={own}. Give both "
                    f"the same {name}=."
                )

    def stored(self) -> dict[str, Any]:
        metrics = [{"key": to_json(key), **stored_metric(m)} for key, m in self.metrics.items()]
        return {"metrics": metrics, **{name: getattr(self, name) for name in _DEFAULTS}}

    @classmethod
    def restored(cls, fields: Mapping[str, Any], given: Mapping[Any, Metric]) -> Settings:
        """``given`` has the user's functions. Before version 4, only ``exact`` was stored."""
        metrics = {as_key(from_json(m["key"])): restored_metric(m) for m in fields["metrics"]}
        require_stored(len(metrics) == len(fields["metrics"]), "two metrics have one name")
        for key in given.keys() & metrics:
            if len(given[key].members) == len(metrics[key].members):
                metrics[key] = with_functions(metrics[key], given[key])
        from_logits, ignore_index = fields.get("from_logits", False), fields.get("ignore_index")
        return cls(metrics, from_logits, ignore_index, fields["exact"])


def _checked_label(ignore_index: Any) -> int | None:
    if isinstance(ignore_index, bool):
        raise_bad_parameter("ignore_index", ignore_index, "an integer such as -100, or None")
    if ignore_index is None:
        return None
    return check_integer("ignore_index", ignore_index, -(2**31), 2**32 - 1)
