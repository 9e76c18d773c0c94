"""Whether rows hold the sums or the means of the rows beside them."""

from __future__ import annotations

import enum
import itertools
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from metricore._core.inputs.arrays import Array

# The relative error allowed in a sum: a spreadsheet adds exact numbers, but saves rounded ones.
_ROUNDING = 1e-3

# A match counts as more than chance only if a sum has enough effective rows, sum(x)^2 / sum(x^2),
# or a mean has enough digits.
_FEWEST_ROWS, _FEWEST_ROWS_UNLABELLED = 1.2, 10
_PRECISE = 0.005


class Fit(enum.IntEnum):
    NONE = 0
    TRIVIAL = 1  # Every number fits, but perhaps only as a copy of one row or a round mean.
    PARTLY = 2  # Some number fits beyond chance, and half of them or more do not fit.
    WELL = 3


def moments(values: Array) -> Array:
    """The terms 1, x and x^2 of each cell, to be summed over rows. All are 0 where x is NaN."""
    is_number = np.isfinite(values)
    numbers = np.where(is_number, values, 0)
    with np.errstate(over="ignore"):
        return np.stack([is_number, numbers, numbers**2], axis=1)


def fits(claims: Array, above: Array, total: Array, kinds: Sequence[Hashable]) -> list[Fit]:
    """How well each row of ``claims`` sums up some other rows.

    ``above`` has the summed `moments` of the other rows above each, and ``total`` of them all. A
    claim may reach to either end of the table, to the next claim of its kind, or to the next of its
    depth: a region's total stands right below that of its last city.
    """
    found = [Fit.NONE] * len(claims)
    places = range(len(claims))
    for is_above, order, end in ((True, places, 0 * total), (False, places[::-1], total)):
        for place, borders in _borders(order, above, kinds):
            spans = np.stack([end, *above[borders]]) - above[place]
            spans = -spans if is_above else spans
            has_means = is_above or not above[place].any()  # Only the first rows look down for one.
            found[place] = max(found[place], _fit(claims[place], spans, has_means=has_means))
    return found


def is_grand_total(claims: Array, above: Array) -> bool:
    """Whether an unlabelled row sums the rows above. It takes many rows: 1, 2, 3 fits by chance."""
    _, sums, squares = above
    with np.errstate(all="ignore"):
        rows = np.where(np.isclose(claims, sums, _ROUNDING, 0), sums**2 / squares, 0)
    return bool(rows[rows >= 3].sum() >= _FEWEST_ROWS_UNLABELLED)


def _borders(
    order: range, above: Array, kinds: Sequence[Hashable]
) -> Iterator[tuple[int, list[int]]]:
    last: dict[Hashable, int] = {}
    for _, adjacent in itertools.groupby(order, lambda place: above[place, 0].sum()):
        stack = [(place, (depth, (kinds[place],))) for depth, place in enumerate(adjacent)]
        for place, keys in stack:
            yield place, [last[key] for key in (0, *keys) if key in last]
        last |= {key: place for place, keys in stack for key in keys}


def _fit(claims: Array, spans: Array, *, has_means: bool) -> Fit:
    """The best fit of a row to any of the ``spans``. The row may mix sums, means and counts."""
    is_claimed = np.isfinite(claims)
    claims = claims[is_claimed]
    counts, sums, squares = np.moveaxis(spans[:, :, is_claimed], 1, 0)
    slack = np.maximum([*map(_half_of_last_digit, claims.tolist())], 1e-9 * np.abs(claims))
    with np.errstate(all="ignore"):
        is_sum = (counts > 0) & (np.abs(claims - sums) <= np.maximum(slack, _ROUNDING * abs(sums)))
        is_mean = (np.abs(claims - sums / counts) <= slack) & has_means
        is_of_many = is_sum & (sums**2 > _FEWEST_ROWS * squares) & (claims != 0)
        is_of_unlike = is_mean & (counts * squares > (1 + 1e-6) * sums**2)
    is_precise = slack <= _PRECISE * np.abs(claims)
    is_telling = is_of_many | (is_of_unlike & is_precise & (claims != np.trunc(claims)))
    has_evidence = is_telling.any(axis=1) | (is_of_unlike.sum(axis=1) > 1)
    fitting = (is_sum | is_mean | ((claims == counts) & (counts > 1))).sum(axis=1)
    if has_evidence.any():
        return Fit.WELL if (2 * fitting[has_evidence] > len(claims)).any() else Fit.PARTLY
    return Fit.TRIVIAL if len(claims) and (fitting == len(claims)).any() else Fit.NONE


def _half_of_last_digit(number: float) -> float:
    """A small whole number is taken to be exact, or a label of 0 would fit any mean below 0.5."""
    decimals = len(np.format_float_positional(number).partition(".")[2])
    return 0.5 / 10.0 ** min(decimals, 300) if decimals or abs(number) >= 100 else 0.0
