"""Pickles, help and tracebacks name a public path, so that private modules are free to move."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

T = TypeVar("T", bound=type)


def publish(namespace: Mapping[str, Any], names: Iterable[str]) -> None:
    """Makes the module with these globals the home of the functions and classes of ours."""
    for name in names:
        if getattr(namespace[name], "__module__", "").startswith("metricore._"):
            namespace[name].__module__ = namespace["__name__"]


def published_in(module: str) -> Callable[[T], T]:
    """For a class whose objects users can get without ever looking up its name."""

    def move(cls: T) -> T:
        cls.__module__ = module
        return cls

    return move
