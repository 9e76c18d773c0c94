"""Which function the user has passed: one of scikit-learn's, or which of their own."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

# How far to follow containers, and functions that hold other functions.
_DEPTH = 8


def is_sklearns(function: Any) -> bool:
    """Whether it is one of ``sklearn.metrics``, and no wrapper that has borrowed such a name."""
    if not inspect.isfunction(function):
        return False
    home = sys.modules.get(function.__module__)
    return getattr(home, function.__name__, None) is function and (
        function.__module__.startswith("sklearn.metrics")
    )


def settings_digest(function: Any, options: Mapping[str, Any]) -> str:
    """Of the values that it holds: options, defaults, closure cells and attributes.

    It is the same in any process and any version of Python, so it leaves out the code.
    """
    import hashlib  # It loads OpenSSL, which would slow down importing the metrics.

    text = repr(_described({**options, "": function}, _DEPTH))
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def code_of(function: Any) -> list[Any]:
    """Equal for two copies of one function, such as that of another process."""
    while isinstance(function, partial):
        function = function.func
    method = function if inspect.isroutine(function) else type(function).__call__
    code = getattr(method, "__code__", None)
    return [getattr(function, "__name__", None)] if code is None else [*_parts(code)]


def _parts(code: Any) -> Iterator[Any]:
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        yield from _parts(constant) if inspect.iscode(constant) else [constant]


def _described(value: Any, depth: int) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None or isinstance(value, int | float | str | bytes):
        return value
    if depth == 0:
        return None
    if isinstance(value, list | tuple):
        return [_described(each, depth - 1) for each in value]
    if isinstance(value, set | frozenset):
        return sorted(repr(_described(each, depth - 1)) for each in value)
    if isinstance(value, Mapping):
        return sorted(repr(_described(item, depth)) for item in value.items())
    if hasattr(value, "__array__") and not isinstance(value, type):
        return _described(np.asarray(value), depth)
    return _described(_held_by(value), depth) if callable(value) else type(value).__name__


def _held_by(function: Any) -> list[Any]:
    if isinstance(function, partial):
        return [function.func, function.args, function.keywords]
    if inspect.ismethod(function):
        return [function.__func__, getattr(function.__self__, "__dict__", None)]
    if inspect.isfunction(function):
        cells = inspect.getclosurevars(function).nonlocals
        return [function.__defaults__, function.__kwdefaults__, cells]
    if inspect.isroutine(function) or isinstance(function, type | np.ufunc):
        return [function.__name__]
    return [type(function).__name__, getattr(function, "__dict__", None)]
