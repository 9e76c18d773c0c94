"""Whether models differ, on each slice of a table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from metricore._analysis.intervals.choice import checked_settings
from metricore._analysis.intervals.inference import infer
from metricore._core.errors import check_choice, raise_bad_parameter
from metricore._core.table import Table
from metricore._engine.tables.request import Request
from metricore._sources.opening import open_source


def compare(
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
    confidence: float | None = 0.95,
    cluster: Any = None,
    method: str = "auto",
    resamples: int = 1000,
    seed: int = 0,
    correction: Literal["holm"] | None = None,
    curves: bool = False,
    memory_limit: int | str | None = None,
) -> Table:
    """Test each model against a baseline, with a paired interval and a two-sided p-value.

    Too few rows, no variance or a single cluster gives nan and a note, never a small p-value.

    Parameters
    ----------
    data, metrics, y_true
        As in `evaluate`.
    y_pred : list or dict of two or more models
        As in `evaluate`. The first is the baseline.
    sample_weight : column name, optional
        How much a row matters. Each row is still one observation, so scaling all weights changes
        nothing. A row of weight 0 does not count, and a negative weight is an error.
    group, by, period, pos_label, threshold, direction, labels, missing, min_rows
        As in `evaluate`.
    confidence : float
        The level of the intervals. None stands for the default.
    cluster : column name, or a list of them, optional
        Rows that share its value, such as a user's, are not taken as independent. By default it is
        ``group``, for every metric of the table. For a grouped metric such as "ndcg@10", each group
        must lie within one cluster.
    method : {"auto", "binomial", "score", "delong", "beta", "t-test", "permutation", "bootstrap"}
        "auto" picks the first of these that serves a metric. A method that you name applies to the
        metrics that it serves, and must serve at least one. The others keep their usual method.

        - "binomial", for proportions: the Clopper-Pearson interval and McNemar's exact test.
        - "score", for AUC and Gini of two classes, without ``max_fpr``.
        - "delong", for the same. It gives the figures of R's pROC.
        - "beta", in `evaluate` only: for means over rows or groups, RMSE and RMSLE.
        - "t-test", for means over rows or groups.
        - "permutation", here only: for the same means.
        - "bootstrap", for every metric that can have an interval.
    resamples : int
        For the bootstrap and the permutation test, up to 10,000,000. A bootstrap p-value is never
        below ``2 / (resamples + 1)``.
    seed : int
        A seed gives the same result on any CPU and any number of threads.
    correction : {None, "holm"}
        "holm" adjusts ``p_value`` over all slices, models and metrics of the table, and adds the
        unadjusted ``raw_p_value``. Intervals are not adjusted.
    curves, memory_limit
        As in `evaluate`.

    Returns
    -------
    EvaluationTable
        The ``by`` columns, ``model``, ``baseline``, ``metric``, ``difference`` (model - baseline),
        ``low``, ``high``, ``p_value`` and ``method``. An interval is cut off at what the metric's
        range allows.

    See Also
    --------
    evaluate : Each model's own value, with its interval.
    metricore.stats.delong : DeLong's test on arrays.

    Notes
    -----
    The manual's page "Interval methods" has the formulas, the measured coverage, and the cases that
    have no answer.

    **Large data.** Files and streams are loaded if their columns take up to a quarter of
    ``memory_limit``. Otherwise the rows wait on disk, at 16 more bytes each, or with a cluster's
    workers. Intervals and p-values equal those in memory, apart from rounding. The same holds for
    ``confidence`` in `evaluate`.

    - "score" and "delong" shuffle the rows by ranges of scores, and shuffle them again to pair
      models or to join clusters.
    - "binomial", "beta", "t-test", "permutation", and the bootstrap of a mean or of a bounded
      metric such as F1, take one more pass. A seed gives the same draws as in memory.
    - The bootstrap of an ordered or gathered metric, such as average precision, loads each slice
      whole. The largest must fit in a quarter of ``memory_limit``.
    - With ``cluster`` or ``group``, rows that are not loaded are resampled by their id, and not by
      the id's rank. That acts like another seed, and does not depend on how the rows are split or
      ordered. A Dask collection that fits is loaded, to keep the draws.
    - The rows of one cluster are in memory together. From files and streams, one that takes more
      than 16 MB and a quarter of the limit raises MemoryError.

    Examples
    --------
    >>> import metricore as mc
    >>> data = {"y": [1, 1, 1, 1, 0, 0, 0], "a": [6, 8, 2, 4, 7, 3, 4], "b": [9, 7, 5, 3, 5, 4, 1]}
    >>> mc.compare(data, "auc", y_true="y", y_pred=["a", "b"])
    model  baseline  metric  difference        low  high  p_value  method
        b         a     auc        0.25  -0.923266     1  0.43092   score
    Note: Intervals are at 95% confidence.
    """
    check_choice("correction", correction, (None, "holm"))
    settings = checked_settings(0.95 if confidence is None else confidence, method, resamples, seed)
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
        has_intervals=True,
        curves=curves,
    )
    baseline, *others = request.models
    if not others:
        raise_bad_parameter("y_pred", y_pred, "two models or more, with the baseline first")

    found = infer(open_source(data), request, memory_limit, settings, is_paired=True)
    columns = {
        "baseline": np.fromiter([baseline], object),
        **found.inputs.metric_columns(),
        **found.test_columns(correction),
    }
    return found.inputs.table(others, columns)
