"""Each user's ranking of the whole catalogue, from the dot products of embeddings."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import partial
from typing import Any, Literal

import numpy as np

from metricore import _metricore
from metricore._analysis.retrieval.catalogue import Catalogue, rank_catalogue, require_matrix
from metricore._analysis.retrieval.chosen import Metrics
from metricore._analysis.retrieval.models import argument_of, by_model
from metricore._analysis.retrieval.products import add_products, duplicates, in_one_type
from metricore._analysis.retrieval.recommenders import Evaluation, Ranked, require_no_id_column
from metricore._analysis.retrieval.report import Report
from metricore._analysis.retrieval.users import without_keys
from metricore._core.inputs import as_numbers
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.containers import column_names, is_a
from metricore._core.labels import is_sparse
from metricore._core.table import Table

_ITEM_COLUMN = re.compile(r"(item|product|movie)?[ _]?(id|idx)|item", re.IGNORECASE)


def evaluate_embeddings(
    relevant: Any,
    users: Any,
    items: Any,
    metrics: Metrics,
    *,
    exclude: Any = None,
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
    """`evaluate_scores` of ``users @ items.T``, without ever holding that matrix.

    Items with equal embeddings tie exactly.

    Parameters
    ----------
    relevant, exclude : sparse matrix of shape (users, items), or an entry for each user
        As for `evaluate_scores`. An item is the number of its row in ``items``, or its key there.
    users : array-like of shape (users, dimensions), or a dict of rows by user
    items : array-like of shape (items, dimensions), or a dict of rows by item
        For several models, either or both are a dict of those by name. The products are in
        float32, unless one of the two has a type that float32 does not hold.
    metrics : str, Metric or a list of them
        Such as "ndcg@10", "recall@20", "mrr" and "coverage@10".
    sample_weight, per_query, absent, confidence, compare, method, resamples, seed, correction
        As for `evaluate_top_k`.
    **options
        Such as ``ties`` and ``empty``, for each metric that takes them.

    Returns
    -------
    Table
        As from `evaluate_scores`. The catalogue for coverage is all rows of ``items``.

    Notes
    -----
    If both ``users`` and ``items`` are dicts of models, they need the same names. The index of a
    pandas ``items`` holds the items' ids.

    Half precision is multiplied in float32 too. An input of float64, or of integers of 32 bits or
    more, makes the products float64. Scores are as NumPy's matrix product rounds them, so their
    last bit can depend on the BLAS library, its threads and the number of users.

    Each thread works on a block of users of about 8 MiB. Blocks grow with a large catalogue, to the
    size of ``items`` at most. Where they would take over 256 MiB in all, the threads share one.
    BLAS is limited to one thread, in the whole process, until the call ends.

    Examples
    --------
    >>> import metricore as mc
    >>> users = {"al": [1.0, 0.0], "bo": [0.0, 1.0]}
    >>> items = {"jazz": [0.9, 0.1], "folk": [0.5, 0.4], "rock": [0.2, 0.8]}
    >>> relevant = {"bo": ["rock"], "al": ["folk"]}
    >>> mc.ranking.evaluate_embeddings(relevant, users, items, "mrr", per_query=True)
    query  metric  value  rows  weight
       al     mrr    0.5     3       1
       bo     mrr      1     3       1
    """
    of_users, of_items = by_model(users, "users"), by_model(items, "items")
    models = _common_models(of_users, of_items)
    evaluation = Evaluation(
        Report(per_query, confidence, compare, method, resamples, seed, correction),
        metrics,
        options,
        role="users",
        models={model: of_users.get(model, users) for model in models},
        read=_as_embeddings,
        relevant=relevant,
        exclude=exclude,
        sample_weight=sample_weight,
        absent=absent,
    )
    read = {model: _read_items(own, argument_of("items", model)) for model, own in of_items.items()}
    catalogue = Catalogue.common_to(own for own, _ in read.values())

    def rank(model: str) -> Ranked:
        _require_same_dimensions(of_users.get(model, users), of_items.get(model, items))
        _, vectors = read[model if model in read else ""]
        factors = in_one_type(np.asarray(evaluation.matrices[model]), vectors)
        add_scores = partial(add_products, *factors, evaluation.rows_of(model))
        return rank_catalogue(evaluation, catalogue, add_scores, duplicates(factors[1]))

    return evaluation.table(rank, catalogue.ids)


def _common_models(of_users: Mapping[str, Any], of_items: Mapping[str, Any]) -> list[str]:
    if "" not in of_users and "" not in of_items and of_users.keys() != of_items.keys():
        raise ValueError(
            f"users has the models {[*of_users]}, and items has {[*of_items]}. Name them alike."
        )
    return [*(of_items if "" in of_users else of_users)]


def _require_same_dimensions(users: Any, items: Any) -> None:
    first, second = (column_names(table) or [] for table in (users, items))
    if first != second and {*first} == {*second}:
        raise ValueError(
            "users and items have their columns in different orders. Order them alike."
        )


def _as_embeddings(given: Any, name: str) -> Array:
    if is_sparse(given):
        raise ValueError(f"{name} is sparse. Pass a dense matrix of embeddings.")
    vectors = np.asarray(as_numbers(given, name))
    require_matrix(vectors, name, "embeddings, one in each row")
    _metricore.require_finite(vectors, name)
    return vectors


def _read_items(given: Any, name: str) -> tuple[Catalogue, Array]:
    require_no_id_column(given, name, _ITEM_COLUMN)
    vectors = _as_embeddings(without_keys(given), name)
    ids = [*given] if isinstance(given, Mapping) else None
    ids = given.index.tolist() if is_a(given, "pandas", "Series", "DataFrame") else ids
    return Catalogue.of(name, len(vectors), ids), vectors
