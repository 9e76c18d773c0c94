"""A recommender's lists of item ids against each user's relevant items."""

from __future__ import annotations

import itertools
from functools import partial
from typing import Any, Literal

import numpy as np

from metricore._analysis.retrieval.chosen import Metrics
from metricore._analysis.retrieval.items import ItemRows, as_row, integer_ids
from metricore._analysis.retrieval.models import by_model
from metricore._analysis.retrieval.recommenders import Evaluation, Ranked
from metricore._analysis.retrieval.report import Report
from metricore._core.errors import InvalidParameterError, check_integer
from metricore._core.inputs import Coded, Numbers, as_labels
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.containers import unwrap
from metricore._core.labels import Labels
from metricore._core.table import Table
from metricore._metricore import ranking as core


def evaluate_top_k(
    relevant: Any,
    recommended: Any,
    metrics: Metrics,
    *,
    exclude: Any = None,
    catalogue_size: int | None = None,
    sample_weight: Any = None,
    per_query: bool = False,
    absent: Literal["skip", "zero"] | None = None,
    confidence: float | None = None,
    compare: bool = False,
    method: str = "auto",
    resamples: int = 1000,
    seed: int = 0,
    correction: Literal["holm"] | None = None,
    **options: Any,
) -> Table:
    """Measures of each user's top items. Relevant items that are not among them count too.

    Dicts by user, and pandas objects by their index, are paired by user. Others go by position,
    as does pandas' default index. Give an index of small integers a name, or it may be row numbers.

    Parameters
    ----------
    relevant : sparse matrix of shape (users, items), or an entry for each user
        The grades; or each user's relevant ids, as a list, a set or a dict from ids to grades.
        The rows of a dense matrix are lists of ids too.
    recommended : array-like of shape (users, places), a dict of lists, or a dict of those by model
        Item ids, best first: integers or strings. A negative integer is an empty place, and lists
        may differ in length.
    metrics : str, Metric or a list of them
        Such as "ndcg@10", "recall@20" and "hit_rate@5". No cut-off may exceed the places.
        "coverage@10" is the share of the catalogue that is in some user's top ten.
    exclude : as ``relevant``, optional
        Items to take out of each user's list, such as those seen in training. Later ones move up.
        One that is also relevant counts as missed.
    catalogue_size : int, optional
        For coverage. By default, the number of columns of a sparse ``relevant`` or ``exclude``.
    sample_weight : array-like of shape (users,) or dict, optional
        The weight of each user.
    per_query : bool
        Give a row for each metric and user, with the user's id or position as ``query``.
    absent : {"skip", "zero"}, optional
        For a user whom ``relevant`` or a model lacks: leave them out, or give them an empty list
        there. By default that is an error.
    confidence : float, optional
        Adds an interval at this level, such as 0.95, as ``low``, ``high`` and ``method``.
    compare : bool
        Give the table of `mc.compare`: each model's difference from the first, with a paired
        interval and a p-value.
    method, resamples, seed, correction
        As in `mc.compare`. The users are the independent units. All models are scored on the same
        users.
    **options
        Such as ``empty`` and ``divide_by``, for each metric that takes them.

    Returns
    -------
    Table
        ``model`` if there are several, ``metric``, ``value``, and ``rows``: the places ranked.

    Notes
    -----
    These notes hold for `evaluate_scores` and `evaluate_embeddings` too.

    **Pairing users.** Every input with an entry for each user is paired in the same way,
    ``sample_weight`` included. A dict is taken to be by model if each of its entries has rows, and
    by user if its entries are flat.

    - If ``exclude`` lacks a user, nothing is excluded for them, and a note counts such users.
    - A repeated user is an error, unless the inputs have the same users in the same order.
    - Beside matrices of n rows, a dict or a named index may hold some of the numbers 0 to n - 1.
      Row i is then user i.
    - All of those numbers in another order are an error, since the rows could follow either order.
      Sort by user. Beside a sparse matrix, that goes for an index without a name too.
    - Any other dict beside a list or a matrix is an error. Any other pandas object goes by position
      there.
    - Integer indexes that differ and have no name are an error if one may hold row numbers, as
      after ``sort_values`` or a filter. An index may do so if it stays below ten times its length,
      and either has a 0 or has other numbers than the other index. Name each index, or pass lists.
      With ``absent``, indexes of unequal length and without a 0 are taken as users.

    **Items.**

    - A repeated item is an error in ``relevant`` and ``recommended``, and harmless in ``exclude``.
      A COO matrix adds up its repeats, as SciPy defines it.
    - A dense ``exclude`` that is mostly zeros or repeats is an error, since its rows would be read
      as ids. Pass a mask, or a matrix of grades, as a sparse matrix.
    - A note counts the items that are both relevant and excluded. To ignore them, take them out of
      ``relevant``.

    **Coverage** counts every user that is scored, whatever their weight and their relevant items.
    It has no interval, and no value for each user.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.ranking.evaluate_top_k([[7], [2, 5]], [[3, 7], [5, 9]], ["recall@2", "mrr"])
      metric  value  rows
    recall@2   0.75     4
         mrr   0.75     4
    >>> mc.ranking.evaluate_top_k({"al": [7], "bo": [2]}, {"bo": [2, 9], "al": [3, 7]}, "mrr")
    metric  value  rows
       mrr   0.75     4
    """
    evaluation = Evaluation(
        Report(per_query, confidence, compare, method, resamples, seed, correction),
        metrics,
        options,
        role="recommended",
        models=by_model(recommended, "recommended"),
        read=_as_places,
        relevant=relevant,
        exclude=exclude,
        sample_weight=sample_weight,
        absent=absent,
    )
    return evaluation.table(partial(_rank, evaluation, _catalogue_size(evaluation, catalogue_size)))


