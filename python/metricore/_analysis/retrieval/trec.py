"""Runs against qrels, by the rules of trec_eval."""

from __future__ import annotations

import itertools
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from metricore._analysis.retrieval.chosen import Metrics, chosen_metrics, measures_of
from metricore._analysis.retrieval.listings import PathOrMapping, read_listing
from metricore._analysis.retrieval.run_report import RunReport
from metricore._analysis.retrieval.runs import RetrievalRun, named_runs, read_runs
from metricore._core.errors import check_choice, check_flag, check_integer, check_real
from metricore._core.keywords import keyword, setting
from metricore._core.output.text import printable
from metricore._core.table import Table
from metricore._engine.tables.result import EvaluationTable
from metricore._metricore import ranking as core
from metricore._statistics.grouped.measure import Outcome, RankingMeasure


class _Rules(NamedTuple):
    most_documents: int
    relevance_level: float
    ignores_identical_ids: bool

    def methods(self) -> Iterator[str]:
        """For a page, whose reader has not seen the call."""
        yield f"Grades from {self.relevance_level:g} on are relevant. DCG, NDCG and ERR use all."
        if self.most_documents != sys.maxsize:
            yield f"Each list is cut to {self.most_documents:,} documents."


def evaluate_trec(
    qrels: PathOrMapping,
    run: PathOrMapping | Sequence[PathOrMapping] | Mapping[str, PathOrMapping],
    metrics: Metrics,
    *,
    per_query: bool = False,
    absent: Literal["skip", "zero"] | None = None,
    relevance_level: float = 1,
    max_documents: int | None = None,
    ignore_identical_ids: bool = False,
    confidence: float | None = None,
    compare: bool = False,
    method: str = "auto",
    resamples: int = 1000,
    seed: int = 0,
    correction: Literal["holm"] | None = "holm",
    **options: Any,
) -> Table:
    """Measures of one or more runs, by the rules of ``trec_eval``.

    A document that is unjudged, or has a negative grade, is not relevant. Relevant ones that the
    run lacks count in the ideal list. Of equal scores, the higher document id comes first.

    Parameters
    ----------
    qrels : path or dict
        A file as TREC, BEIR or MTEB publish them, or ``{query: {document: grade}}``, in JSON too.
    run : path or dict, a list of them, or a dict of them by name
        A file as TREC or MS MARCO take them, or ``{query: {document: score}}``, in JSON too. Files
        may be compressed with gzip. The content shows the format, whatever the file's name.
    metrics : str, Metric or a list of them
        Such as "ndcg@10", "map", "mrr", "recall@1000", "bpref" and "judged@10".
    per_query : bool
        Give a row for each run, metric and query, with the number of its documents as ``rows``.
    absent : {"skip", "zero"}, optional
        For a judged query that a run lacks. "zero" is ``trec_eval -c``. By default it is skipped.
        But with ``confidence`` or ``compare`` all runs have the same queries: by default it then
        counts as zero if another run has it, and "skip" leaves it out for all. Queries without
        judgements never count.
    relevance_level : float
        The least grade that is relevant, as with ``-l``. DCG, NDCG and ERR use every grade. It is 1
        by default, and may be a fraction.
    max_documents : int, optional
        Cut each list to this length, as with ``-M``. Only for ``ties="document"``.
    ignore_identical_ids : bool
        Take a document whose id is its query's out of the run, as BEIR does. The qrels keep it.
    confidence : float, optional
        Adds an interval at this level, such as 0.95, as ``low``, ``high`` and ``method``.
    compare : bool
        Adds the columns of `mc.compare`: each run's difference from the first, with a paired
        interval and a p-value. A run's own interval is then ``value_low`` to ``value_high``.
        ``p_value`` is two-sided, and corrected over all runs and metrics of the table.
        ``raw_p_value`` is not corrected. The baseline's own rows have nan there.
    method, resamples, seed, correction
        As in `mc.compare`, but with Holm's correction by default. The queries are the units.
    **options
        Such as ``gain`` and ``ties``, for each metric that takes them.

    Returns
    -------
    Table
        ``model``, ``metric``, ``value``, and ``queries``: how many are in that mean.

    Notes
    -----
    **Measures.** "judged@k" is the share of the top k that is in the qrels, with any grade. A
    shorter list counts as it is. It equals that of ir_measures, except that ir_measures puts the
    lower id first in a tie. "bpref" passes over unjudged documents and negative grades, as
    ``trec_eval`` does, so it equals recall if the qrels list only relevant documents. Both are
    exact for the ``ties`` "average", "best" and "worst" too.

    **Differences from trec_eval.** Scores keep double precision, so those that tie only as float32
    in ``trec_eval`` 9 and pytrec_eval stay apart. A fractional grade keeps its fraction in DCG,
    NDCG and ERR.

    **Formats of qrels.**

    - TREC, MIRACL and MS MARCO: ``query iteration document grade``.
    - Three columns, as in BEIR: ``query document grade``.
    - JSON, as in BEIR, ranx and pytrec_eval: ``{query: {document: grade}}``.
    - JSON Lines, as in MTEB and ir_datasets: the keys ``query-id``, ``corpus-id`` and ``score``, or
      ``query_id``, ``doc_id`` and ``relevance``.

    **Formats of runs.**

    - TREC: ``query Q0 document rank score tag``. The score alone sets the order.
    - Three columns, as in MS MARCO and Tevatron: ``query document rank``, or
      ``query document score``.
    - ColBERT: ``query document rank score``. The rank sets the order.
    - JSON: ``{query: {document: score}}``, or MTEB's predictions for one split.
    - JSON Lines: the keys ``query_id``, ``doc_id`` and ``score``.

    **Headers.** A text file may start with a header that names up to six columns, with the query
    first. The usual names are known, such as ``query-id corpus-id score``, ``qid docno label`` and
    ``query document rank``. If it names a score and a rank, the score counts.

    Without a header, a run's third column is a rank if it counts up from 0 or 1 in each query. It
    is a score if it mostly has values that no rank has, such as 0.83 or -2, and does not keep
    rising. A note says which it was. Anything else, such as ``3 2 1`` or rising distances, is an
    error. Add the header ``query document rank`` if the lowest value is the best, and
    ``query document score`` otherwise.

    **Lines.** Spaces or tabs separate the fields. Ids may be in double quotes, and may hold spaces
    if only tabs separate the fields. Blank lines, lines that start with ``#``, and a remark after a
    run's tag are skipped. A malformed line is an error that names the line. So is a document that
    comes twice for a query, unless the qrels give it the same grade both times.

    **Ids** are compared byte by byte. One id in two spellings would count as unjudged, so these are
    errors: a number such as ``051`` in the qrels and ``51`` or ``51.0`` in the run, an accented
    Latin letter in Unicode's two forms, and another letter case if more ids match that way than
    exactly. The check covers all query ids, and the documents of evenly spaced queries with about
    20,000 lines in all.

    **Memory.** A whole file is held in memory. With intervals or tests all runs are held at once,
    unless ``absent="zero"``. Python reads JSON, which is many times slower than text.

    Examples
    --------
    >>> import metricore as mc
    >>> qrels = {"q1": {"a": 1, "b": 0, "c": 1}}
    >>> mc.ranking.evaluate_trec(qrels, {"q1": {"a": 0.5, "b": 0.7}}, ["map", "mrr"])
    model  metric  value  queries
      run     map   0.25        1
      run     mrr    0.5        1
    """
    check_choice("correction", correction, (None, "holm"))
    correction = correction if compare else None
    report = RunReport(per_query, confidence, compare, method, resamples, seed, correction)
    check_choice("absent", absent, (None, "skip", "zero"))
    rules = _Rules(
        sys.maxsize if max_documents is None else check_integer("max_documents", max_documents, 1),
        check_real("relevance_level", relevance_level, 0, math.inf, "()"),
        check_flag("ignore_identical_ids", ignore_identical_ids),
    )
    chosen = chosen_metrics(metrics, {"convention": "trec_eval", **options})
    measures = dict(zip(chosen, measures_of(chosen), strict=True))
    _check_ties([*measures.values()], max_documents)
    runs = named_runs(run, report)

    judged = read_listing(qrels, "qrels")
    for ranked in read_runs(judged, runs, absent, report):
        _add_run(report, judged, ranked, measures, rules)
    table = report.table(chosen)
    if isinstance(table, EvaluationTable):
        table.methods += rules.methods()
    return table


