"""The runs of one call: their names, and which queries each is scored on."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from metricore._analysis.retrieval.listings import PathOrMapping, read_listing
from metricore._analysis.retrieval.report import Report
from metricore._core.errors import InvalidParameterError, raise_bad_parameter
from metricore._core.inputs.arrays import Array
from metricore._core.keywords import setting
from metricore._metricore import ranking as core


class RetrievalRun(NamedTuple):
    model: str
    listing: core.Listing
    #: For each query of the qrels: whether the run has it, and whether it is scored.
    has: Array
    is_scored: Array

    def notes(self) -> Iterator[str]:
        """On the queries that it does not share with the qrels."""
        fates = {"count as zero": self.is_scored, "were left out": ~self.is_scored}
        for fate, applies in fates.items():
            if lacking := np.count_nonzero(applies & ~self.has):
                yield f"{lacking:,} of the judged queries are not in the run, and {fate}."
        if dropped := np.count_nonzero(self.has & ~self.is_scored):
            yield f"{dropped:,} of its queries were left out, since another run lacks them."
        if unjudged := self.listing.query_count() - np.count_nonzero(self.has):
            yield f"{unjudged:,} of its queries have no judgements, and were left out."


def named_runs(given: Any, report: Report) -> list[tuple[str, PathOrMapping]]:
    if _goes_by_name(given):
        names, sources = [str(name) for name in given], [*given.values()]
    else:
        sources = list(given) if isinstance(given, list | tuple) else [given]
        names = _names_of(sources)
    if not sources:
        raise_bad_parameter("run", given, "at least one path or dict")
    if report.is_paired and len(sources) < 2:
        raise InvalidParameterError("A comparison needs two runs or more. Put the baseline first.")
    if report.has_intervals and len({*names}) < len(names):
        raise InvalidParameterError(f"The runs are {names}. Pass each of them once.")
    return [*zip(names, sources, strict=True)]


def read_runs(
    qrels: core.Listing, runs: list[tuple[str, PathOrMapping]], absent: str | None, report: Report
) -> Iterator[RetrievalRun]:
    """One at a time, unless the queries of each depend on the others."""
    found = (_read(qrels, model, source, absent) for model, source in runs)
    if len(runs) == 1 or not report.has_intervals:
        return found
    if absent == "zero":
        _note_shared_queries(report, qrels.query_count(), "all that are judged")
        return found
    held = [*found]
    has = np.array([run.has for run in held])
    shared = np.asarray(has.all(axis=0) if absent == "skip" else has.any(axis=0))
    if has.any(axis=1).all() and not shared.any():
        raise ValueError(
            "No judged query is in all runs. Check that they belong together, or pass "
            f"{setting('absent', 'zero')}."
        )
    which = "every" if absent == "skip" else "any"
    _note_shared_queries(report, int(shared.sum()), f"the judged ones that {which} run has")
    if (has != shared).any() and absent is None:
        report.note(
            "A run gets no credit for a query that it lacks. To leave such queries out for all "
            f"runs, pass {setting('absent', 'skip')}."
        )
    return (run._replace(is_scored=shared) for run in held)


def _read(
    qrels: core.Listing, model: str, source: PathOrMapping, absent: str | None
) -> RetrievalRun:
    listing = read_listing(source, "run")
    has = core.queries_in_run(qrels, listing).view(bool)
    return RetrievalRun(model, listing, has, has | (absent == "zero"))


def _note_shared_queries(report: Report, count: int, which: str) -> None:
    report.note(f"All runs are scored on the same {count:,} queries: {which}.")


def _goes_by_name(given: Any) -> bool:
    """A run's entries hold numbers, and those of a dict of runs are paths or hold dicts."""
    if not isinstance(given, Mapping):
        return False
    first = next(iter(given.values()), None)
    if isinstance(first, Mapping):
        return isinstance(next(iter(first.values()), None), Mapping)
    return isinstance(first, str | os.PathLike)


def _names_of(runs: list[PathOrMapping]) -> list[str]:
    """The file names, or the whole paths if two file names are equal."""
    unnamed = "run {}" if len(runs) > 1 else "run"
    paths = [
        os.fspath(run) if isinstance(run, str | os.PathLike) else unnamed.format(number)
        for number, run in enumerate(runs, 1)
    ]
    names = [os.path.basename(path) for path in paths]
    return names if len(set(names)) == len(names) else paths
