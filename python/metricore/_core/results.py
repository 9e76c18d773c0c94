"""What a finishing step gives: a value, a value with diagnostics, or `Undefined`.

A plain function turns diagnostics into scikit-learn's warnings, and a table turns them into notes.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from metricore._core.errors import UndefinedMetricWarning, warn
from metricore._core.inputs.arrays import Array


class Tally(NamedTuple):
    """A note whose counts add up over slices. It is worth showing unless the first is zero."""

    template: str
    counts: tuple[int, ...]

    def plus(self, other: Tally) -> Tally:
        return Tally(self.template, tuple(map(sum, zip(self.counts, other.counts, strict=True))))

    def __str__(self) -> str:
        return self.template.format(*(f"{count:,}" for count in self.counts))


class Diagnostic(NamedTuple):
    """With a ``row``, ``text`` is a template that has ``{row}`` in it."""

    text: str
    category: type[Warning] = UserWarning
    row: int | None = None

    def __str__(self) -> str:
        return self.text if self.row is None else self.text.format(row=self.row)


class Diagnosed(NamedTuple):
    """A value, and what its reader should know. Only a table shows the tallies."""

    value: Any
    diagnostics: tuple[Diagnostic | Tally, ...]


class Undefined(Diagnosed):
    """There is no value. A plain function returns ``value`` in its place, as scikit-learn does."""

    __slots__ = ()


class Failed(Undefined):
    """The rows of one slice raised an error, whose text is the diagnostic."""

    __slots__ = ()


class PerClass(NamedTuple):
    """The value of a metric with ``average=None``."""

    classes: list[Any]
    values: Array
    #: Where a value only stands in for one that does not exist.
    is_undefined: Array
    #: That of a class which these rows lack, or NaN if it has none.
    if_absent: float = math.nan

    def among(self, classes: Sequence[Any]) -> list[float]:
        """NaN where there is no value."""
        values = np.where(self.is_undefined, np.nan, self.values).tolist()
        found = dict(zip(self.classes, values, strict=True))
        return [found.get(label, self.if_absent) for label in classes]


def classes_of(results: Iterable[PerClass]) -> list[Any]:
    """Those of all, in their own order where all have the same, and else sorted."""
    lists = {tuple(result.classes) for result in results}
    return list(*lists) if len(lists) == 1 else sorted({*itertools.chain(*lists)})


def with_positive_first(result: Result) -> Result:
    """For a value per class of positive or not, where the positive class sorts first."""
    if isinstance(result, Diagnosed):
        return result._replace(value=with_positive_first(result.value))
    if not isinstance(result, PerClass):
        return result
    classes, values, is_undefined, if_absent = result
    return PerClass([not c for c in classes[::-1]], values[::-1], is_undefined[::-1], if_absent)


#: A float, an array or `PerClass`, either by itself or as the value of `Diagnosed`.
Result: TypeAlias = Any


def undefined(
    reason: str, stand_in: Any = math.nan, category: type[Warning] = UndefinedMetricWarning
) -> Undefined:
    return Undefined(stand_in, (Diagnostic(reason, category),))


def diagnosed(result: Result, *diagnostics: Diagnostic | Tally) -> Result:
    """With these diagnostics before its own."""
    if isinstance(result, Diagnosed):
        return type(result)(result.value, diagnostics + result.diagnostics)
    return Diagnosed(result, diagnostics) if diagnostics else result


def then(result: Result, step: Callable[[Any], Result]) -> Result:
    """``step`` of the value, with the diagnostics of both. What is undefined stays as it is."""
    if not isinstance(result, Diagnosed):
        return step(result)
    if isinstance(result, Undefined):
        return result
    return diagnosed(step(result.value), *result.diagnostics)


def separated(result: Result) -> tuple[Any, tuple[Diagnostic | Tally, ...]]:
    return result if isinstance(result, Diagnosed) else (result, ())


def warned(result: Result) -> Any:
    """The value, after a warning for each diagnostic."""
    if type(result) is float or not isinstance(result, Diagnosed):
        return result
    value, diagnostics = result
    for diagnostic in diagnostics:
        if isinstance(diagnostic, Diagnostic):
            warn(str(diagnostic), diagnostic.category)
    return value


def as_plain_result(result: Result) -> Any:
    """A float or an array, with warnings, as a plain function gives it."""
    if type(result) is float:
        return result
    value = warned(result)
    return value.values if isinstance(value, PerClass) else float(value)


def value_or_nan(result: Result) -> Any:
    return math.nan if isinstance(result, Undefined) else separated(result)[0]


def per_weight(total: float, weight: float) -> float:
    if weight == 0:
        raise ZeroDivisionError(
            "sample_weight adds up to zero, so no mean exists. Change the weights."
        )
    return total / weight