def _rank(evaluation: Evaluation, catalogue: int, model: str) -> Ranked:
    lists, rows = evaluation.matrices[model], evaluation.rows_of(model)
    if not np.array_equal(rows, np.arange(len(lists))):
        lists = _take_lists(lists, rows)
    places = lists.shape[1]
    for name, k in evaluation.cutoffs.items():
        if (k or 0) > places:
            raise ValueError(
                f"{name} looks past the {places} columns of recommended. Lower the cut-off, "
                "or pass longer lists."
            )
    results, shown, lengths, excluded_relevant = core.evaluate_top_k(
        *_in_one_numbering(evaluation.relevant, evaluation.exclude, lists),
        evaluation.weights,
        [measure.for_core() for measure in evaluation.measures],
        max((coverage.k for coverage in evaluation.coverages.values()), default=0),
    )
    for name, k in evaluation.cutoffs.items():
        if short := np.count_nonzero(lengths < (k or 0)):
            note = f"{short:,} of {len(lengths):,} lists end before the cut-off, once excluded"
            evaluation.report.note(f"{note} items are out. Pass longer lists.", model, name)
    coverages = [(_share_of(shown[:, :k], catalogue), 0) for k, _ in evaluation.coverages.values()]
    return Ranked(results, coverages, lengths, excluded_relevant)


def _catalogue_size(evaluation: Evaluation, given: int | None) -> int:
    """0 if it is unknown, and no metric needs it."""
    if given is not None:
        return check_integer("catalogue_size", given, 1)
    widths = {evaluation.relevant.width, evaluation.exclude.width} - {None}
    if evaluation.coverages and len(widths) != 1:
        raise InvalidParameterError(
            "Coverage needs the number of items that could be recommended. Pass catalogue_size."
        )
    return next(iter(widths), None) or 0


def _share_of(shown: Array, catalogue: int) -> float:
    count = int(np.count_nonzero(Labels(shown.ravel(), "recommended").classes >= 0))
    if count > catalogue:
        raise ValueError(
            f"recommended has {count:,} items, and catalogue_size is {catalogue:,}. Pass the "
            "number of all items."
        )
    return count / catalogue


def _in_one_numbering(
    relevant: ItemRows, exclude: ItemRows, lists: Numbers | Coded
) -> tuple[Any, Any, Numbers]:
    """The three as the core takes them, with integers for ids."""
    codes = {v: code for code, v in enumerate(lists.values)} if isinstance(lists, Coded) else {}

    def numbered(rows: ItemRows) -> tuple[Numbers, Numbers, Numbers]:
        if rows.width is not None:
            highest = np.max(integer_ids(lists, "recommended"), initial=-1)
            if highest >= rows.width:
                raise ValueError(
                    f"recommended has the id {highest}, and {rows.name} has {rows.width} columns. "
                    "Number the items alike in both."
                )
        if not isinstance(lists, Coded) or not len(rows.ids):
            return rows.for_core()
        if not isinstance(rows.ids, Coded) or type(rows.ids.values[0]) is not type(lists.values[0]):
            raise ValueError(
                f"{rows.name} and recommended have ids of different types. Convert one."
            )
        known = [codes.setdefault(value, len(codes)) for value in rows.ids.values]
        return rows.for_core(np.array(known)[rows.ids.codes])

    both = numbered(relevant), numbered(exclude)
    return *both, lists.codes if isinstance(lists, Coded) else integer_ids(lists, "recommended")


def _as_places(recommended: Any, name: str) -> Numbers | Coded:
    """The ids as a matrix. Lists that are shorter than others end in empty places."""
    is_list = isinstance(recommended, list | tuple)
    rows: Any = recommended if is_list else unwrap(recommended, name)
    if isinstance(rows, np.ndarray) and rows.ndim == 1:
        rows = rows.tolist()  # A table's column of lists.
    is_nested = isinstance(rows, list | tuple) and all(map(_is_ordered, rows))
    if not is_nested or len(set(map(len, rows))) < 2:
        lists = as_labels(rows, name)
        if lists.ndim != 2:
            raise ValueError(f"{name} has shape {lists.shape}. Pass a row of ids for each user.")
        return lists
    lengths = np.array([len(row) for row in rows])
    is_filled = np.arange(lengths.max()) < lengths[:, np.newaxis]
    ids = as_labels(list(itertools.chain.from_iterable(map(as_row, rows))), f"{name}, end to end,")
    if ids.ndim != 1:
        raise ValueError(f"{name} has lists within its lists. Pass the ids alone.")
    places = np.full(is_filled.shape, -1)
    places[is_filled] = ids.codes if isinstance(ids, Coded) else integer_ids(ids, name)
    return Coded(places, ids.values) if isinstance(ids, Coded) else places


def _take_lists(lists: Numbers | Coded, rows: Array) -> Numbers | Coded:
    """The row -1 gives a list of empty places."""
    ids = lists.codes if isinstance(lists, Coded) else integer_ids(lists, "recommended")
    places = np.asarray(ids)[rows].astype(np.int64)
    places[rows < 0] = -1
    return Coded(places, lists.values) if isinstance(lists, Coded) else places


def _is_ordered(row: object) -> bool:
    return isinstance(row, list | tuple) or getattr(row, "ndim", 0) == 1
