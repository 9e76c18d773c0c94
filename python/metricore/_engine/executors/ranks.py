"""Partitions on the ranks of a job in which all processes run the same program, as under DDP.

A rank that raised by itself would leave the others waiting. So whatever it computes alone is
computed as part of an exchange, which sends its failure to all in place of its values.
"""

from __future__ import annotations

import functools
import pickle
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from metricore._core.errors import with_notes
from metricore._engine.executors.partitioned import Join, Partitioned, Split, stage_borders

T = TypeVar("T")
U = TypeVar("U")


class _Failure(NamedTuple):
    is_bad_input: bool
    text: str


class Ranks(NamedTuple):
    """All ranks must make the same calls, in the same order."""

    size: int
    #: From the bytes for each rank to the bytes from each.
    all_to_all: Callable[[list[bytes]], Sequence[Any]]

    def gather(self, make: Callable[[], T]) -> list[T]:
        """What each rank has made."""
        return self._exchange(lambda: [_pickled(make())] * self.size)

    def scatter(self, make: Callable[[], list[T]]) -> list[T]:
        """What each rank has made for this one."""
        return self._exchange(lambda: [*map(_pickled, make())])

    def partitioned(self, make: Callable[[], T]) -> Partitioned[T]:
        return _OnRanks(self, make)

    def _exchange(self, make: Callable[[], list[bytes]]) -> list[Any]:
        cause = None
        try:
            outgoing = make()
        except Exception as error:
            cause, failure = error, _Failure(isinstance(error, ValueError), with_notes(error))
            outgoing = [_pickled(failure)] * self.size
        incoming = [*map(pickle.loads, self.all_to_all(outgoing))]
        for rank, value in enumerate(incoming):
            if isinstance(value, _Failure):
                kind = ValueError if value.is_bad_input else RuntimeError
                raise kind(f"On rank {rank}: {value.text}") from cause
        return incoming


def _pickled(value: object) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


class _OnRanks(Partitioned[T]):
    """One value on each rank."""

    def __init__(self, ranks: Ranks, make: Callable[[], T]) -> None:
        self._ranks, self._value = ranks, functools.cache(make)

    def __len__(self) -> int:
        return self._ranks.size

    def map(self, function: Callable[[T], U]) -> Partitioned[U]:
        return _OnRanks(self._ranks, lambda: function(self._value()))

    def shuffle(self, split: Split[T], join: Join[T], outputs: int) -> Partitioned[T]:
        assert outputs == len(self)

        def pieces_of(value: T, own: range, stage: int) -> Iterator[T]:
            borders = stage_borders(own)
            spans = map(range, borders, borders[1:])
            for span, piece in zip(spans, split(value, borders, stage), strict=True):
                yield from [piece] if len(span) == 1 else pieces_of(piece, span, stage + 1)

        pieces = self._ranks.scatter(lambda: [*pieces_of(self._value(), range(outputs), 0)])
        return _OnRanks(self._ranks, lambda: join(pieces))

    def reduce(self, join: Join[T]) -> T:
        values = self._ranks.gather(self._value)
        return join(values) if len(values) > 1 else values[0]
