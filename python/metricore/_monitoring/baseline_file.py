"""The stored form of a baseline, which docs/monitoring.md describes.

Every release must open the files of all earlier ones. So any change here needs a new VERSION, a
reader that stays, and a fixture in tests/monitoring/fixtures.
"""

from __future__ import annotations

import itertools
import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from metricore._errors import refuse_parameter
from metricore._monitoring.bins import MOST_BINS, CategoryBins, NumericBins, is_edge
from metricore._monitoring.profile import Profile
from metricore._monitoring.tallies import Summary
from metricore._output.atomic import FilePath, write_text

FORMAT = "metricore-baseline"
VERSION = 1

_NOT_FINITE = ("inf", "-inf", "nan")


class _Damage(Exception):
    pass


def write(path: FilePath, profiles: Mapping[str, Profile], notes: list[str]) -> None:
    content = {"format": FORMAT, "version": VERSION, "notes": notes, **as_json(profiles)}
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
    write_text(_checked(path), text + "\n")


def as_json(profiles: Mapping[str, Profile]) -> dict[str, Any]:
    rows = next(iter(profiles.values())).rows
    return {"rows": rows, "variables": [_as_entry(*item) for item in profiles.items()]}


def _as_entry(name: str, profile: Profile) -> dict[str, Any]:
    bins, (*counts, missing) = profile.bins, profile.counts
    entry: dict[str, Any] = {"name": name, "kind": bins.kind}
    if isinstance(bins, CategoryBins):
        entry |= {"categories": bins.categories, "counts": counts[:-1], "other": counts[-1]}
    else:
        entry |= {"edges": bins.edges, "ties": bins.ties, "counts": counts}
        for key, value in (profile.summary or Summary())._asdict().items():
            entry[key] = value if math.isfinite(value) else str(value)
    return entry | {"missing": missing}


def read(path: FilePath) -> tuple[dict[str, Profile], list[str]]:
    name = _checked(path)
    try:
        content = json.loads(Path(name).expanduser().read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{name} is not a saved baseline, or is damaged: it is not JSON ({error}). "
            "Restore it, or make one with Baseline.fit."
        ) from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ValueError(f"{name} is not a saved baseline. Make one with Baseline.fit and save.")
    try:
        if (version := _count(content, "version")) > VERSION:
            raise ValueError(
                f"{name} is a baseline of version {version}, and this release reads up to "
                f"version {VERSION}. Upgrade metricore."
            )
        _require(version > 0, "its version is 0")
        return _read_version_1(content)
    except _Damage as damage:
        raise ValueError(f"{name} is damaged: {damage}. Restore it, or fit it again.") from None


def _read_version_1(content: dict[str, Any]) -> tuple[dict[str, Profile], list[str]]:
    rows, profiles = _count(content, "rows"), {}
    for entry in _list(content, "variables", dict):
        name = entry.get("name")
        _require(isinstance(name, str), "a variable has no name")
        _require(name not in profiles, f"it has {name!r} twice")
        try:
            _require(entry.get("kind") in ("numeric", "categorical"), "the kind is unknown")
            profile = (_numeric if entry["kind"] == "numeric" else _categorical)(entry)
            _require(len(profile.counts) == len(profile.bins), "the counts do not match the bins")
            _require(min(profile.counts) >= 0, "a count is negative")
            _require(profile.rows == rows, f"the counts do not add up to the {rows:,} rows")
        except _Damage as damage:
            raise _Damage(f"for {name!r}, {damage}") from None
        profiles[name] = profile
    _require(rows > 0 and bool(profiles), "it has no rows or no variables")
    return profiles, _list(content, "notes", str)


def _numeric(entry: dict[str, Any]) -> Profile:
    edges, ties = _list(entry, "edges", int, float), _list(entry, "ties", int, float)
    _require(len(edges) < MOST_BINS, f"there are {MOST_BINS:,} edges or more")
    _require(all(map(is_edge, edges)), "an edge is not finite")
    _require(all(a < b for a, b in itertools.pairwise(edges)), "the edges do not increase")
    _require(ties == [edge for edge in edges if edge in ties], "the ties are not among the edges")
    counts = (*_list(entry, "counts", int), _count(entry, "missing"))
    summary = Summary(*(_number(entry, key) for key in Summary._fields))
    return Profile(NumericBins(tuple(edges), tuple(ties)), counts, summary)


def _categorical(entry: dict[str, Any]) -> Profile:
    categories, other = _list(entry, "categories", str), _count(entry, "other")
    _require(len(categories) <= MOST_BINS, f"there are over {MOST_BINS:,} categories")
    _require(len(set(categories)) == len(categories), "a category comes twice")
    counts = (*_list(entry, "counts", int), other, _count(entry, "missing"))
    return Profile(CategoryBins(tuple(categories), is_pooled=other > 0), counts, None)


def _count(entry: dict[str, Any], key: str) -> int:
    value: Any = entry.get(key)
    _require(type(value) is int and 0 <= value < 2**63, f'"{key}" is absent or not a count')
    return int(value)


def _number(entry: dict[str, Any], key: str) -> float:
    value: Any = entry.get(key)
    _require(value in _NOT_FINITE or is_edge(value), f'"{key}" is absent or not a number')
    return value if isinstance(value, int) else float(value)


def _list(entry: dict[str, Any], key: str, *types: type) -> list[Any]:
    values: Any = entry.get(key)
    is_valid = isinstance(values, list) and all(type(value) in types for value in values)
    _require(is_valid, f'"{key}" is absent or holds the wrong type')
    return list(values)


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise _Damage(fault)


def _checked(path: object) -> str:
    if not isinstance(path, str | os.PathLike):
        refuse_parameter("path", path, "the path of a file")
    return os.fsdecode(path)
