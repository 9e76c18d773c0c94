"""The stored form of a baseline, which docs/reference/stored-form.md describes.

Every release must open the files of all earlier ones. So any change here needs a new VERSION, a
reader that stays, and a fixture in tests/monitoring/fixtures.
"""

from __future__ import annotations

import itertools
import json
import math
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from metricore._analysis.monitoring.bins import MOST_BINS, CategoryBins, NumericBins, is_edge
from metricore._analysis.monitoring.histogram import NumberSummary
from metricore._analysis.monitoring.profile import Profile
from metricore._analysis.monitoring.records import (
    BaselineRecord,
    BaselineRecords,
    ClassificationRecord,
    ClassWeights,
    ErrorWeights,
    PerformanceRecord,
    RegressionRecord,
    is_finite,
)
from metricore._core.errors import raise_bad_parameter

FORMAT = "metricore-baseline"
VERSION = 3

# Version 3 only adds weights. A baseline without any keeps this one, so older releases open it.
_UNWEIGHTED_VERSION = 2

_NOT_FINITE = ("inf", "-inf", "nan")


class _Corrupt(Exception):
    pass


def to_text(
    profiles: Mapping[str, Profile],
    notes: list[str],
    performance: Mapping[tuple[str, str], BaselineRecord],
    sample_weight: str | None,
) -> str:
    content = {"format": FORMAT, "version": _UNWEIGHTED_VERSION, "notes": notes}
    if sample_weight is not None:
        content |= {"version": VERSION, "sample_weight": sample_weight}
    content |= as_json(profiles, performance)
    return json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def as_json(
    profiles: Mapping[str, Profile], performance: Mapping[tuple[str, str], BaselineRecord]
) -> dict[str, Any]:
    return {
        "rows": next(iter(profiles.values())).rows,
        "variables": [_as_entry(*item) for item in profiles.items()],
        "performance": [
            {"y_true": label, "y_pred": score, "classes": stored.classes, **_figures(stored.record)}
            for (label, score), stored in performance.items()
        ],
    }


def _figures(record: PerformanceRecord) -> dict[str, Any]:
    figures = record._asdict()
    if isinstance(weights := figures.pop("weights"), ErrorWeights):
        figures["weights"] = [weights._asdict()]
    elif weights:
        figures["weights"] = [own._asdict() for own in weights]
    return figures


def _as_entry(name: str, profile: Profile) -> dict[str, Any]:
    bins, (*counts, missing) = profile.bins, profile.counts
    entry: dict[str, Any] = {"name": name, "kind": bins.kind}
    if isinstance(bins, CategoryBins):
        own = len(bins.categories)
        entry |= {"categories": bins.categories, "counts": counts[:own]}
        entry |= {
            "groups": counts[own:][: bins.groups * bins.is_pooled],
            "known": sorted(bins.known),
        }
        if bins.usual_unseen:
            entry["usual_unseen"] = bins.usual_unseen
    else:
        entry |= {"edges": bins.edges, "ties": bins.ties, "special": bins.special, "counts": counts}
        for key, value in (profile.summary or NumberSummary())._asdict().items():
            entry[key] = value if math.isfinite(value) else str(value)
    entry["missing"] = missing
    if profile.weights:
        entry |= {"weights": profile.weights, "squares": profile.squares}
    return entry


def from_text(
    text: str | bytes, name: str
) -> tuple[dict[str, Profile], list[str], BaselineRecords, str | None]:
    try:
        content = json.loads(text)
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
        if version == 1:
            _upgrade_version_1(content)
        is_weighted = version > _UNWEIGHTED_VERSION
        weight = content.get("sample_weight") if is_weighted else None
        _require(isinstance(weight, str) == is_weighted, '"sample_weight" is absent or not text')
        profiles, notes = _profiles(content, is_weighted), _list(content, "notes", str)
        return profiles, notes, _performance(content, is_weighted), weight
    except _Corrupt as damage:
        raise ValueError(f"{name} is damaged: {damage}. Restore it, or fit it again.") from None


def _upgrade_version_1(content: dict[str, Any]) -> None:
    """It had no performance, no special codes, and one bin for all rare categories."""
    content["performance"] = []
    for entry in _list(content, "variables", dict):
        other = _count(entry, "other") if entry.get("kind") == "categorical" else 0
        entry |= {"special": [], "groups": [other] if other else [], "known": []}


def _profiles(content: dict[str, Any], is_weighted: bool) -> dict[str, Profile]:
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
            profile = _with_weights(profile, entry) if is_weighted else profile
        except _Corrupt as damage:
            raise _Corrupt(f"for {name!r}, {damage}") from None
        profiles[name] = profile
    _require(rows > 0 and bool(profiles), "it has no rows or no variables")
    first, *others = (profile.sums.sum(axis=1) for profile in profiles.values())
    are_equal = all(np.allclose(sums, first, rtol=1e-9, atol=0) for sums in others)
    _require(are_equal, "the variables' weights do not add up to one total")
    return profiles


