"""Each user's ranking of the whole catalogue, from the dot products of embeddings."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import numpy as np

from metricore import _metricore
from metricore._analysis.retrieval.catalogue import Catalogue, rank_catalogue, require_matrix
from metricore._analysis.retrieval.chosen import Metrics
from metricore._analysis.retrieval.models import argument_of, by_model
from metricore._analysis.retrieval.recommenders import Evaluation, Ranked, require_no_id_column
from metricore._analysis.retrieval.report import Report
from metricore._analysis.retrieval.users import without_keys
from metricore._core.inputs import as_numbers
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.containers import is_a
from metricore._core.labels import is_sparse
from metricore._core.table import Table

_ITEM_COLUMN = re.compile(r"(item|product|movie)?[ _]?(id|idx)|item", re.IGNORECASE)

# The scores of a block should still be in the last-level cache when they are ranked.
_BLOCK_BYTES = 12 << 20

# BLAS packs all items anew for each block. With fewer users, that would take much of its time.
_AMPLE_USERS = 128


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

    Items with equal embeddings tie exactly. `evaluate_top_k` describes the other parameters.

    Parameters
    ----------
    relevant, exclude : sparse matrix of shape (users, items), or an entry for each user
        As for `evaluate_scores`. An item is the number of its row in ``items``, or its key there.
    users : array-like of shape (users, dimensions), a dict of rows by user, or `Models`
    items : array-like of shape (items, dimensions), a dict of rows by item, or `Models`
        Several models may share either of the two. The products are in float32, unless one of the
        two has a type that float32 does not hold.
    metrics : str, Metric or a list of them
        Such as "ndcg@10", "recall@20", "mrr" and "coverage@10".

    Examples
    --------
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
        _, vectors = read[model if model in read else ""]
        factors = _in_one_type(np.asarray(evaluation.matrices[model]), vectors)
        blocks = _products(*factors, evaluation.rows_of(model))
        return rank_catalogue(evaluation, catalogue, blocks, _duplicates(factors[1]))

    return evaluation.table(rank, catalogue.ids)


def _common_models(of_users: Mapping[str, Any], of_items: Mapping[str, Any]) -> list[str]:
    if "" not in of_users and "" not in of_items and of_users.keys() != of_items.keys():
        raise ValueError(
            f"users has the models {[*of_users]}, and items has {[*of_items]}. Name them alike."
        )
    return [*(of_items if "" in of_users else of_users)]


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


def _in_one_type(users: Array, items: Array) -> tuple[Array, Array]:
    """As BLAS takes them."""
    dimensions = users.shape[1]
    if items.shape[1] != dimensions:
        raise ValueError(
            f"users has shape {users.shape}, and items has shape {items.shape}. Pass embeddings "
            "of one length, with a row for each user and for each item."
        )
    dtype = np.result_type(users, items, np.float32)
    users, items = (np.ascontiguousarray(own, dtype) for own in (users, items))
    peaks = [max(float(own.max()), -float(own.min())) for own in (users, items)]
    if peaks[0] * peaks[1] * dimensions > float(np.finfo(dtype).max):
        raise ValueError(
            f"users and items have values of up to {peaks[0]:.3g} and {peaks[1]:.3g}, whose "
            f"products may overflow {dtype}. Scale them down."
        )
    return users, items


def _products(users: Array, items: Array, rows: Array | None) -> Iterator[tuple[Array, Array]]:
    """Blocks for `rank_catalogue`, each in the memory of the one before."""
    rows = np.arange(len(users)) if rows is None else rows
    in_cache = _BLOCK_BYTES // (len(items) * items.itemsize)
    # With no more users than dimensions, a block is no larger than the items' embeddings.
    step = max(in_cache, min(_AMPLE_USERS, items.shape[1]))
    block = np.empty((min(step, len(rows)), len(items)), items.dtype)
    for first in range(0, len(rows), step):
        own = rows[first : first + step]
        scores = np.matmul(users[own], items.T, out=block[: len(own)])
        yield scores, np.where(own < 0, -1, np.arange(len(own)))


def _duplicates(items: Array) -> Array:
    """A row for each item whose embedding came before: that item, and the first that has it.

    BLAS rounds the edges of a matrix in another way than the rest, which would break their ties.
    """
    # Only items that share the sum of a few values with another can be duplicates.
    sums = np.zeros(len(items))
    for column in items.T[:: math.ceil(items.shape[1] / 3)]:
        sums += column
    ordered = np.sort(sums)
    shared = np.append(ordered[1:][ordered[1:] == ordered[:-1]], np.nan)
    suspects = np.flatnonzero(shared[np.searchsorted(shared, sums)] == sums)
    vectors = items[suspects] + 0  # As bytes, -0.0 would differ from 0.0.
    as_bytes = vectors.view(f"V{items.shape[1] * items.itemsize}").ravel()
    _, firsts, codes = np.unique(as_bytes, return_index=True, return_inverse=True)
    pairs = np.stack([suspects, suspects[firsts[codes]]], axis=1)
    duplicates: Array = pairs[pairs[:, 0] != pairs[:, 1]]
    return duplicates
