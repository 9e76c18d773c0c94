"""Many metrics, models and slices of a table in one call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from metricore._core.table import Table
from metricore._engine.run import evaluate_source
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
    period: str | Mapping[Any, str] | None = None,
    pos_label: Any = None,
    threshold: float | Sequence[float] | Mapping[Any, Any] | None = None,
    direction: str | Mapping[Any, str] = "higher",
    labels: Any = None,
    missing: Literal["raise", "drop", "keep"] = "raise",
    min_rows: int | None = None,
    confidence: float | None = None,
    cluster: Any = None,
    method: str = "auto",
    resamples: int = 1000,
    seed: int = 0,
    curves: bool = False,
    memory_limit: int | str | None = None,
) -> Table:
    """Every metric of every model, on each slice of a table.

    Metrics share their work: the threshold metrics of a model and slice come from one ordering, and
    the label metrics from one count. Where a metric is undefined its value is nan, and the table's
    notes say how often and why. Nothing is issued as a warning.

    Parameters
    ----------
    data : table, path, stream, or Dask or Spark DataFrame
        A dict of arrays, or a pandas, polars or Arrow table. Or files: a path or URL, a glob, a
        folder, a Delta table, a list of them, or `Files`. Or a stream, which is read once: a polars
        LazyFrame, a DuckDB relation, a pyarrow Dataset, anything with ``__arrow_c_stream__``, or an
        iterable of tables. Or a Spark or Dask DataFrame, or a dict of Dask arrays, which is scored
        on its cluster. The result is the same for all.
    metrics : str, Metric, or a list of them
        See `list_metrics`. A name may have options, as in "roc_auc(max_fpr=0.1)". A dict gives
        each metric a name of your own.
    y_true : column name
        Or a list of them, for several outputs or labels.
    y_pred : column name, or a list with one per model
        A model with a column per class is a list within that list, or one column of lists or
        vectors. Columns such as "p_cat" are matched to the classes by name, and others in sorted
        order. A dict gives each model a name of your own.
    sample_weight : column name, optional
    group : column name, or a list of them, optional
        The query or user within which a grouped metric, such as "ndcg@10", is computed.
    by : column name, a list of them, `cube` or `rollup`, optional
        Each combination of their values is a slice, with result rows of its own.
    period : {"day", "week", "month", "quarter"} or dict, optional
        Cuts the dates or times of ``by`` into periods, in their own time zone. Of several columns,
        it cuts those that hold dates. A dict names the columns, each with its period.
    pos_label : number, str or bool, optional
        The positive one of two classes.
    threshold : float, list or dict, optional
        For label metrics on scores: a row is predicted positive where ``score >= threshold``.
        With several labels a row, a list has a threshold for each. A dict has one for each model.
    direction : {"higher", "lower"} or dict
        Which scores point to the positive class. A dict names the models that differ from the
        default. With "lower", a row is predicted positive where ``score <= threshold``, and metrics
        of probabilities or values are an error.
    labels : list, optional
        The class of each column of a model. It also gives the order of the classes for weighted
        kappa, and resolves whether "Cat" and "cat" are one class or two.
    missing : {"raise", "drop", "keep"}
        "drop" leaves out, for all models, each row with a null or NaN in a column that is used.
        "keep" makes such cells of a ``by`` column a slice, None. Elsewhere they are an error.
    min_rows : int, optional
        Slices with fewer rows are left out, and counted in a note.
    confidence : float, optional
        Adds an interval at this level, such as 0.95, as ``low``, ``high`` and ``method``.
    cluster, method, resamples, seed
        How the intervals are found: see `compare`. They do nothing without ``confidence``.
    curves : bool
        For `Table.to_html`: also counts the positives and traces each score's ROC, precision-recall
        and calibration curves, in the same pass. That keeps the scores, as AUC does.
    memory_limit : int or str, optional
        In bytes, or such as "1GB"; by default half of the machine's memory. Files that need more
        are streamed, and what must be kept of the rows of files and streams goes to temporary
        files. Metrics such as silhouette, and the bootstrap of those that order the rows, need all
        rows at once, and raise MemoryError if those do not fit. It has no effect on a table that is
        in memory already, nor on a cluster's workers, as a note then says.

    Returns
    -------
    Table
        The ``by`` columns, ``model``, ``metric``, ``value`` and ``rows``, sorted by ``by``, and
        then in the given order of the models and metrics. A metric with ``average=None`` has a row
        for each class, which a column ``class`` names.

    Examples
    --------
    >>> import metricore as mc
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
        period=period,
        cluster=cluster,
        pos_label=pos_label,
        threshold=threshold,
        direction=direction,
        labels=labels,
        missing=missing,
        min_rows=min_rows,
        has_intervals=confidence is not None,
        curves=curves,
    )
    if confidence is None:
        return evaluate_source(open_source(data), request, memory_limit)
    from metricore._analysis.intervals.choice import checked_settings
    from metricore._analysis.intervals.inference import infer

    settings = checked_settings(confidence, method, resamples, seed)
    found = infer(open_source(data), request, memory_limit, settings, is_paired=False)
    return value_table(
        found.inputs, found.values, low=found.low, high=found.high, method=found.methods
    )
