"""Many metrics, models and slices of a table in one call."""

from __future__ import annotations

from typing import Any, Literal

from metricore._core.table import Table
from metricore._engine.run import evaluate_source, in_memory
from metricore._engine.tables.notes import value_table
from metricore._engine.tables.request import Request
from metricore._sources.opening import open_source


def evaluate(
    data: Any,
    metrics: Any,
    *,
    y_true: Any,
    y_pred: Any,
    sample_weight: Any = None,
    group: Any = None,
    by: Any = None,
    pos_label: Any = None,
    threshold: float | None = None,
    labels: Any = None,
    missing: Literal["raise", "drop"] = "raise",
    confidence: float | None = None,
    cluster: Any = None,
    method: str = "auto",
    resamples: int = 1000,
    seed: int = 0,
    memory_limit: int | str | None = None,
) -> Table:
    """Every metric of every model, on each slice of a table.

    Metrics share their work: the threshold metrics of a model and slice come from one ordering, and
    the label metrics from one count. Where a metric is undefined its value is nan, and the table's
    notes say how often and why. Nothing is issued as a warning.

    Parameters
    ----------
    data : table, path or Dask collection
        A dict of arrays, or a pandas, polars or Arrow table. Or Parquet, Arrow or CSV files: a
        path, a glob, a folder, a list of them, or `Files`. Or a Dask DataFrame or a dict of Dask
        arrays, which is computed on the current scheduler. The result is the same for all.
    metrics : str, Metric, or a list of them
        See `list_metrics`. A dict gives each a name of your own.
    y_true : column name
        Or a list of them, for several outputs or labels.
    y_pred : column name, or a list with one per model
        A model with a column per class is a list within that list. Columns such as "p_cat" are
        matched to the classes by name, and others in sorted order. A dict gives each model a name
        of your own.
    sample_weight : column name, optional
    group : column name, optional
        The query or user within which a grouped metric, such as "ndcg@10", is computed.
    by : column name, or a list of them, optional
        Each combination of their values is a slice, with result rows of its own.
    pos_label : number, str or bool, optional
        The positive one of two classes.
    threshold : float, optional
        For label metrics on scores: a row is predicted positive where ``score >= threshold``.
    labels : list, optional
        The class of each column of a model. It also gives the order of the classes for weighted
        kappa, and resolves whether "Cat" and "cat" are one class or two.
    missing : {"raise", "drop"}
        "drop" leaves out, for all models, each row with a null or NaN in a column that is used.
    confidence : float, optional
        Adds an interval at this level, such as 0.95, as ``low``, ``high`` and ``method``.
    cluster, method, resamples, seed
        How the intervals are found: see `compare`. They do nothing without ``confidence``.
    memory_limit : int or str, optional
        In bytes, or such as "1GB"; by default half of the machine's memory. Files that need more
        are streamed, and what must be kept of their rows goes to temporary files. Intervals and
        metrics such as silhouette need all rows, and raise MemoryError if those do not fit. It has
        no effect on a table that is in memory already, nor on Dask's workers, as a note then says.

    Returns
    -------
    Table
        The ``by`` columns, ``model``, ``metric``, ``value`` and ``rows``, sorted by ``by``, and
        then in the given order of the models and metrics. A metric with ``average=None`` has a row
        for each class, which a column ``class`` names.

    Examples
    --------
    >>> data = {
    ...     "day": [1, 1, 1, 2, 2, 2],
    ...     "click": [0, 1, 0, 1, 1, 0],
    ...     "score": [0.25, 0.75, 0.5, 0.25, 1.0, 0.5],
    ... }
    >>> metrics = ["auc", "recall"]
    >>> mc.evaluate(data, metrics, y_true="click", y_pred="score", by="day", threshold=0.5)
    day  model  metric  value  rows
      1  score     auc      1     3
      1  score  recall      1     3
      2  score     auc    0.5     3
      2  score  recall    0.5     3
    """
    request = Request(
        metrics,
        y_true=y_true,
        y_pred=y_pred,
        sample_weight=sample_weight,
        group=group,
        by=by,
        cluster=cluster,
        pos_label=pos_label,
        threshold=threshold,
        labels=labels,
        missing=missing,
    )
    if confidence is None:
        return evaluate_source(open_source(data), request, memory_limit)
    from metricore._analysis.intervals.inference import values_with_intervals

    with in_memory(open_source(data), request, memory_limit, "confidence=") as inputs:
        values, intervals = values_with_intervals(inputs, confidence, method, resamples, seed)
        return value_table(inputs, values, inputs.slices.sizes(), **intervals)
