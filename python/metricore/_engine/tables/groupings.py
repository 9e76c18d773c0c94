"""Several ways to slice one table, as in SQL's ``GROUP BY CUBE`` and ``ROLLUP``."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from metricore._core.errors import raise_bad_parameter

# Ten columns have 1,024 subsets, and each takes every row once.
_MOST_COLUMNS = 10


@dataclass(frozen=True)
class GroupingSets:
    """What `cube` and `rollup` give, for ``by``: the columns, and each set of them to slice by."""

    columns: tuple[Any, ...]
    sets: tuple[tuple[Any, ...], ...]


def cube(*columns: Any) -> GroupingSets:
    """Slice a table by every combination of these columns, and add the overall value.

    Pass it as ``by`` to `evaluate` or `compare`. It works like SQL's ``GROUP BY CUBE``, and the
    table is read once. In the result, a column that a row sums over holds None, and the column
    ``sliced_by`` names those that apply.

    Parameters
    ----------
    *columns : column names
        From one to ten.

    Returns
    -------
    GroupingSets
        A value for ``by``.

    Examples
    --------
    >>> import metricore as mc
    >>> data = {"site": ["a", "a", "b"], "app": [1, 2, 2], "y": [1, 0, 1], "label": [1, 1, 1]}
    >>> table = mc.evaluate(data, "fp", y_true="y", y_pred="label", by=mc.cube("site", "app"))
    >>> table["sliced_by"].tolist()
    ['', 'site', 'site', 'app', 'app', 'site, app', 'site, app', 'site, app']
    """
    _check(columns)
    sizes = range(len(columns) + 1)
    return GroupingSets(columns, (*(s for n in sizes for s in itertools.combinations(columns, n)),))


def rollup(*columns: Any) -> GroupingSets:
    """Slice a table by the first column, by the first two, and so on, and add the overall value.

    Pass it as ``by`` to `evaluate` or `compare`. Like SQL's ``GROUP BY ROLLUP``, it suits columns
    that nest, such as a country and its cities. The result has the same form as for `cube`.

    Parameters
    ----------
    *columns : column names
        From one to ten, the coarsest first.

    Returns
    -------
    GroupingSets
        A value for ``by``.

    Examples
    --------
    >>> import metricore as mc
    >>> data = {"site": ["a", "a", "b"], "app": [1, 2, 2], "y": [1, 0, 1], "label": [1, 1, 1]}
    >>> mc.evaluate(data, "fp", y_true="y", y_pred="label", by=mc.rollup("site", "app"))
    site   app  sliced_by  model  metric  value  rows
    None  None             label      fp      1     3
       a  None       site  label      fp      1     2
       b  None       site  label      fp      0     1
       a     1  site, app  label      fp      0     1
       a     2  site, app  label      fp      1     1
       b     2  site, app  label      fp      0     1
    """
    _check(columns)
    return GroupingSets(columns, (*(columns[:size] for size in range(len(columns) + 1)),))


def name_of_set(columns: Iterable[Any]) -> str:
    """For the column ``sliced_by``."""
    return ", ".join(map(str, columns))


def _check(columns: tuple[Any, ...]) -> None:
    are_names = all(isinstance(name, Hashable) for name in columns)
    if not (are_names and 0 < len(columns) == len({*columns}) <= _MOST_COLUMNS):
        wanted = f"1 to {_MOST_COLUMNS} different column names, each as an argument of its own"
        raise_bad_parameter("columns", columns, wanted)
