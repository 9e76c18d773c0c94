"""Two public methods of XGBoost, wrapped so that a metric of ours comes through them unchanged.

XGBoost hands a custom metric to its callbacks as text with six decimals, and ``XGBRanker`` averages
it over queries in a way of its own. The metric can prevent neither by what it returns, short of
reporting another number. Every other metric passes through the wrappers as it is.
"""

from __future__ import annotations

import functools
import importlib
import threading
from collections.abc import Callable
from typing import Any

_lock = threading.Lock()


class Unrounded(float):
    """A value that XGBoost is to record with all its digits."""


def install_hooks(adapter_type: type) -> None:
    with _lock:  # Workers may unpickle adapters on several threads, and must wrap only once.
        _wrap_methods(adapter_type)


@functools.cache
def _wrap_methods(adapter_type: type) -> None:
    xgboost = importlib.import_module("xgboost")
    xgboost.Booster.eval_set = _with_true_values(xgboost.Booster.eval_set, adapter_type)
    xgboost.XGBRanker.score = _with_higher_better(xgboost.XGBRanker.score, adapter_type)


def _with_true_values(original: Callable[..., str], adapter_type: type) -> Callable[..., str]:
    """``train``, ``cv`` and the models all read their metrics from the line that this returns."""

    @functools.wraps(original)
    def eval_set(
        self: Any, evals: Any, iteration: int = 0, feval: Any = None, *args: Any, **kwargs: Any
    ) -> str:
        if feval is None:
            return original(self, evals, iteration, None, *args, **kwargs)
        metric = _undecorated(feval, adapter_type)
        values: list[Any] = []

        def recording(output: Any, matrix: Any) -> Any:
            found = metric(output, matrix)
            values.extend(value for _, value in (found if isinstance(found, list) else [found]))
            return found

        fields = original(self, evals, iteration, recording, *args, **kwargs).split("\t")
        # The line ends with a field "data-metric:0.000000" for each custom value.
        for place, value in enumerate(values, -len(values)):
            if isinstance(value, Unrounded):
                fields[place] = f"{fields[place].rpartition(':')[0]}:{value!r}"
        return "\t".join(fields)

    return eval_set


def _undecorated(feval: Any, adapter_type: type) -> Any:
    """The models put a metric into a closure that hides the groups and their weights from it."""
    if getattr(feval, "__module__", None) != "xgboost.sklearn":
        return feval
    held = (cell.cell_contents for cell in feval.__closure__)
    return next((value for value in held if isinstance(value, adapter_type)), feval)


def _with_higher_better(original: Callable[..., float], adapter_type: type) -> Callable[..., float]:
    """A search maximises the ranker's ``score``. That is its metric, which XGBoost minimises."""

    @functools.wraps(original)
    def score(self: Any, *args: Any, **kwargs: Any) -> float:
        value = original(self, *args, **kwargs)
        return -value if isinstance(self.eval_metric, adapter_type) else value

    return score