def _with_weights(profile: Profile, entry: dict[str, Any]) -> Profile:
    weights, squares = (tuple(_list(entry, key, int, float)) for key in ("weights", "squares"))
    for sums in (weights, squares):
        _require(all(is_edge(each) and each >= 0 for each in sums), "a weight is impossible")
        _require(
            [*map(bool, sums)] == [*map(bool, profile.counts)],
            "the weights do not match the counts",
        )
    return profile._replace(weights=weights, squares=squares)


def _performance(content: dict[str, Any], is_weighted: bool) -> BaselineRecords:
    records: BaselineRecords = {}
    for entry in _list(content, "performance", dict):
        label, score = entry.get("y_true"), entry.get("y_pred")
        _require(isinstance(label, str) and isinstance(score, str), "a performance has no names")
        classes, rows = _list(entry, "classes", str), _count(entry, "rows")
        weights = _list(entry, "weights", dict) if is_weighted else []
        impossible = f"the performance of {score!r} is impossible"
        _require(len(weights) == is_weighted * (2 if classes else 1), impossible)
        record: PerformanceRecord
        if classes:
            auc, variance, mean = _numbers(entry, ClassificationRecord._fields[2:-1])
            by_class = tuple(ClassWeights(*_numbers(own, ClassWeights._fields)) for own in weights)
            positives = _count(entry, "positives")
            record = ClassificationRecord(rows, positives, auc, variance, mean, by_class)
            is_valid = len(set(classes)) == len(classes) == 2 and 0 < positives < rows
            is_valid &= 0 <= auc <= 1 and variance >= 0 and all(min(own) > 0 for own in by_class)
        else:
            mse, mae, target, mean = _numbers(entry, RegressionRecord._fields[1:-1])
            sums = ErrorWeights(*_numbers(weights[0], ErrorWeights._fields)) if weights else None
            record = RegressionRecord(rows, mse, mae, target, mean, sums)
            is_valid = rows > 0 and min(mse, mae) >= 0
            is_valid &= sums is None or (min(sums[:2]) > 0 and min(sums.mse, sums.mae) >= 0)
        _require(is_valid and is_finite(record), impossible)
        records[str(label), str(score)] = BaselineRecord(record, tuple(classes))
    return records


def _numeric(entry: dict[str, Any]) -> Profile:
    edges, ties = _list(entry, "edges", int, float), _list(entry, "ties", int, float)
    _require(len(edges) < MOST_BINS, f"there are {MOST_BINS:,} edges or more")
    _require(all(map(is_edge, edges)), "an edge is not finite")
    _require(all(a < b for a, b in itertools.pairwise(edges)), "the edges do not increase")
    _require(ties == [edge for edge in edges if edge in ties], "the ties are not among the edges")
    special = _list(entry, "special", int, float)
    are_codes = all(map(is_edge, special)) and len(set(special)) == len(special) <= MOST_BINS
    _require(are_codes, "a special code is not finite, or comes twice")
    counts = (*_list(entry, "counts", int), _count(entry, "missing"))
    summary = NumberSummary(*_numbers(entry, NumberSummary._fields))
    return Profile(NumericBins(tuple(edges), tuple(ties), tuple(special)), counts, summary)


def _categorical(entry: dict[str, Any]) -> Profile:
    categories, groups = _list(entry, "categories", str), _list(entry, "groups", int)
    _require(len(categories) <= MOST_BINS, f"there are over {MOST_BINS:,} categories")
    _require(len(groups) <= MOST_BINS, f"there are over {MOST_BINS:,} groups")
    _require(len(set(categories)) == len(categories), "a category comes twice")
    known = frozenset(_list(entry, "known", int))
    _require(any(groups) or not (groups or known), "the groups of rare categories are empty")
    usual = _number(entry, "usual_unseen") if "usual_unseen" in entry else 0
    _require(usual == 0 or (0 < usual < 1 and bool(known)), '"usual_unseen" is impossible')
    bins = CategoryBins(tuple(categories), bool(groups), max(1, len(groups)), known, usual)
    counts = (*_list(entry, "counts", int), *groups, *[0] * bins.has_unseen)
    return Profile(bins, (*counts, _count(entry, "missing")), None)


def _count(entry: dict[str, Any], key: str) -> int:
    value: Any = entry.get(key)
    _require(type(value) is int and 0 <= value < 2**63, f'"{key}" is absent or not a count')
    return int(value)


def _number(entry: dict[str, Any], key: str) -> float:
    value: Any = entry.get(key)
    _require(value in _NOT_FINITE or is_edge(value), f'"{key}" is absent or not a number')
    return value if isinstance(value, int) else float(value)


def _numbers(entry: dict[str, Any], keys: Iterable[str]) -> list[float]:
    return [_number(entry, key) for key in keys]


def _list(entry: dict[str, Any], key: str, *types: type) -> list[Any]:
    values: Any = entry.get(key)
    is_valid = isinstance(values, list) and all(type(value) in types for value in values)
    _require(is_valid, f'"{key}" is absent or holds the wrong type')
    return list(values)


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise _Corrupt(fault)


def checked_path(path: object) -> str:
    if not isinstance(path, str | os.PathLike):
        raise_bad_parameter("path", path, "the path of a file")
    return os.fsdecode(path)
