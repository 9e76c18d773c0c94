"""How messages name a keyword: as in Python or, while a command runs, as its option."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping

# Not a context variable, since the threads that read files write messages too.
_options: Mapping[str, str] = {}


@contextlib.contextmanager
def spelled_as(options: Mapping[str, str]) -> Iterator[None]:
    global _options
    before, _options = _options, options
    try:
        yield
    finally:
        _options = before


def keyword(name: str) -> str:
    return _options.get(name, name)


def file_option(name: str) -> str:
    return _options.get(name, f"{name} in mc.Files")


def setting(name: str, value: str) -> str:
    return f"{_options[name]} {value}" if name in _options else f'{name}="{value}"'
