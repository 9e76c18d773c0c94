"""What a state gives to be stored, and what it is restored from."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from metricore._core.inputs.arrays import Array


class Pieces(NamedTuple):
    """A flat array that may be larger than memory. Each part is written before the next is made."""

    dtype: np.dtype[Any]
    parts: Iterable[Array]


class Stored(NamedTuple):
    """Plain JSON with no NaN, and arrays of booleans or numbers. See `values` for labels."""

    fields: dict[str, Any]
    arrays: Mapping[str, Array | Pieces] = {}


class StoredArray(Protocol):
    """An array in a file, readable until ``restore`` returns. Each read gives a copy."""

    @property
    def dtype(self) -> np.dtype[Any]: ...

    @property
    def shape(self) -> tuple[int, ...]: ...

    def read(self) -> Array: ...

    def pieces(self, length: int) -> Iterator[Array]:
        """The flat array in parts of ``length`` entries. The last part may be shorter."""


class DamagedStateError(ValueError):
    """The stored data is not a valid state. The message says what is wrong with it."""


def require_stored(holds: object, fault: str) -> None:
    if not holds:
        raise DamagedStateError(fault)


def arrays_under(prefix: str, arrays: Mapping[str, StoredArray]) -> dict[str, StoredArray]:
    return {name[len(prefix) :]: arrays[name] for name in arrays if name.startswith(prefix)}


def restored_array(arrays: Mapping[str, StoredArray], name: str, dtype: Any, *shape: int) -> Array:
    array = arrays[name]
    require_stored(array.dtype == dtype and array.shape == shape, f"{name} has the wrong form")
    return array.read()


@contextlib.contextmanager
def blaming_the_file() -> Iterator[None]:
    """Whatever a valid file can hold was accepted once, so any rejection now means damage."""
    try:
        yield
    except DamagedStateError:
        raise
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise DamagedStateError(f"its content is not that of a state ({error!r:.300})") from error
