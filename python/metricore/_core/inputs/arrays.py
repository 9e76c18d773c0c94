"""The few forms that every input is converted to."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from metricore._core.errors import InputError
from metricore._metricore import ArrowStrings, ForeignColumn, Texts

Array: TypeAlias = "np.ndarray[tuple[Any, ...], np.dtype[Any]]"

#: Booleans, integers or floats of up to 64 bits. Both types have ``shape``, ``ndim``, ``dtype``
#: and ``len``, and ``np.asarray`` copies a ``ForeignColumn``, which is always 1-D.
Numbers: TypeAlias = "Array | ForeignColumn"


class Coded:
    """Values that the core cannot hold, such as strings: row ``i`` is ``values[codes[i]]``.

    The values are distinct Python objects in no particular order, and some may be in no row.
    """

    __slots__ = ("codes", "values")

    def __init__(self, codes: Array, values: list[Any]) -> None:
        self.codes = codes
        self.values = values

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    @property
    def ndim(self) -> int:
        return self.codes.ndim

    def __len__(self) -> int:
        return len(self.codes)

    def decode(self) -> Array:
        """One object per row."""
        decoded: Array = np.fromiter(self.values, object, len(self.values))[self.codes]
        return decoded

    def with_codes(self, codes: Array) -> Coded:
        """Other rows of the same values."""
        return Coded(codes, self.values)


class CodedText(Coded):
    """Strings or bytes that stay in the core until `values` is read: ids never need it."""

    __slots__ = ("texts",)

    def __init__(self, codes: Array, texts: Texts) -> None:
        self.codes = codes
        self.texts = texts

    @property
    def values(self) -> list[Any]:  # type: ignore[override]
        return self.texts.tolist()

    @property
    def are_bytes(self) -> bool:
        return self.texts.are_bytes

    def with_codes(self, codes: Array) -> Coded:
        return CodedText(codes, self.texts)

    def __reduce__(self) -> tuple[Any, ...]:
        return Coded, (self.codes, self.values)


class ArrowText(CodedText):
    """It is encoded when ``codes`` or ``texts`` is first read: streamed ids may need neither."""

    __slots__ = ("source",)

    def __init__(self, source: ArrowStrings) -> None:
        #: None once it is encoded, which lets go of Arrow's memory.
        self.source: ArrowStrings | None = source

    def __getattr__(self, name: str) -> Any:
        if name in ("codes", "texts") and (source := self.source) is not None:
            self.codes, self.texts = source.encode()
            self.source = None
        return object.__getattribute__(self, name)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self),)

    @property
    def ndim(self) -> int:
        return 1

    @property
    def are_bytes(self) -> bool:
        return (self.texts if (source := self.source) is None else source).are_bytes

    def __len__(self) -> int:
        return len(self.codes if (source := self.source) is None else source)


def is_one_column(values: Numbers | Coded) -> bool:
    return values.ndim == 1 or values.shape[1:] == (1,)


def as_array(column: Numbers | Coded) -> Array:
    """The values themselves, in a form that NumPy can work on."""
    return column.decode() if isinstance(column, Coded) else np.asarray(column)


def dtype_holding(*arrays: Array) -> np.dtype[Any]:
    """Their common dtype, but objects where NumPy's own choice would round large integers."""
    dtype = np.result_type(*arrays)
    if dtype.kind == "f":
        for part in arrays:
            is_integer = part.dtype.kind in "iu" and part.size > 0
            if is_integer and max(int(part.max()), -int(part.min())) > 2**53:
                return np.dtype(object)
    return dtype


def raise_if_any(name: str, bad: Array, adjective: str, advice: str) -> None:
    """Raise if any entry of ``bad`` is true."""
    if bad.any():
        row = np.unravel_index(bad.argmax(), bad.shape)[0] if bad.ndim else 0
        raise InputError(name, adjective, advice, int(np.count_nonzero(bad)), [int(row)])


def raise_if_missing(name: str, missing: Array, adjective: str = "missing (null)") -> None:
    raise_if_any(name, missing, adjective, "Remove those rows or fill them in.")
