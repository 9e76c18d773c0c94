"""Whether a dict goes by user or by model. A user's entry is flat, and a model's has rows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from metricore._analysis.retrieval.items import is_collection


def by_model(given: Any, role: str) -> dict[str, Any]:
    """A model that comes alone has the name ""."""
    if not isinstance(given, Mapping) or not given:
        return {"": given}
    key, first = next(iter(given.items()))
    if not _has_rows(first):
        if isinstance(first, Mapping):
            raise ValueError(
                f"{role}[{key!r}] is a dict of single values. Pass a flat row for each key, or a "
                "dict of such dicts for several models."
            )
        return {"": given}
    if _has_pairs(first):
        raise ValueError(
            f"{role}[{key!r}] seems to hold pairs of an id and a score. Pass one of them."
        )
    for key, entry in given.items():
        if not (isinstance(key, str) and key and _has_rows(entry)):
            raise ValueError(
                f"{role} has nested entries, so it goes by model, but {role}[{key!r}] is no model. "
                "Give each a string as its name and a row for each user, or pass flat rows by user."
            )
    return dict(given)


def argument_of(role: str, model: str) -> str:
    """What errors call one model's input."""
    return f"{role}[{model!r}]" if model else role


def _has_pairs(entry: Any) -> bool:
    row = entry[0] if isinstance(entry, list) else None
    return isinstance(row, tuple) and [isinstance(own, float) for own in row] == [False, True]


def _has_rows(entry: Any) -> bool:
    if len(getattr(entry, "shape", ())) > 1:
        return True
    if not is_collection(entry):
        return False
    first = next(iter(entry.values() if isinstance(entry, Mapping) else entry), None)
    return is_collection(first) and getattr(first, "shape", None) != ()
