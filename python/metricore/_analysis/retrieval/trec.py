"""Runs against qrels, by the rules of trec_eval."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from metricore._analysis.retrieval.chosen import Metrics, chosen_metrics, measures_of
from metricore._analysis.retrieval.listings import PathOrMapping, read_listing
from metricore._analysis.retrieval.report import Report
from metricore._core.errors import check_choice, check_integer, raise_bad_parameter
from metricore._core.keywords import setting
from metricore._core.output.text import printable
from metricore._core.table import Table
from metricore._metricore import ranking as core
from metricore._statistics.grouped.measure import Outcome, RankingMeasure


def evaluate_trec(
    qrels: PathOrMapping,
    run: PathOrMapping | Sequence[PathOrMapping],
    metrics: Metrics,
    *,
    per_query: bool = False,
    absent: Literal["skip", "zero"] = "skip",
    relevance_level: int = 1,
    max_documents: int | None = None,
    **options: Any,
) -> Table:
    """Measures of one or more runs, by the rules of ``trec_eval``.

    A document that is unjudged, or has a negative grade, is not relevant. Relevant ones that the
    run lacks count in the ideal list. Of equal scores, the higher document id comes first.

    Parameters
    ----------
    qrels : path or dict
        Lines of ``query iteration document grade``, or ``{query: {document: grade}}``.
    run : path or dict, or a list of them
        Lines of ``query Q0 document rank score tag``, or ``{query: {document: score}}``. The score
        alone sets the order. Files may be compressed with gzip.
    metrics : str, Metric or a list of them
        Such as "ndcg@10", "map", "mrr", "precision@5" and "recall@1000".
    per_query : bool
        Give a row for each run, metric and query.
    absent : {"skip", "zero"}
        For a judged query that the run lacks. "zero" is ``trec_eval -c``. If nothing is relevant to
        it, ``empty`` then gives its value.
    relevance_level : int
        The least grade that is relevant, as with ``-l``. DCG, NDCG and ERR use every grade.
    max_documents : int, optional
        Cut each list to this length, as with ``-M``. Only for ``ties="document"``.
    **options
        Such as ``gain`` and ``ties``, for each metric that takes them.

    Examples
    --------
    >>> qrels = {"q1": {"a": 1, "b": 0, "c": 1}}
    >>> mc.ranking.evaluate_trec(qrels, {"q1": {"a": 0.5, "b": 0.7}}, ["map", "mrr"])
    model  metric  value  rows
      run     map   0.25     2
      run     mrr    0.5     2
    """
    report = Report(per_query)
    check_choice("absent", absent, ("skip", "zero"))
    level = check_integer("relevance_level", relevance_level, 1)
    depth = (
        sys.maxsize if max_documents is None else check_integer("max_documents", max_documents, 1)
    )
    chosen = chosen_metrics(metrics, {"convention": "trec_eval", **options})
    measures = measures_of(chosen)
    _check_ties(measures, max_documents)
    least_grades = [1 if measure.is_graded else level for measure in measures]
    runs: list[Any] = list(run) if isinstance(run, list | tuple) else [run]
    if not runs:
        raise_bad_parameter("run", run, "at least one path or dict")

    judged = read_listing(qrels, "qrels")
    for model, source in zip(_model_names(runs), runs, strict=True):
        ranked = read_listing(source, "run")
        outcomes: dict[int, Outcome] = {}
        for least in set(least_grades):
            positions = [at for at, grade in enumerate(least_grades) if grade == least]
            fields = [measures[at].for_core() for at in positions]
            queries, rows, results, matches, lacking, unjudged = core.evaluate_trec(
                judged, ranked, absent == "zero", depth, least, fields
            )
            for at, result in zip(positions, results, strict=True):
                outcomes[at] = Outcome(measures[at], *result)
        if len(queries) == (lacking if absent == "zero" else 0):
            raise ValueError(
                f"No query of {printable(model)} is in the qrels. Check that they belong together, "
                "and that both spell the ids alike."
            )
        for note in _mismatches(matches, lacking, unjudged, absent):
            report.note(note, model)
        if isinstance(ranked, core.TrecFile) and (count := ranked.long_lines()):
            report.note(f"{count:,} of its lines go on after the tag. That was ignored.", model)
        ids = [query.decode(errors="backslashreplace") for query in queries] if per_query else []
        for at, name in enumerate(chosen):
            report.add(name, outcomes[at], ids, rows, model=model)
    return report.table()


def _check_ties(measures: list[RankingMeasure], max_documents: int | None) -> None:
    if any(measure.ties == "input" for measure in measures):
        raise ValueError(
            f"The order of a run's lines never counts. Pass such as {setting('ties', 'document')}."
        )
    if max_documents is not None and any(measure.ties != "document" for measure in measures):
        raise ValueError(
            "max_documents cuts through a tie by document id, whatever ties says. Leave one of "
            "them out, or use a cut-off, as in 'map@100'."
        )


def _mismatches(matches: int, lacking: int, unjudged: int, absent: str) -> Iterator[str]:
    """Notes on what a run and the qrels do not share."""
    if not matches:
        yield "None of its documents is judged. Check how the ids are spelled."
    if lacking:
        fate = "count as zero" if absent == "zero" else "were left out"
        yield f"{lacking:,} of the judged queries are not in the run, and {fate}."
    if unjudged:
        yield f"{unjudged:,} of its queries have no judgements, and were left out."


def _model_names(runs: Sequence[PathOrMapping]) -> list[str]:
    """The file names, or the whole paths if two file names are equal."""
    unnamed = "run {}" if len(runs) > 1 else "run"
    paths = [
        os.fspath(run) if isinstance(run, str | os.PathLike) else unnamed.format(number)
        for number, run in enumerate(runs, 1)
    ]
    names = [os.path.basename(path) for path in paths]
    return names if len(set(names)) == len(names) else paths
