"""The population stability index."""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from metricore._analysis.monitoring.bins import MOST_BINS, NumericBins, is_edge
from metricore._analysis.monitoring.profile import Profile, check_codes, numeric_codes
from metricore._core.errors import check_integer, check_real, raise_bad_parameter
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.dask_columns import in_any_order
from metricore._core.inputs.roles import as_python
from metricore._core.table import Table
from metricore._engine.tables.nullable import Values, read_values


class Psi(float):
    """The result of `psi`: a float that also has the bins behind it.

    Attributes
    ----------
    floor : float
        The least share that a bin was given.
    bins : Table
        ``bin``, ``rows``, ``share``, ``baseline_share`` and ``psi``, the bin's part of the whole.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.monitoring.psi([1, 2, 3, 4], [1, 1, 2, 9], bins=2).bins["share"].tolist()
    [0.75, 0.25, 0.0]
    """

    floor: float
    bins: Table


def psi(
    expected: Any,
    actual: Any,
    *,
    bins: int | Sequence[float] = 10,
    special: Any = (),
    floor: float = 1e-4,
) -> Psi:
    """The population stability index (PSI): how far a sample has drifted from a baseline.

    It is ``sum((a - e) * ln(a / e))`` over the bins, where ``e`` is a bin's share of ``expected``
    and ``a`` its share of ``actual``. The bins are those that `Baseline.fit` makes of ``expected``.
    The outer ones are open, and missing values and unseen categories have one each, so every row
    counts.

    Parameters
    ----------
    expected, actual : array-like of shape (rows,)
        The baseline and the new sample, of numbers or categories. Their lengths may differ.
    bins : int or list of float
        The number of quantile bins, or the inner edges. A bin includes its upper edge.
    special : list
        Codes such as -999 for "not known". Each has a bin, and the quantiles leave them out.
    floor : float
        A share below it is raised to it, so that an empty bin gives a finite value.

    Returns
    -------
    Psi
        A float, with the ``floor`` and a table of the ``bins`` as attributes.

    Notes
    -----
    Without drift, the PSI of ``n`` and ``m`` rows averages about ``(bins - 1) * (1/n + 1/m)``, so
    small samples give large values. This function returns the figure alone. `monitor` also tests
    whether chance explains it.

    Examples
    --------
    >>> import metricore as mc
    >>> index = mc.monitoring.psi([1, 2, 3, 4], [1, 1, 2, 9], bins=2)
    >>> round(index, 4), index.floor
    (0.2747, 0.0001)
    >>> index.bins["rows"]
    array([3, 1, 0])

    A very common value gets its own bin, and so do missing values:

    >>> index = mc.monitoring.psi([0] * 95 + [1] * 5, [0] * 80 + [1] * 15 + [None] * 5)
    >>> index.bins["bin"].tolist(), index.bins["rows"].tolist()
    (['(-inf, 0)', '0', '(0, inf)', '(missing)'], [0, 80, 15, 5])
    """
    floor, codes = check_floor(floor), check_codes(special)
    before, after = _read_sample(expected, "expected"), _read_sample(actual, "actual")
    if isinstance(bins, numbers.Integral):
        baseline = Profile.fit(before, check_bins(bins), codes)
    else:
        edges = NumericBins(_checked_edges(bins), (), numeric_codes(codes, "expected"))
        baseline = Profile.within(edges, Values(*before.as_numbers("Edges need numbers.")))
    now = Profile.within(baseline.bins, after)
    parts = psi_parts(baseline.shares, now.shares, floor)

    index = Psi(parts.sum())
    index.floor = floor
    columns = {"bin": now.bins.labels(), "rows": now.counts, "share": now.shares}
    columns |= {"baseline_share": baseline.shares, "psi": parts}
    index.bins = Table(columns, [describe_floor(floor)])
    return index


def psi_parts(expected: Array, actual: Array, floor: float) -> Array:
    """Each bin's part, from shares. A bin that is empty on both sides adds 0."""
    expected, actual = np.maximum(expected, floor), np.maximum(actual, floor)
    parts: Array = (actual - expected) * np.log(actual / expected)
    return parts


def describe_floor(floor: float) -> str:
    return f"In a PSI, a share below the floor of {floor:g}, as of an empty bin, is raised to it."


def check_floor(floor: object) -> float:
    return check_real("floor", floor, 1e-300, 1, "[)")


def check_bins(bins: object) -> int:
    return check_integer("bins", bins, 2, MOST_BINS)


def _read_sample(column: Any, name: str) -> Values:
    values = read_values(in_any_order(column), name)
    if len(values.data) == 0:
        raise ValueError(f"{name} is empty. A PSI needs at least one row on each side.")
    return values


def _checked_edges(bins: Any) -> tuple[float, ...]:
    edges = [*map(as_python, bins)] if np.ndim(bins) == 1 else []
    edges = [edge for edge in edges if edge not in (-np.inf, np.inf)]  # The ends are open anyway.
    is_valid = 0 < len(edges) < MOST_BINS and all(map(is_edge, edges))
    if not is_valid or any(low >= high for low, high in itertools.pairwise(edges)):
        raise_bad_parameter(
            "bins", bins, f"a number of bins, or under {MOST_BINS:,} increasing edges"
        )
    return tuple(edges)
