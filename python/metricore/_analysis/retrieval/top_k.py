"""A recommender's lists of item ids against each user's relevant items."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Mapping
from typing import Any, Literal

import numpy as np

from metricore._analysis.retrieval.chosen import Metrics, chosen_metrics, measures_of
from metricore._analysis.retrieval.report import Report
from metricore._analysis.retrieval.users import pair_users, without_keys
from metricore._core.errors import check_choice
from metricore._core.inputs import Coded, Numbers, as_labels, as_numbers, as_weights
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.containers import column_names, unwrap
from metricore._core.inputs.dask_columns import computed, is_dask_collection
from metricore._core.inputs.sparse import as_rows
from metricore._core.labels import is_sparse
from metricore._core.table import Table
from metricore._metricore import ranking as core
from metricore._statistics.grouped.measure import Outcome

_USER_COLUMN = re.compile(r"(user|customer|query)[ _]?(id|idx)?|[uq]id", re.IGNORECASE)

_ONE_SIDED = {"skip": "were left out", "zero": "have an empty list on the other"}


def evaluate_top_k(
    relevant: Any,
    recommended: Any,
    metrics: Metrics,
    *,
    sample_weight: Any = None,
    per_query: bool = False,
    absent: Literal["skip", "zero"] | None = None,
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
    recommended : array-like of shape (users, places), or a dict of lists
        Item ids, best first: integers or strings. A negative integer is an empty place, and lists
        may differ in length.
    metrics : str, Metric or a list of them
        Such as "ndcg@10", "recall@20" and "hit_rate@5". No cut-off may exceed the places.
    sample_weight : array-like of shape (users,) or dict, optional
    per_query : bool
        Give a row for each metric and user, with the user's id or position as ``query``.
    absent : {"skip", "zero"}, optional
        For a user whom only one of the two has: leave them out, or give them an empty list in the
        other. By default that is an error.
    **options
        Such as ``empty`` and ``divide_by``, for each metric that takes them.

    Examples
    --------
    >>> mc.ranking.evaluate_top_k([[7], [2, 5]], [[3, 7], [5, 9]], ["recall@2", "mrr"])
      metric  value  rows
    recall@2   0.75     4
         mrr   0.75     4
    >>> mc.ranking.evaluate_top_k({"al": [7], "bo": [2]}, {"bo": [2, 9], "al": [3, 7]}, "mrr")
    metric  value  rows
       mrr   0.75     4
    """
    report = Report(per_query)
    chosen = chosen_metrics(metrics, options)
    measures = measures_of(chosen)
    check_choice("absent", absent, (None, *_ONE_SIDED))
    inputs = {"relevant": relevant, "recommended": recommended, "sample_weight": sample_weight}
    inputs = {n: computed(v, n) if is_dask_collection(v) else v for n, v in inputs.items()}
    if column_names(inputs["relevant"]) is not None:
        raise ValueError("relevant is a table. Pass one column, with a list of ids for each user.")
    pairing = pair_users(inputs, absent)
    relevant, recommended, sample_weight = map(without_keys, inputs.values())
    lists, weights = _as_places(recommended), as_weights(sample_weight)
    if lists.ndim != 2:
        raise ValueError(f"recommended has shape {lists.shape}. Pass a row of ids for each user.")
    if rows := pairing.rows:
        entries = [*relevant, ()]
        relevant = [entries[row] for row in rows["relevant"]]
        lists = _take_lists(lists, np.array(rows["recommended"]))
        weights = None if weights is None else np.asarray(weights)[rows["sample_weight"]]
    if absent and pairing.one_sided:
        report.note(f"{pairing.one_sided:,} users are on one side only, and {_ONE_SIDED[absent]}.")
    users, places = lists.shape
    for name, measure in zip(chosen, measures, strict=True):
        if (measure.k or 0) > places:
            raise ValueError(
                f"{name} looks past the {places} columns of recommended. Lower the cut-off, "
                "or pass longer lists."
            )
    read = _from_sparse if is_sparse(relevant) else _from_collections
    fields = [measure.for_core() for measure in measures]
    try:
        results = core.evaluate_top_k(*read(relevant, lists), weights, fields)
    except ValueError as error:
        if not pairing.rows:
            raise
        raise ValueError(f"{error} Rows count the scored users in recommended's order.") from None
    shown_weights = np.ones(users) if weights is None else np.ravel(weights).astype(float)
    for name, measure, result in zip(chosen, measures, results, strict=True):
        outcome = Outcome(measure, *result)
        report.add(
            name, outcome, pairing.users or range(users), np.full(users, places), shown_weights
        )
    return report.table()


