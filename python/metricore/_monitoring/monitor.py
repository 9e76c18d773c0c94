"""`monitor`: the public function."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from metricore._monitoring.result import MonitorTable


def monitor(
    data: Any,
    baseline: Any,
    *,
    by: str,
    y_pred: str | Sequence[str],
    y_true: str | None = None,
    period: str | None = None,
    variables: str | Sequence[str] | None = None,
    flags: str | Sequence[str] = (),
    threshold: float | None = None,
    pos_label: Any = None,
    higher_is_safer: bool = False,
    task: str | None = None,
    lift_bins: int = 10,
    psi_limits: tuple[float, float] = (0.1, 0.25),
    floor: float = 1e-4,
    memory_limit: int | str | None = None,
) -> MonitorTable:
    """Drift from a baseline, and performance where labels have arrived, for each period.

    Parameters
    ----------
    data : table, path, glob or Files
        One row per model call, in any order. Files are streamed.
    baseline : Baseline, path or table
        A `Baseline`, the path of a saved one (``.json``), or data to fit one on.
    by : str
        The column that gives a row's period. Rows without one are left out, and counted in the
        notes. There may be at most 5,000 periods.
    y_pred : str or list of str
        The score, or one per model. The baseline must have it.
    y_true : str, optional
        The label. Rows without one count for drift, but not for performance.
    period : {"day", "week", "month"}, optional
        Cuts a ``by`` column of dates or times, in its own time zone. Weeks are ISO weeks.
        By default each value of ``by`` is a period.
    variables : list of str, optional
        The columns to watch for drift besides the score. By default all that the baseline has,
        other than ``by``, ``y_true`` and ``flags``.
    flags : list of str
        Columns of 0/1, true/false or yes/no, such as approval, whose rate is wanted.
    threshold : float, optional
        For the confusion matrix: a row is called positive where ``score >= threshold``.
        By default 0.5 if the baseline's scores lie between 0 and 1.
    pos_label : number, str or bool, optional
        The label of a response, such as a bad loan. By default 1, true or yes.
    higher_is_safer : bool
        Low scores point to the positive class, as on a scorecard. A row is then called positive
        where ``score <= threshold``.
    task : {"classification", "regression"}, optional
        By default a regression if the label is a number with more than two values, or a fraction.
    lift_bins : int
        The rows of each lift and gain table.
    psi_limits : (float, float)
        A PSI is flagged "warning" from the first, and "alert" from the second.
    floor : float
        The share that stands in for an empty bin's in a PSI.
    memory_limit : int or str, optional
        For the labelled scores of streamed files, which go to disk beyond it.

    Returns
    -------
    MonitorTable
    """
    raise NotImplementedError
