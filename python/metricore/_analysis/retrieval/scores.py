"""Each user's ranking of the whole catalogue, from a matrix of scores."""

from __future__ import annotations

from typing import Any, Literal

from metricore._analysis.retrieval.catalogue import Catalogue, rank_catalogue, require_matrix
from metricore._analysis.retrieval.chosen import Metrics
from metricore._analysis.retrieval.models import argument_of, by_model
from metricore._analysis.retrieval.recommenders import Evaluation, Ranked
from metricore._analysis.retrieval.report import Report
from metricore._core.columns import Column
from metricore._core.inputs import as_scores
from metricore._core.inputs.containers import column_names, is_a
from metricore._core.labels import is_sparse, numbers_of
from metricore._core.table import Table


def evaluate_scores(
    relevant: Any,
    scores: Any,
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
    """Measures of each user's ranking of all items, from a score for each user and item.

    Nothing is sampled, and the matrix is neither sorted nor changed. `evaluate_top_k` describes how
    users are paired.

    Parameters
    ----------
    relevant : sparse matrix of shape (users, items), or an entry for each user
        The grades; or each user's relevant items, as a list, a set or a dict from items to grades.
        An item is the number of its column in ``scores``, or that column's name in a table. The
        columns of a sparse matrix always go by position. A relevant or excluded item that has no
        score is an error.
    scores : array-like of shape (users, items), a dict of rows by user, or a dict of those by model
        Higher is better. NaN is an error that names the user and the item, even if that item is
        excluded. -inf ranks last but stays in the list: use ``exclude`` to remove an item.
    metrics : str, Metric or a list of them
        Such as "ndcg@10", "recall@20", "mrr" and "coverage@10".
    exclude : as ``relevant``, optional
        Items that are left out of each user's ranking, such as those seen in training. One that is
        also relevant counts as missed.
    sample_weight, per_query, absent, confidence, compare, method, resamples, seed, correction
        As for `evaluate_top_k`.
    **options
        Such as ``ties`` and ``empty``, for each metric that takes them.

    Returns
    -------
    Table
        As from `evaluate_top_k`. ``rows`` counts the pairs of a user and an item that were ranked.

    Notes
    -----
    **Ties.** By default a measure is the mean over all orders of equal scores, so a model that
    gives all items one score does as well as chance. ``ties="input"`` puts the earlier item first.
    "document" is an error where different grades tie.

    **Coverage.** The catalogue is all columns of ``scores``. Where equal scores lie across rank k,
    coverage is the exact mean over all their orders, drawn for each user independently. With
    ``ties="input"``, the earlier items are shown. A note counts those users.

    **Speed and memory.** A NumPy array or a CPU tensor is read in place, and is several times
    quicker in C order. A tensor on a GPU is copied to the host, and one of bfloat16 to float32. A
    measure with a cut-off reads most scores only once. One without, such as "mrr", is slower, and
    takes up to about 100 bytes an item on each thread. So does a tie of most of the catalogue.

    Examples
    --------
    >>> import metricore as mc
    >>> scores = [[0.9, 0.8, 0.1, 0.4], [0.2, 0.7, 0.6, 0.3]]
    >>> mc.ranking.evaluate_scores([[1], [2]], scores, ["mrr", "coverage@1"], exclude=[[0], []])
        metric  value  rows
           mrr   0.75     7
    coverage@1   0.25     7
    """
    models = by_model(scores, "scores")
    evaluation = Evaluation(
        Report(per_query, confidence, compare, method, resamples, seed, correction),
        metrics,
        options,
        role="scores",
        models=models,
        read=_as_score_matrix,
        relevant=relevant,
        exclude=exclude,
        sample_weight=sample_weight,
        absent=absent,
    )
    catalogue = Catalogue.common_to(
        Catalogue.of(argument_of("scores", model), matrix.shape[1], column_names(models[model]))
        for model, matrix in evaluation.matrices.items()
    )

    def rank(model: str) -> Ranked:
        matrix, rows = numbers_of(evaluation.matrices[model]), evaluation.rows_of(model)
        return rank_catalogue(evaluation, catalogue, lambda own: own.add(0, matrix, rows, None))

    return evaluation.table(rank, catalogue.ids)


def _as_score_matrix(scores: Any, name: str) -> Column:
    if is_sparse(scores):
        raise ValueError(f"{name} is sparse. Pass a dense matrix, with a score for every item.")
    rows = scores if isinstance(scores, list | tuple) else ()
    if any(is_a(row, "pandas", "Series") for row in rows):
        raise ValueError(
            f"{name} has a Series for a user, whose index would not be read. Pass a DataFrame "
            "with a row for each user."
        )
    matrix = as_scores(scores, name)
    require_matrix(matrix, name, "users by items")
    return matrix
