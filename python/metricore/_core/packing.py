"""Taking things together, in their order, up to a size."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def packed(sized: Iterable[tuple[T, float]], most: float) -> Iterator[tuple[list[T], float]]:
    """Runs of items whose sizes add up to at most ``most``, and those sums.

    A larger item stays alone.
    """
    items: list[T] = []
    total = 0.0
    for item, size in sized:
        if items and total + size > most:
            yield items, total
            items, total = [], 0.0
        items.append(item)
        total += size
    if items:
        yield items, total
