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
    """Each model's difference from a baseline, with a paired interval and a two-sided p-value.

    Too few rows, no variance or a single cluster gives nan and a note, never a small p-value.

    Parameters
    ----------
    data, metrics, y_true, group, by, period, pos_label, threshold, direction
        As in `evaluate`.
    labels, missing, min_rows, memory_limit
        Likewise.
    y_pred : list or dict of two or more models
        As in `evaluate`. The first is the baseline.
    sample_weight : column name, optional
        How much a row matters, 0 or more. It is still one observation, whatever its weight.
    confidence : float
        That of the intervals. None stands for the default.
    cluster : column name, or a list of them, optional
        Rows that share its value, such as a user's, are not taken as independent. By default
        it is ``group``.
    method : {"auto", "binomial", "score", "delong", "beta", "t-test", "permutation", "bootstrap"}
        "auto" is "binomial" for a proportion, which is the exact interval and McNemar's exact test;
        "score" for AUC and Gini; for another mean over rows or groups, "beta" in `evaluate` and
        "t-test" here; and "bootstrap" for the rest. "delong" gives the figures of R's pROC, and
        "permutation" is for two models' means. Metrics that a method cannot serve keep their usual
        one, unless it serves none.
    resamples, seed : int
        For the bootstrap and the permutation test. A seed gives the same result on any number of
        threads.
    correction : {None, "holm"}
        "holm" adjusts ``p_value`` for all tests of the table, and adds ``raw_p_value``.
    curves : bool
        As in `evaluate`.

    Returns
    -------
    Table
        The ``by`` columns, ``model``, ``baseline``, ``metric``, ``difference`` (model - baseline),
        ``low``, ``high``, ``p_value`` and ``method``.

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