def _add_run(
    report: RunReport,
    qrels: core.Listing,
    run: RetrievalRun,
    measures: Mapping[str, RankingMeasure],
    rules: _Rules,
) -> None:
    fields = [measure.for_core() for measure in measures.values()]
    documents, results, matches, identical, fractions = core.evaluate_trec(
        qrels, run.listing, run.is_scored, *rules, fields
    )
    if not run.has.any():
        raise ValueError(
            f"No query of {printable(run.model)} is in the qrels. Check that they belong together, "
            "and that both spell the ids alike."
        )
    if 2 * fractions > matches and run.listing.looks_like_grades():
        raise ValueError(
            f"The qrels have fractions as a run does, and {printable(run.model)} has small whole "
            "numbers as qrels do. Pass the qrels first or, if you did, multiply the scores by 10."
        )
    if fractions:
        report.note(
            "Some grades are fractions, which trec_eval would cut off. Here DCG, NDCG and ERR use "
            f"them in full. For the other measures a grade is relevant from "
            f"{rules.relevance_level:g} on, which {keyword('relevance_level')} sets."
        )
    if not matches:
        report.note("None of its documents is judged. Check how the ids are spelled.", run.model)
    own_ids = _identical_id_notes(identical, len(documents), rules.ignores_identical_ids)
    for note in (*run.notes(), *_reading_notes(run.listing), *own_ids):
        report.note(note, run.model)

    ids = []
    if report.per_query or report.has_intervals:
        scored = itertools.compress(qrels.queries(), run.is_scored)
        ids = [query.decode(errors="backslashreplace") for query in scored]
    outcomes = {
        name: Outcome(measure, *result)
        for (name, measure), result in zip(measures.items(), results, strict=True)
    }
    report.add_run(run.model, outcomes, ids, documents)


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


def _reading_notes(run: core.Listing) -> Iterator[str]:
    if isinstance(run, core.TrecFile):
        if count := run.long_lines():
            yield f"{count:,} of its lines go on after the tag. That was ignored."
        if kind := run.inferred():
            best = "lowest" if kind == "rank" else "highest"
            yield f"Its third column was read as a {kind}, so the {best} came first."
    if run.looks_like_ranks():
        yield "Its scores count up as ranks do, yet the highest came first. Negate any ranks."


def _identical_id_notes(identical: int, queries: int, are_ignored: bool) -> Iterator[str]:
    finding = f"{identical:,} of {queries:,} queries retrieve a document with their own id"
    if are_ignored and identical:
        yield f"{finding}, which was left out."
    elif 2 * identical > queries:  # A few may be numbers that meet by chance.
        option = keyword("ignore_identical_ids")
        yield f"{finding}. If that is the query itself, {option} leaves it out as BEIR does."
