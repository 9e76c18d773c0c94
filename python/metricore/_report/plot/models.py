"""One model or several, in any of the forms that a chart accepts."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from metricore._core.errors import InvalidParameterError, naming_model, raise_bad_parameter
from metricore._core.inputs import Coded, as_labels
from metricore._metrics.thresholds.sweep import Sweep

Result = TypeVar("Result")
#: Pairs of a name and a model. A lone model's name is None, and names may repeat.
Models = list[tuple[Any, Any]]


def each_model(predictions: Any, argument: str, compute: Callable[[Any], Result]) -> Models:
    """All are computed before any is drawn, so that bad input leaves no half-made chart."""
    return _each(_named_columns(predictions, argument), argument, compute)


def each_sweep(
    y_true: Any, y_score: Any, sample_weight: Any, pos_label: Any, trace: Callable[[Sweep], Result]
) -> Models:
    """``y_true`` may hold Sweeps. Otherwise one is made at a time, and dropped once traced."""
    if sweeps := _named_sweeps(y_true):
        of_rows = {"y_score": y_score, "sample_weight": sample_weight, "pos_label": pos_label}
        if given := [name for name, value in of_rows.items() if value is not None]:
            raise InvalidParameterError(f"A Sweep has its own {given[0]}. Leave the argument out.")
        return _each(sweeps, "y_true", trace)
    if y_score is None or _named_sweeps(y_score):
        raise InvalidParameterError("Pass y_true and an array for y_score, or Sweeps alone.")
    options = {"sample_weight": sample_weight, "pos_label": pos_label}
    return each_model(y_score, "y_score", lambda scores: trace(Sweep(y_true, scores, **options)))


def _each(models: Models, argument: str, compute: Callable[[Any], Result]) -> Models:
    if not models:
        raise_bad_parameter(argument, {}, "at least one model")
    results = []
    for name, model in models:
        with contextlib.nullcontext() if name is None else naming_model(name):
            results.append((name, compute(model)))
    return results


def _named_sweeps(given: Any) -> Models:
    if isinstance(given, Sweep):
        return [(None, given)]
    if isinstance(given, Mapping) and all(isinstance(item, Sweep) for item in given.values()):
        return list(given.items())
    if isinstance(given, list | tuple) and all(isinstance(item, Sweep) for item in given):
        return _numbered(given)
    return []


def _named_columns(given: Any, argument: str) -> Models:
    if isinstance(given, Mapping) or (hasattr(given, "columns") and hasattr(given, "items")):
        return list(given.items())
    if (names := getattr(given, "column_names", getattr(given, "columns", None))) is not None:
        return [(name, given[name]) for name in names]
    values = as_labels(given, argument)
    if values.ndim != 2 or values.shape[1] == 1:
        return [(None, given)]
    matrix = values.decode() if isinstance(values, Coded) else np.asarray(values)
    return _numbered(matrix.T)


def _numbered(models: Any) -> Models:
    return [(f"model {number}", model) for number, model in enumerate(models)]
