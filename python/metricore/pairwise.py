"""Stands in for ``sklearn.metrics.pairwise``, and takes every name from there."""

from typing import Any

from metricore._sklearn import forward


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return forward(name, "sklearn.metrics.pairwise")
