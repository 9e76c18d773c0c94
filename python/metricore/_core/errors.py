"""The package's own exception and warnings, and the checks of plain parameters."""

from __future__ import annotations

import contextlib
import functools
import importlib
import numbers
import os
import re
import sys
import warnings
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from metricore._core.keywords import keyword

_PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep


class InvalidParameterError(ValueError, TypeError):
    """An argument of the wrong type, or outside its range. Either base class catches it."""


class InputError(ValueError):
    """A ValueError about bad input at a known place, such as a NaN score or a third class.

    Attributes
    ----------
    argument : str
        The name of the argument, such as "y_score".
    fault : str
        What is wrong. With a ``count`` it is an adjective, such as "NaN" in "y_score has 3 NaN
        values". Without one, it is the text between the argument and the place.
    advice : str
        How to fix it.
    count : int or None
        The number of bad values, if they were counted.
    rows : tuple of int
        The first bad row, counted from 0, or the rows that conflict with each other.
    column : int or None
        The column of the bad value, in a matrix.

    Examples
    --------
    >>> import metricore as mc
    >>> try:
    ...     mc.roc_auc_score([0, 1, 1], [0.1, float("nan"), 0.8])
    ... except mc.InputError as error:
    ...     print(error.argument, error.fault, error.rows)
    y_score NaN (1,)
    """

    #: The model whose predictions were being scored.
    model: Any = None
    #: Whether other batches may have more such values, and whether they may have earlier ones.
    may_have_more = may_have_earlier = False
    #: A source's own words for the rows and the column, such as "line 12 of loans.csv".
    place = ""

    def __init__(
        self,
        argument: str,
        fault: str,
        advice: str,
        count: int | None = None,
        rows: Sequence[int] = (),
        column: int | None = None,
    ) -> None:
        super().__init__(argument, fault, advice)
        self.argument, self.fault, self.advice = argument, fault, advice
        self.count, self.rows, self.column = count, tuple(rows), column

    @property
    def is_missing(self) -> bool:
        """Whether the fault is a missing value, such as a null or NaN."""
        return self.fault in ("NaN", "missing (null)", "NaN or infinite")

    def __str__(self) -> str:
        fault = self.fault
        if self.count is not None:
            which = "one" if self.may_have_earlier else "the first"
            values = "value," if self.count == 1 else f"values, {which}"
            fault = f"has {'at least ' * self.may_have_more}{self.count} {fault} {values} at"
        place = f"row{'s' * (len(self.rows) > 1)} {' and '.join(map(str, self.rows))}"
        place += "" if self.column is None else f", column {self.column}"
        model = "" if self.model is None else f" This is the model {self.model!r}."
        return f"{keyword(self.argument)} {fault} {self.place or place}. {self.advice}{model}"


def names_a_row(error: object) -> bool:
    """Such an error is about bad input, and not about rows that are too few or too alike."""
    return isinstance(error, InputError) and bool(error.rows)


class ZeroWeightsError(ValueError):
    """No row has weight. That is no fault in one batch or one slice of many."""

    def __init__(self, argument: str = "sample_weight") -> None:
        super().__init__(argument)

    def __str__(self) -> str:
        return (
            f"{self.args[0]} is zero in every row, from row 0 on. Give at least one row a weight."
        )


class UndefinedMetricWarning(UserWarning):
    """The metric has no value on this input, for example AUC where there is only one class.

    The function then returns the value that scikit-learn does, such as nan or 0. If scikit-learn is
    imported, a filter on its warning of the same name catches this one too.

    Examples
    --------
    >>> import warnings
    >>> import metricore as mc
    >>> with warnings.catch_warnings(action="ignore", category=mc.UndefinedMetricWarning):
    ...     mc.roc_auc_score([1, 1], [0.2, 0.9])
    nan
    """


class DataConversionWarning(UserWarning):
    """The input was not in the expected form, and was converted."""


_ALSO_SKLEARNS = (UndefinedMetricWarning, DataConversionWarning)


@functools.cache
def _also_sklearns(name: str) -> type[Warning]:
    """A subclass that a filter on scikit-learn's warning of the same name catches too."""
    bases = (globals()[name], getattr(importlib.import_module("sklearn.exceptions"), name))
    members = {
        "__module__": "metricore",
        "__reduce__": lambda warning: (_rebuild_warning, (name, *warning.args)),
    }
    return type(name, bases, members)


def _rebuild_warning(name: str, *arguments: object) -> Warning:
    """A warning that was raised as an error in a worker process is pickled on its way back."""
    return _also_sklearns(name)(*arguments)


@contextlib.contextmanager
def naming(what: str) -> Iterator[None]:
    """Adds a note to any exception, such as "This is the metric 'cost'."."""
    try:
        yield
    except Exception as error:
        error.add_note(f"This is {what}.")
        raise


@contextlib.contextmanager
def naming_model(model: Any) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.model = model
        raise
    except Exception as error:
        error.add_note(f"This is the model {model!r}.")
        raise


def with_notes(error: BaseException) -> str:
    return " ".join([str(error), *getattr(error, "__notes__", ())])


def warn(message: str, category: type[Warning] = UndefinedMetricWarning) -> None:
    """Warn, and point at the user's line rather than at one of ours."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE_FOLDER):
        frame, level = frame.f_back, level + 1
    if category in _ALSO_SKLEARNS and "sklearn.exceptions" in sys.modules:
        category = _also_sklearns(category.__name__)
    warnings.warn(message, category, stacklevel=level)


def raise_bad_parameter(name: str, value: object, expected: str) -> NoReturn:
    raise InvalidParameterError(f"{keyword(name)} is {value!r}. Pass {expected}.")


def raise_empty(name: str) -> NoReturn:
    raise ValueError(f"{name} is empty. A metric needs at least one row.")


def require_no_url(given: str | os.PathLike[str], argument: str, advice: str = "") -> None:
    """Any other error would repeat it, with its password. pathlib turns :// into :/ or :\\."""
    if re.search(r"(?<!^\w)://|^\w\w+:[/\\]", os.fsdecode(given)):
        raise ValueError(f"{argument} is a URL. {advice or 'Use a local file, and copy that.'}")


def check_choice(name: str, value: object, choices: Collection[str | None]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise_bad_parameter(name, value, "one of " + ", ".join(map(repr, choices)))


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise_bad_parameter(name, value, "True or False")
    return bool(value)


def check_integer(name: str, value: Any, low: int, high: int = sys.maxsize) -> int:
    if not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        is_open = high == sys.maxsize and not (
            isinstance(value, numbers.Integral) and int(value) > high
        )
        limits = f"of at least {low}" if is_open else f"from {low} to {high:,}"
        raise_bad_parameter(name, value, f"an integer {limits}")
    return int(value)


def check_real(name: str, value: Any, low: float, high: float, brackets: str = "[]") -> float:
    """``brackets`` says which ends belong to the interval: "[]", "(]", "[)" or "()"."""
    try:
        number = float(value) if isinstance(value, numbers.Real) else float("nan")
    except OverflowError:
        number = float("inf" if value > 0 else "-inf")
    above = low <= number if brackets[0] == "[" else low < number
    below = number <= high if brackets[1] == "]" else number < high
    if not (above and below):
        raise_bad_parameter(name, value, f"a number in {brackets[0]}{low:g}, {high:g}{brackets[1]}")
    return number
