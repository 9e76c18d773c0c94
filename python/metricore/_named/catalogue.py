"""The one list of named metrics, and how a name is looked up in it."""

from __future__ import annotations

import reprlib
from typing import NoReturn

from metricore._core.errors import refuse_parameter
from metricore._core.suggestions import nearest
from metricore._core.table import Table
from metricore._named.entry import Entry
from metricore._named.families import FAMILIES

ENTRIES = tuple(entry for family in FAMILIES.values() for entry in family)

_PLAIN = {n: e for e in ENTRIES for n in (e.name, *e.aliases) if not e.needs_cutoff}
_WITH_CUTOFF = {n: e for e in ENTRIES for n in (e.name, *e.aliases) if e.cutoff}

_MOST_CUTOFF_DIGITS = 18


def list_metrics() -> Table:
    """Every named metric. A name that ends in "@k" takes a number there, and "[@k]" may.

    The manual's page of named metrics explains the symbols of the formulas.

    Examples
    --------
    >>> {row["name"]: row["formula"] for row in mc.list_metrics().to_dicts()}["precision"]
    'tp / (tp + fp)'
    """
    rows = [
        {
            "name": entry.name + ("@k" if entry.needs_cutoff else "[@k]" if entry.cutoff else ""),
            "aliases": ", ".join(entry.aliases),
            "family": family,
            "better": {True: "higher", False: "lower", None: "neither"}[entry.higher_is_better],
            "low": float(entry.range[0]),
            "high": float(entry.range[1]),
            "target": entry.target,
            "input": entry.input,
            "state": entry.state,
            "formula": entry.formula,
        }
        for family, entries in FAMILIES.items()
        for entry in entries
    ]
    return Table({column: [row[column] for row in rows] for column in rows[0]})


def look_up(name: str) -> Entry:
    """The entry behind a name or an alias. The number of "ndcg@10" is among its options."""
    if not isinstance(name, str):
        refuse_parameter("name", name, "the name of a metric, such as 'roc_auc'")
    if name in _PLAIN:
        return _PLAIN[name]
    stem, _, number = name.partition("@")
    entry = _WITH_CUTOFF.get(stem)
    if entry is None or entry.cutoff is None:
        _refuse_unknown(name)
    if not _is_cutoff(number):
        raise ValueError(
            f"{reprlib.repr(name)} needs a whole number of at least 1 after '@', as in '{stem}@10'."
        )
    return entry.with_options(**{entry.cutoff: int(number)})


def _is_cutoff(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= _MOST_CUTOFF_DIGITS and int(text) > 0


def _refuse_unknown(name: str) -> NoReturn:
    stem, at, number = name.partition("@")
    if name.startswith("neg_") and name[4:] in _PLAIN:
        advice = f"Use {name[4:]!r}: a metric knows its direction, and is never negated."
    elif at and stem in _PLAIN:
        advice = f"{stem!r} takes no cutoff."
    else:
        cutoff = number if _is_cutoff(number) else "10"
        known = [*_PLAIN, *(f"{listed}@{cutoff}" for listed in _WITH_CUTOFF)]
        advice = nearest(name, known, "mc.list_metrics() has them all.")
    raise ValueError(f"There is no metric named {reprlib.repr(name)}. {advice}")