def _as_places(recommended: Any) -> Numbers | Coded:
    """The ids as a matrix. Lists that are shorter than others end in empty places."""
    for column in column_names(recommended) or ():
        if isinstance(column, str) and _USER_COLUMN.fullmatch(column):
            raise ValueError(
                f"recommended has the column {column!r}, which would be read as items. Make it the "
                "index of a pandas DataFrame, or leave it out."
            )
    is_list = isinstance(recommended, list | tuple)
    rows: Any = recommended if is_list else unwrap(recommended, "recommended")
    if isinstance(rows, np.ndarray) and rows.ndim == 1:
        rows = rows.tolist()  # A table's column of lists.
    is_nested = isinstance(rows, list | tuple) and all(map(_is_ordered, rows))
    if not is_nested or len(set(map(len, rows))) < 2:
        return as_labels(rows, "recommended")
    lengths = np.array([len(row) for row in rows])
    is_filled = np.arange(lengths.max()) < lengths[:, np.newaxis]
    ids = as_labels(list(itertools.chain.from_iterable(rows)), "recommended, end to end,")
    if ids.ndim != 1:
        raise ValueError("recommended has lists within its lists. Pass the ids alone.")
    places = np.full(is_filled.shape, -1)
    places[is_filled] = ids.codes if isinstance(ids, Coded) else _integer_ids(ids, "recommended")
    return Coded(places, ids.values) if isinstance(ids, Coded) else places


def _take_lists(lists: Numbers | Coded, rows: Array) -> Numbers | Coded:
    """The row -1 gives a list of empty places."""
    ids = lists.codes if isinstance(lists, Coded) else _integer_ids(lists, "recommended")
    places = np.asarray(ids)[rows].astype(np.int64)
    places[rows < 0] = -1
    return Coded(places, lists.values) if isinstance(lists, Coded) else places


def _from_sparse(relevant: Any, lists: Numbers | Coded) -> tuple[Array, Numbers, Numbers, Numbers]:
    if relevant.ndim != 2:
        raise ValueError(f"relevant has shape {relevant.shape}. Pass a row for each user.")
    rows, ids = as_rows(relevant, "relevant"), _integer_ids(lists, "recommended")
    if (highest := np.max(ids, initial=-1)) >= rows.shape[1]:
        raise ValueError(
            f"recommended has the id {highest}, and relevant has {rows.shape[1]} columns. Number "
            "the items alike in both."
        )
    return rows.indptr, rows.indices, as_numbers(rows.data, "relevant"), ids


def _from_collections(
    relevant: Any, lists: Numbers | Coded
) -> tuple[Array, Numbers, Numbers, Numbers]:
    # The columns of Arrow and polars have their own types of list.
    convert = getattr(relevant, "to_pylist", None) or getattr(relevant, "to_list", None)
    users = convert() if convert else relevant
    if not _is_collection(users) or isinstance(users, set | frozenset):
        raise ValueError("relevant must be a sparse matrix, or a list in the order of the users.")
    if not all(map(_is_collection, {type(user): user for user in users}.values())):
        row = next(row for row, user in enumerate(users) if not _is_collection(user))
        raise ValueError(f"relevant has no list at row {row}. Pass a list of ids for each user.")
    starts = np.cumsum([0, *map(len, users)])
    flat = list(itertools.chain.from_iterable(users))
    grades: Numbers = np.ones(len(flat))
    if any(issubclass(kind, Mapping) for kind in set(map(type, users))):
        each = (user.values() if isinstance(user, Mapping) else [1] * len(user) for user in users)
        grades = as_numbers(list(itertools.chain.from_iterable(each)), "relevant")
    items = as_labels(flat, "relevant") if flat else np.empty(0, np.int64)
    if not isinstance(lists, Coded):
        return starts, _integer_ids(items, "relevant"), grades, _integer_ids(lists, "recommended")
    if isinstance(items, Coded) and type(items.values[0]) is type(lists.values[0]):
        codes = {value: code for code, value in enumerate(lists.values)}
        items = np.array([codes.setdefault(v, len(codes)) for v in items.values])[items.codes]
    elif flat:
        raise ValueError("relevant and recommended have ids of different types. Convert one.")
    return starts, np.asarray(items), grades, lists.codes


def _is_ordered(row: object) -> bool:
    return isinstance(row, list | tuple) or (isinstance(row, np.ndarray) and row.ndim == 1)


def _is_collection(value: object) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes)


def _integer_ids(ids: Numbers | Coded, name: str) -> Numbers:
    if isinstance(ids, Coded) or ids.dtype.kind not in "iu":
        found = "text" if isinstance(ids, Coded) else ids.dtype
        raise ValueError(
            f"{name} holds {found}. Pass integer ids in both inputs, or strings in both."
        )
    if ids.dtype.kind == "u" and np.max(ids, initial=0) >= np.uint64(2**63):
        raise ValueError(f"{name} has ids of 2**63 or more. Number the items, or pass strings.")
    return ids
